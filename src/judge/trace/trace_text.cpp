#include "judge/analysis/region.hpp"
#include "judge/trace/trace.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

constexpr std::size_t most_named_cells = 4;

std::string cells_text(const Plan& plan, const CellSets& sets) {
    std::vector<std::string> parts;
    for (const auto& [index, cells] : sets) {
        const Array& array = plan.arrays[index];
        if (cells.size() <= most_named_cells) {
            for (const s64 cell : cells) parts.push_back(cell_text(array, cell));
            continue;
        }
        Region region(array);
        for (const s64 cell : cells)
            if (static_cast<u64>(cell) < array.cells()) region.add({cell, cell + 1});
        const bool is_described = region.cells() == cells.size() && region.is_a_product();
        parts.push_back(fmt::format("{} of {}{}", counted(cells.size(), "cell"), array.name,
                                    is_described ? " (" + replace_all(region.text(), " of every row", "") + ")" : ""));
    }
    const std::string last = parts.back();
    parts.pop_back();
    return parts.empty() ? last : join(parts, ", ") + " and " + last;
}

} // namespace

std::string trace_text(const Plan& plan, const Trace& trace) {
    std::string text = cell_text(plan.arrays[trace.cell.array], trace.cell.cell);
    if (!trace.writer)
        text += " is an input.";
    else
        text +=
            " was computed from " + (trace.sources.empty() ? "no input cell" : cells_text(plan, trace.sources)) + ".";
    if (!trace.unset.empty())
        text += " It used " + cells_text(plan, trace.unset) + " before anything was written there.";
    if (!trace.feeds) return text + " Too many blocks read it to follow it on.";
    if (!trace.feeds->empty()) return text + " It feeds " + cells_text(plan, *trace.feeds) + ".";
    return trace.writer ? text : text + " It feeds no cell.";
}

} // namespace threadmap
