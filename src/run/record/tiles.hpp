// What both engines give a lowered wgmma, so that it can complete the address in a descriptor.
#pragma once

#include "run/launch/plan.hpp"

namespace threadmap {

/// The value of a register whose name starts with ptx::tile_register, in the kernel that is this function.
u32 tile_address(const Plan& plan, int kernel, std::string_view name);

} // namespace threadmap
