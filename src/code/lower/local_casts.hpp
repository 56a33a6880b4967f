// `*(float4*)&halves[0]`: optimised code keeps such a local array in registers, so nobody aligns it, and only -G would
// mind. The access is split into pieces that are aligned.
#pragma once

#include "code/lower/rewrite.hpp"

#include <optional>

namespace threadmap::ptx {

class LocalCasts {
public:
    explicit LocalCasts(const Function& function);

    bool needs_splitting(const Instruction& instruction) const;
    void split(Rewrite& rewrite) const;

private:
    /// The constant part of an address in the function's own frame; none for any other address.
    std::optional<s64> offset_of(const Operand& operand) const;
    /// The bytes that are safe to move at once; 0 unless it is a load or a store in the frame.
    u32 piece_of(const Instruction& instruction) const;

    std::vector<std::optional<s64>> offsets_; ///< by register
};

} // namespace threadmap::ptx
