#include "panels/picture_tips.hpp"

#include "draw/panes/host_contents.hpp"
#include "judge/analysis/values.hpp"
#include "widgets/widgets.hpp"

#include <fmt/format.h>

namespace threadmap::window {
namespace {

std::string thread_line(const Plan& plan, ThreadId thread) {
    const ThreadPlace place = plan.place_of(thread);
    std::string line =
        fmt::format("blockIdx {}  threadIdx {}", to_string(place.block_index), to_string(place.thread_index));
    if (plan.launches.size() > 1) line += fmt::format("  launch {}", place.launch);
    if (plan.program && plan.program->devices > 1)
        line += fmt::format("  device {}", plan.launches[place.launch].device);
    return line;
}

void describe_cell(const render::Picture& picture, s64 index) {
    const Array& array = picture.array();
    const bool is_inside = index >= 0 && static_cast<u64>(index) < array.cells();
    const Cell cell = picture.shown->at(index);
    const char* const access = picture.subject.reads ? "read" : "write";
    ImGui::TextUnformatted(cell_text(array, index).c_str());
    ImGui::SameLine();
    ImGui::TextDisabled(" offset %lld", static_cast<long long>(index));
    if (!is_inside) ImGui::TextColored(look().fault, "Out of bounds");
    std::string counts =
        cell.count == 0 ? (picture.subject.reads ? "Never read" : "Never written") : counted(cell.count, access);
    const bool is_filled = overlaps(picture.filled, index, index);
    if (cell.count == 0 && picture.subject.contents) counts = is_filled ? "Set by no thread" : "Not set";
    if (cell.has_several_threads())
        counts += cell.count == 2 ? ", by two threads" : "; the lowest and the highest thread";
    ImGui::TextDisabled("%s", counts.c_str());
    if (cell.count > 0) ImGui::TextUnformatted(thread_line(picture.plan(), cell.lowest).c_str());
    if (cell.has_several_threads()) ImGui::TextUnformatted(thread_line(picture.plan(), cell.highest).c_str());
    if (is_inside && picture.contents && (cell.count > 0 || is_filled || !picture.subject.contents))
        ImGui::TextDisabled("Holds %s",
                            to_string(array.field_of(index).type, value_of(array, *picture.contents, index)).c_str());
    if (const std::optional<Origin> origin = picture.origins ? picture.origins->at(index) : std::nullopt)
        ImGui::TextDisabled("Copied from %s", cell_text(picture.plan().arrays[origin->array], origin->cell).c_str());
}

void describe_cell(const render::Diagram& diagram, CellRef cell) {
    for (const render::CellPane& pane : diagram.panes)
        if (!pane.picture->threads && pane.picture->subject.array == cell.array)
            return describe_cell(*pane.picture, cell.cell);
    const Array& array = diagram.plan().arrays[cell.array];
    if (array.space == Space::Shared) return ImGui::TextUnformatted(cell_text(array, cell.cell).c_str());
    const ArrayRecord& record = diagram.outcome.record->arrays[cell.array];
    const bool reads = record.writes->at(cell.cell).count == 0 && record.reads->totals.accesses > 0;
    describe_cell({.outcome = diagram.outcome,
                   .subject = {cell.array, reads},
                   .shown = reads ? record.reads : record.writes,
                   .contents = record.contents},
                  cell.cell);
}

void describe_value(const Plan& plan, const Version& version) {
    if (version.array == no_array) {
        ImGui::TextUnformatted("A register that is shuffled");
    } else {
        const Array& array = plan.arrays[version.array];
        ImGui::Text("%s = %s", cell_text(array, version.cell).c_str(),
                    to_string(array.field_of(version.cell).type, version.bits).c_str());
    }
    if (version.kind == Version::Kind::Input) return ImGui::TextDisabled("An input");
    ImGui::TextDisabled("At %s, by", plan.line_name(version.line).c_str());
    ImGui::TextUnformatted(thread_line(plan, version.thread).c_str());
}

} // namespace

void describe(const render::Picture& picture, const render::Pick& pick) {
    ImGui::BeginTooltip();
    if (pick.thread) {
        const ThreadPlace place = picture.plan().place_of(*pick.thread);
        constexpr std::array states{"not replayed", "idle", "working", "out of bounds"};
        ImGui::TextUnformatted(thread_line(picture.plan(), *pick.thread).c_str());
        ImGui::TextDisabled("Warp %u, lane %u: %s", place.warp(), place.lane(),
                            states[static_cast<int>(picture.threads->at(place.block, place.thread))]);
    } else {
        describe_cell(picture, pick.cell);
    }
    ImGui::EndTooltip();
}

void describe(const render::Diagram& diagram, const render::Spot& spot) {
    using Kind = render::Spot::Kind;
    const Plan& plan = diagram.plan();
    if (spot.kind == Kind::Line) return;
    ImGui::BeginTooltip();
    const ThreadPlace place = plan.place_of(spot.thread);
    if (spot.kind == Kind::Cell) {
        describe_cell(diagram, spot.cell);
    } else if (spot.kind == Kind::Value) {
        describe_value(plan, diagram.values->versions()[spot.version]);
    } else if (spot.kind == Kind::Thread) {
        ImGui::TextUnformatted(thread_line(plan, spot.thread).c_str());
        ImGui::TextDisabled("Warp %u, lane %u", place.warp(), place.lane());
    } else {
        ImGui::Text("blockIdx %s", to_string(place.block_index).c_str());
    }
    ImGui::EndTooltip();
}

} // namespace threadmap::window
