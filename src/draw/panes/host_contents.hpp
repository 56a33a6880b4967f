// What a program's host code did to an array: when it exists, and what it holds at the end.
#pragma once

#include "run/record/cell_ranges.hpp"

namespace threadmap::render {

enum class Life : u8 { Unallocated, Allocated, Freed };
/// Once that step of the plan's program is done.
Life life_at(const Plan& plan, u32 array, std::size_t step);

/// A record's contents are those after the last launch. These are what Plan::later makes of them.
std::shared_ptr<const FinalContents> with_later_writes(std::shared_ptr<const FinalContents> contents, const Plan& plan,
                                                       u32 array);

} // namespace threadmap::render
