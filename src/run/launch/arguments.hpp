// From launch flags to the arrays that a kernel's parameters point to, and the bytes of each argument.
#pragma once

#include "run/launch/launch_spec.hpp"
#include "run/launch/plan.hpp"
#include "run/launch/shape.hpp"
#include "run/launch/slots.hpp"

namespace threadmap {

/// The sizes that `spec` defines, -D macros included, with a struct's list spread over its members.
Sizes sizes_of(const Compiled& code, const Kernel& kernel, const LaunchSpec& spec);

/// Gives the array the next address, and returns its index.
u32 add_array(Plan& plan, Array array, bool needs_a_plot = false);
/// The same, at the address that it already has.
u32 keep_array(Plan& plan, Array array);
/// Adds an internal array of these words, and returns its address.
u64 add_table(Plan& plan, const std::string& name, const std::vector<u64>& words);
/// The bits of a scalar argument. Refuses a value that its type cannot hold.
u64 scalar_argument(const Slot& slot, Number value);

class ArgumentBinder {
public:
    /// Adds the arrays to the plan. Throws a Refusal that names every flag that is missing.
    ArgumentBinder(Plan& plan, const Kernel& kernel, const LaunchSpec& spec, const Sizes& sizes);

    std::vector<std::vector<u8>> arguments(const Sizes& sizes) const;

private:
    /// Returns the words that stand for the array among the arguments.
    std::vector<u64> add(const Slot& slot, const std::string& name, const std::string& shape, const Sizes& sizes);
    u64 address_within(const Slot& slot, std::string_view place, const Sizes& sizes) const;

    Plan& plan_;
    const Kernel& kernel_;
    const LaunchSpec& spec_;
    std::vector<Slot> slots_;
    std::vector<std::vector<u64>> words_; ///< one for each slot
};

} // namespace threadmap
