// The text that takes one instruction's place.
#pragma once

#include "code/ptx/module.hpp"

#include <fmt/format.h>

namespace threadmap::ptx {

using Registers = std::vector<std::string>;

class Rewrite {
public:
    /// Thrown to leave the instruction as it is.
    struct UnknownForm : std::exception {};

    Rewrite(const Module& module, const Function& function, const Instruction& from);

    /// Whether this stands between two dots of its spelling, or at an end.
    bool has(std::string_view word) const;
    const Operand& operand(std::size_t index) const;
    std::string text_of(const Operand& operand) const { return std::string(module_.text_of(operand.span)); }
    std::string text_of(std::size_t index) const { return text_of(operand(index)); }
    /// Of a vector, or of one value.
    std::vector<std::string> parts_of(std::size_t index) const;
    bool is_a_predicate(std::size_t index) const;
    /// A 64-bit register with the address in the operand, in the instruction's own space.
    std::string address_in(std::size_t index);
    /// Likewise in shared memory, from a generic address too.
    std::string shared_address_in(std::size_t index);
    /// ".shared", ".global", or nothing.
    std::string space() const;

    std::string new_register(std::string_view type);
    std::string new_label();
    template <typename... Arguments> void add(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
        text_ += fmt::format(pattern, std::forward<Arguments>(arguments)...) + " ";
    }
    /// Adds the instruction with a new register for its result.
    std::string make(std::string_view type, std::string_view spelling, const std::vector<std::string>& inputs);
    /// first * factor + offset, in 32 bits.
    std::string scaled(const std::string& first, u32 factor, const std::string& offset = "0");
    void gather_the_warp();

    /// In braces, under the instruction's guard, and with as many lines as that had.
    std::string finish();

    const Instruction& instruction;
    std::vector<std::string_view> words; ///< of its spelling
    int target = 0;                      ///< which the new text may raise

private:
    const Module& module_;
    const Function& function_;
    std::string text_;
    int names_ = 0;
};

inline void require(bool is_known) {
    if (!is_known) throw Rewrite::UnknownForm();
}

std::string in_braces(const std::vector<std::string>& registers);

// fragments.cpp. With `keeps_requests`, memory is asked as a GPU asks it; without, a lane reads what it gets.
void lower_matrix_rows(Rewrite& rewrite, bool keeps_requests);
void lower_movmatrix(Rewrite& rewrite);
void lower_wmma(Rewrite& rewrite, bool keeps_requests);
void lower_mma(Rewrite& rewrite);
// warpgroups.cpp
void lower_wgmma(Rewrite& rewrite);
// bulk_copies.cpp
void lower_bulk_copy(Rewrite& rewrite);
// copies.cpp
Registers new_words(Rewrite& rewrite, s64 bytes);
/// Reads only the first `wanted` bytes, unless that is empty, and leaves the rest zero. `marks` follow each load's
/// type.
Registers load_global(Rewrite& rewrite, const std::string& from, s64 bytes, const std::string& wanted,
                      const std::string& marks);
/// Tells an mbarrier that the thread's copies have brought so many bytes.
void signal_bytes(Rewrite& rewrite, const std::string& barrier, const std::string& bytes);
void lower_copy(Rewrite& rewrite);
void lower_mbarrier(Rewrite& rewrite);
// narrow_floats.cpp
void lower_conversion(Rewrite& rewrite);

} // namespace threadmap::ptx
