// What one memory instruction means for races, as far as the code shows.
#pragma once

#include "judge/analysis/ordering.hpp"

namespace threadmap {

struct AccessSite {
    AccessSite(const Plan& plan, const cpu::WarpStep& step, const cpu::Access& access);

    int line = 0;
    cpu::AccessKind kind = cpu::AccessKind::Read;
    Scope scope = Scope::Device;
    bool is_volatile = false;
    bool releases = false;
    bool acquires = false;
    bool is_strong = false;    ///< atomic, or a load or store of the memory model
    bool is_in_flight = false; ///< asynchronous
    bool swaps = false;        ///< a compare-and-swap, whose loop starts with a plain read
    /// A volatile load whose value is tested, as a flag's is. Any other volatile access is taken to be of data.
    bool polls = false;
    /// A store whose address does not depend on the thread, so far.
    bool is_flag = false;
    std::optional<std::pair<u32, s64>> address; ///< launch and offset
};

Scope scope_of(const ptx::Instruction& instruction);

} // namespace threadmap
