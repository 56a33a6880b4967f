#include "run/record/tiles.hpp"

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "code/module/compiled.hpp"
#include "code/ptx/marks.hpp"
#include "run/launch/address.hpp"

#include <algorithm>
#include <map>

namespace threadmap {

u32 tile_address(const Plan& plan, int kernel, std::string_view name) {
    constexpr u64 smallest_tile = 256;
    std::map<u32, const Array*> tiles; // by the bits that a descriptor keeps
    bool overlap = false;
    for (const int variable : ptx::reach_of(plan.code->module, kernel).variables) {
        if (plan.code->module.variables[variable].space != ptx::Space::Shared) continue;
        const Array& array = plan.arrays[plan.array_at(plan.variable_addresses[variable])];
        if (array.is_dynamic || array.bytes() >= smallest_tile)
            overlap |= tiles.try_emplace(generic_to_shared(array.base) % ptx::descriptor_reach, &array).first->second !=
                       &array;
    }
    for (u64 end = 0; const auto& [start, array] : tiles)
        overlap |= start < std::exchange(end, array->is_dynamic ? 0 : start + array->bytes());
    if (overlap || tiles.size() > ptx::tile_registers)
        throw Refusal("the descriptors of wgmma cannot tell this kernel's shared arrays apart",
                      "Declare fewer of them, and inside the kernel.");
    if (tiles.empty()) return 0;
    const std::size_t number = number_from<u32>(name.substr(ptx::tile_register.size())).value_or(0);
    return generic_to_shared(
        std::next(tiles.begin(), static_cast<s64>(std::min(number, tiles.size() - 1)))->second->base);
}

} // namespace threadmap
