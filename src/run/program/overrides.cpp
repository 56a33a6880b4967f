#include "run/program/overrides.hpp"

#include "run/launch/arguments.hpp"
#include "run/launch/make_plan.hpp"
#include "run/launch/slots.hpp"

#include <algorithm>

namespace threadmap {

bool is_named(const Kernel& kernel, const std::string& flag) {
    const std::string wanted = replace_all(flag, " ", "");
    const std::string plain = kernel.name.substr(0, kernel.name.find('<'));
    return flag.empty() || replace_all(kernel.name, " ", "") == wanted || plain == wanted ||
           plain.ends_with("::" + wanted);
}

Sizes sizes_in(const Compiled& code, const Launch& launch, LaunchSpec spec) {
    const Kernel& kernel = code.kernels[launch.kernel];
    for (const Slot& slot : slots_of(code, kernel))
        if (slot.is_integer() && slot.given_in(spec.args) == nullptr)
            spec.args.push_back({slot.name, to_string(slot.scalar, slot.bits_in(launch.arguments))});
    return sizes_of(code, kernel, spec);
}

void override_launch(Plan& plan, Launch& launch, const LaunchSpec& spec, const Names& set_in_main) {
    std::vector<Setting> given = spec.args;
    std::erase_if(given, [&](const Setting& arg) { return set_in_main.contains(arg.name); });
    if (given.empty() && spec.grid.empty() && spec.block.empty() && spec.shared.empty()) return;
    const Sizes sizes = sizes_in(*plan.code, launch, spec);
    for (const Slot& slot : slots_of(*plan.code, plan.code->kernels[launch.kernel])) {
        if (slot.is_array() || slot.given_in(given) == nullptr) continue;
        const u64 bits = scalar_argument(slot, sizes.find(slot.name).value_or(Number{}));
        if (slot.is_integer() && bits != slot.bits_in(launch.arguments) &&
            !std::ranges::contains(plan.overridden, slot.name))
            plan.overridden.push_back(slot.name);
        store_bits(slot.scalar, bits, &launch.arguments[slot.parameter][slot.offset]);
    }
    set_launch_shape(launch, spec, sizes);
    if (!spec.shared.empty()) launch.most_dynamic_shared_bytes.reset();
}

} // namespace threadmap
