#include "draw/diagrams/tips.hpp"

#include "draw/panes/host_contents.hpp"
#include "judge/analysis/values.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

constexpr TipLine::Tone dim = TipLine::Tone::Dim;

TipLine thread_line(const Plan& plan, ThreadId thread) {
    const ThreadPlace place = plan.place_of(thread);
    std::string line =
        fmt::format("blockIdx {}  threadIdx {}", to_string(place.block_index), to_string(place.thread_index));
    if (plan.launches.size() > 1) line += fmt::format("  launch {}", place.launch);
    if (plan.program && plan.program->devices > 1)
        line += fmt::format("  device {}", plan.launches[place.launch].device);
    return {line};
}

Tip tip_for_a_thread(const Plan& plan, ThreadId thread) {
    const ThreadPlace place = plan.place_of(thread);
    return {thread_line(plan, thread), {fmt::format("Warp {}, lane {}", place.warp(), place.lane()), dim}};
}

Tip tip_for_a_cell(const Picture& picture, s64 index) {
    const Array& array = picture.array();
    const bool is_inside = index >= 0 && static_cast<u64>(index) < array.cells();
    const Cell cell = picture.shown->at(index);
    Tip tip{{cell_text(array, index)}};
    if (!is_inside) tip.push_back({"Out of bounds", TipLine::Tone::Fault});
    std::string counts = cell.count == 0 ? fmt::format("{} {}", picture.playback ? "not yet" : "never",
                                                       picture.subject.reads ? "read" : "written")
                                         : counted(cell.count, picture.subject.reads ? "read" : "write");
    const bool is_filled = overlaps(picture.filled, index, index);
    if (cell.count == 0 && picture.subject.contents) counts = is_filled ? "set by no thread" : "not set";
    if (cell.has_several_threads())
        counts += cell.count == 2 ? ", by two threads" : "; the lowest and the highest thread";
    tip.push_back({fmt::format("Offset {}, {}", index, counts), dim});
    if (cell.count > 0) tip.push_back(thread_line(picture.plan(), cell.lowest));
    if (cell.has_several_threads()) tip.push_back(thread_line(picture.plan(), cell.highest));
    if (is_inside && picture.contents && (cell.count > 0 || is_filled || !picture.subject.contents))
        tip.push_back(
            {"Holds " + to_string(array.field_of(index).type, value_of(array, *picture.contents, index)), dim});
    if (const std::optional<Origin> origin = picture.origins ? picture.origins->at(index) : std::nullopt)
        tip.push_back({"Copied from " + cell_text(picture.plan().arrays[origin->array], origin->cell), dim});
    return tip;
}

Tip tip_for_a_cell(const Diagram& diagram, CellRef cell) {
    for (const CellPane& pane : diagram.panes)
        if (!pane.picture->threads && pane.picture->subject.array == cell.array)
            return tip_for_a_cell(*pane.picture, cell.cell);
    const Array& array = diagram.plan().arrays[cell.array];
    if (array.space == Space::Shared) return {{cell_text(array, cell.cell)}};
    const ArrayRecord& record = diagram.outcome.record->arrays[cell.array];
    const bool reads = record.writes->at(cell.cell).count == 0 && record.reads->totals.accesses > 0;
    return tip_for_a_cell({.outcome = diagram.outcome,
                           .subject = {cell.array, reads},
                           .shown = reads ? record.reads : record.writes,
                           .contents = record.contents},
                          cell.cell);
}

Tip tip_for_a_value(const Plan& plan, const Version& version) {
    Tip tip{{"A register that is shuffled"}};
    if (version.array != no_array) {
        const Array& array = plan.arrays[version.array];
        tip = {{cell_text(array, version.cell) + " = " + to_string(array.field_of(version.cell).type, version.bits)}};
    }
    if (version.kind == Version::Kind::Input) return {tip.front(), {"An input", dim}};
    return {tip.front(), {"At " + plan.line_name(version.line) + ", by", dim}, thread_line(plan, version.thread)};
}

} // namespace

Tip tip_for(const Picture& picture, s64 cell) {
    if (!picture.threads) return tip_for_a_cell(picture, cell);
    constexpr std::array states{"not replayed", "idle", "working", "out of bounds"};
    const ThreadId thread = picture.plan().launches[*picture.subject.launch].first_thread + cell;
    const ThreadPlace place = picture.plan().place_of(thread);
    Tip tip = tip_for_a_thread(picture.plan(), thread);
    tip.back().text += fmt::format(": {}", states[static_cast<int>(picture.threads->at(place.block, place.thread))]);
    return tip;
}

Tip tip_for(const Diagram& diagram, const Spot& spot) {
    const Plan& plan = diagram.plan();
    switch (spot.kind) {
    case Spot::Kind::Line: return {};
    case Spot::Kind::Cell: return tip_for_a_cell(diagram, spot.cell);
    case Spot::Kind::Value: return tip_for_a_value(plan, diagram.values->versions()[spot.version]);
    case Spot::Kind::Square: {
        const SheetItem& item = diagram.sheet->items[spot.version];
        return item.thread ? tip_for_a_thread(plan, *item.thread) : Tip{};
    }
    case Spot::Kind::Thread: return tip_for_a_thread(plan, spot.thread);
    default: return {{"blockIdx " + to_string(plan.place_of(spot.thread).block_index)}};
    }
}

} // namespace threadmap::render
