#include "judge/analysis/region.hpp"

#include "base/text.hpp"
#include "run/record/cell_ranges.hpp"

#include <fmt/format.h>

#include <set>

namespace threadmap {
namespace {

constexpr std::size_t most_listed = 3;

std::string ranges_text(const std::vector<CellRange>& ranges) {
    const auto one = [](CellRange range) {
        return range.end - range.begin == 1 ? std::to_string(range.begin)
                                            : fmt::format("{}-{}", range.begin, range.end - 1);
    };
    std::vector<std::string> pieces;
    for (std::size_t i = 0; i < std::min(ranges.size() - 1, most_listed); ++i) pieces.push_back(one(ranges[i]));
    if (pieces.empty()) return one(ranges.back());
    return join(pieces, ", ") + (ranges.size() > most_listed + 1 ? ", ... " : " and ") + one(ranges.back());
}

} // namespace

Region::Region(const Array& array) : array_(array), shape_(array.shape()), indices_(shape_.size()) {}

void Region::add(CellRange range) {
    if (range.begin >= range.end) return;
    cells_ += range.end - range.begin;
    if (!first_) first_ = range.begin;
    s64 first = range.begin;
    s64 last = range.end - 1;
    for (std::size_t axis = shape_.size(); axis-- > 0;) {
        const auto extent = static_cast<s64>(shape_[axis]);
        std::vector<CellRange>& indices = indices_[axis];
        if (indices.size() + 2 > indices.capacity() && indices.size() > 64) {
            indices = merged_ranges(std::move(indices));
            indices.reserve(2 * indices.size() + 64);
        }
        if (last - first + 1 >= extent)
            indices.push_back({0, extent});
        else if (first % extent <= last % extent)
            indices.push_back({first % extent, last % extent + 1});
        else
            indices.insert(indices.end(), {{first % extent, extent}, {0, last % extent + 1}});
        first /= extent;
        last /= extent;
    }
}

std::vector<CellRange> Region::along(std::size_t axis) const {
    return merged_ranges(indices_[axis]);
}

bool Region::is_a_product() const {
    u64 product = 1;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) product *= cells_in(along(axis));
    return product == cells_;
}

std::string Region::axis_text(std::size_t axis) const {
    const std::vector<CellRange> ranges = along(axis);
    const char* const plural = cells_in(ranges) == 1 ? "" : "s";
    if (axis == array_.axes.size()) {
        std::vector<std::string> names;
        for (const CellRange range : ranges)
            for (s64 field = range.begin; field < range.end && names.size() <= most_listed; ++field)
                names.push_back(array_.fields[field].name);
        return fmt::format("field{} {}{}", plural, join(names, ", "), names.size() < cells_in(ranges) ? ", ..." : "");
    }
    if (array_.axes.size() == 1) return fmt::format("element{} {}", plural, ranges_text(ranges));
    if (array_.axes.size() == 2 && array_.axes[1].name == "x")
        return fmt::format("{}{} {}", axis == 0 ? "row" : "column", plural, ranges_text(ranges));
    return fmt::format("{} = {}", array_.axes[axis].name, ranges_text(ranges));
}

std::string Region::text() const {
    const bool is_table = array_.axes.size() == 2 && array_.axes[1].name == "x";
    std::vector<std::string> parts;
    for (std::size_t axis = shape_.size(); axis-- > 0;) {
        const u64 extent =
            axis + 1 == array_.axes.size() && array_.used_row_length != 0 ? array_.used_row_length : shape_[axis];
        if (cells_in(along(axis)) != extent)
            parts.push_back(axis_text(axis));
        else if (is_table && axis == 0 && !parts.empty())
            parts.emplace_back("every row");
    }
    return parts.empty() ? "the whole array" : join(parts, array_.axes.size() <= 2 ? " of " : ", ");
}

Partition::Partition(const Array& array, const Plane& plane) : touched(array), untouched(array) {
    const auto row = static_cast<s64>(array.axes.back().extent * array.fields.size());
    const auto used = static_cast<s64>(array.used_row_length * array.fields.size());
    const auto add = [&](Region& region, CellRange range) {
        if (used == 0) return region.add(range);
        for (s64 start = range.begin / row * row; start < range.end; start += row)
            region.add({std::max(start, range.begin), std::min(start + used, range.end)});
    };
    CellRange run;
    each_touched(plane, {0, static_cast<s64>(array.cells())}, [&](s64 cell, const Cell&) {
        if (cell != run.end) {
            add(touched, run);
            add(untouched, {run.end, cell});
            run.begin = cell;
        }
        run.end = cell + 1;
        return true;
    });
    add(touched, run);
    add(untouched, {run.end, static_cast<s64>(array.cells())});
}

std::string Partition::untouched_text() const {
    if (untouched.is_a_product()) return untouched.text();
    if (touched.is_a_product()) return "all but " + touched.text();
    return "scattered over " + untouched.text();
}

bool is_regular(const Array& array, const Plane& plane) {
    constexpr std::size_t most_kinds_of_run = 6;
    std::set<std::pair<s64, s64>> kinds; ///< each a run's length, and the gap after it
    std::optional<CellRange> run;
    each_touched(plane, {0, static_cast<s64>(array.cells())}, [&](s64 cell, const Cell&) {
        if (run && cell != run->end) kinds.emplace(run->end - run->begin, cell - run->end);
        run = {run && cell == run->end ? run->begin : cell, cell + 1};
        return kinds.size() <= most_kinds_of_run;
    });
    return kinds.size() <= most_kinds_of_run;
}

} // namespace threadmap
