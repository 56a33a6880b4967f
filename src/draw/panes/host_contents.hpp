// What a program's host code did to an array: when it exists, and which cells were given a value.
#pragma once

#include "run/record/record.hpp"

namespace threadmap::render {

enum class Life : u8 { Unallocated, Allocated, Freed };
/// Once that step of the plan's program is done.
Life life_at(const Plan& plan, u32 array, std::size_t step);

/// Ascending and apart: the cells that hold a value whatever the plan's launches do.
std::vector<CellRange> cells_filled_by_host(const Plan& plan, u32 array, bool with_later_writes);

/// A record's contents are those after the last launch. These are what Plan::later makes of them.
std::shared_ptr<const FinalContents> with_later_writes(std::shared_ptr<const FinalContents> contents, const Plan& plan,
                                                       u32 array);

/// Sorted, with those that touch made one.
std::vector<CellRange> merged_ranges(std::vector<CellRange> ranges);
/// Whether one of these ascending ranges holds a cell from `first` to `last`.
bool overlaps(const std::vector<CellRange>& ranges, s64 first, s64 last);

} // namespace threadmap::render
