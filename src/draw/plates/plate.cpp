#include "draw/plates/plate.hpp"

#include "draw/panes/page.hpp"
#include "draw/plates/callouts.hpp"
#include "draw/plates/explanation.hpp"
#include "draw/plates/placed_pane.hpp"
#include <fmt/format.h>
#include <ranges>

namespace threadmap::render {
namespace {

constexpr std::size_t variables_a_line = 4;

void lay_out_body(Sketch& sketch) {
    if (sketch.diagram.sheet) return lay_out_sheet(sketch);
    switch (sketch.diagram.layout) {
    case Layout::Flow: return lay_out_flow(sketch);
    case Layout::Sectors: return lay_out_sectors(sketch);
    case Layout::Banks: return lay_out_banks(sketch);
    case Layout::Branches: return lay_out_branches(sketch);
    default: return sketch.diagram.thread_row ? lay_out_threads_in_a_row(sketch) : lay_out_panes(sketch);
    }
}

/// As a comment under the source.
std::string variables_text(const Diagram& diagram) {
    const std::vector<Setting>* const variables = diagram.variables();
    if (variables == nullptr) return {};
    std::string text = "// " + thread_text(diagram.plan(), diagram.thread());
    for (std::size_t i = 0; i < variables->size(); ++i)
        text += (i % variables_a_line == 0 ? "\n" : "  ") + (*variables)[i].name + "=" + (*variables)[i].value;
    return text;
}

/// `trial` is an earlier layout, which tells what must be explained.
void add_captions(Plate& plate, const View& view, const Plate* trial, bool is_live) {
    const Diagram& diagram = *plate.diagram;
    const Analysis& analysis = diagram.outcome.analysis;
    const Palette& palette = palette_of(view.theme);
    Page page(plate.captions, view, plate.scale);
    if (view.show_title && !view.title.empty()) page.add_paragraph(view.title, 22, palette.text, Font::Medium, true);
    if (view.show_title && analysis.has_errors())
        page.add_paragraph(analysis.verdict, 16, palette.fault, Font::Regular, true);
    if (view.show_launch) {
        const std::size_t launches = diagram.plan().launches.size();
        const std::string which =
            launches > 1 ? fmt::format(", launch {} (there are {})", diagram.focus.launch, launches) : "";
        page.add_paragraph(diagram.plan().launch_line(diagram.focus.launch) + which, 13, palette.dim, Font::Code,
                           false);
    }
    if (trial != nullptr && view.show_legend) {
        std::vector<std::string> notes = diagram.notes;
        notes.insert(notes.end(), trial->notes.begin(), trial->notes.end());
        if (!notes.empty()) page.add_paragraph(join(notes, " "), 13, palette.dim, Font::Regular, false);
        const double height = explanation_height(*trial, page.room.width(), is_live);
        plate.footer = {page.room.left, page.room.bottom - height, page.room.right, page.room.bottom};
        page.room.bottom -= height;
    }
    if (view.show_source)
        plate.source_lines = page.add_source(diagram.outcome, diagram.focus.launch, variables_text(diagram));
    plate.clip = {page.room.left - 18 * plate.scale, page.room.top - 4 * plate.scale,
                  page.room.right + 18 * plate.scale, page.room.bottom};
    plate.fitted = {page.room.left, page.room.top + 4 * plate.scale, std::max(page.room.right, page.room.left + 1),
                    std::max(page.room.bottom - 12 * plate.scale, page.room.top + 5 * plate.scale)};
}

Box seen_through(const Camera& camera, const Box& room) {
    const Point size{room.width(), room.height()};
    return Box::around(room.centre() - Point{camera.pan_x * size.x, camera.pan_y * size.y} * camera.zoom,
                       size * camera.zoom);
}

} // namespace

Plate lay_out_plate(const std::shared_ptr<const Diagram>& diagram, const View& view, Size size, double scale,
                    bool is_live) {
    const Plate blank{.diagram = diagram,
                      .size = size,
                      .scale = scale,
                      .theme = view.theme,
                      .is_transparent = view.transparent,
                      .captions = {size}};
    Plate trial = blank;
    add_captions(trial, view, nullptr, is_live);
    Sketch first(trial, view, seen_through(view.camera, trial.fitted));
    lay_out_body(first);

    Plate plate = blank;
    add_captions(plate, view, &trial, is_live);
    const CalloutRoom callouts = room_for_callouts(trial);
    Box room = plate.fitted;
    room.top += callouts.above;
    room.bottom = std::max(room.bottom - callouts.below, room.top + 1);
    Sketch sketch(plate, view, seen_through(view.camera, room));
    lay_out_body(sketch);
    for (PlacedPane& placed : plate.panes) draw_pane_cells(sketch, placed);
    add_callouts(sketch, callouts);
    return plate;
}

std::optional<Spot> Plate::spot_at(Point pixel) const {
    for (const auto& [line, box] : source_lines)
        if (box.holds(pixel)) return Spot::of_line(line);
    if (!clip.holds(pixel)) return std::nullopt;
    for (const Mark& mark : marks)
        if (mark.box.holds(pixel)) return mark.spot;
    for (const PlacedPane& placed : panes) {
        if (!placed.box.holds(pixel)) continue;
        const Lattice& lattice = placed.pane->lattice;
        std::optional<Voxel> nearest;
        double least_depth = INFINITY;
        for (u64 i = 0; i < lattice.voxel_count(); ++i) {
            const Voxel voxel = lattice.voxel_numbered(i);
            if (placed.pane->codes[i].state() == State::Absent || !placed.box_of(voxel).holds(pixel)) continue;
            const double depth = placed.depth_of(voxel);
            if (depth < least_depth) std::tie(nearest, least_depth) = std::pair(voxel, depth);
        }
        if (nearest) return placed.spot_of(*nearest);
    }
    return std::nullopt;
}

std::optional<Box> Plate::place_of(const Spot& spot) const {
    for (const Mark& mark : marks | std::views::reverse) {
        const bool is_its_cell =
            spot.kind == Spot::Kind::Cell && mark.spot.kind == Spot::Kind::Value && mark.spot.cell == spot.cell;
        const bool is_its_thread =
            spot.kind == Spot::Kind::Warp && mark.spot.kind == Spot::Kind::Thread && mark.spot.thread == spot.thread;
        const bool is_the_same =
            spot.kind == mark.spot.kind &&
            (spot.kind == Spot::Kind::Thread ? spot.thread == mark.spot.thread : spot == mark.spot);
        const bool is_its_item = spot.kind == Spot::Kind::Cell && mark.spot.kind == Spot::Kind::Square &&
                                 std::ranges::contains(diagram->sheet->items[mark.spot.version].cells, spot.cell);
        if (is_the_same || is_its_item || is_its_cell || is_its_thread) return mark.box;
    }
    for (const PlacedPane& placed : panes | std::views::reverse)
        if (const std::optional<Voxel> voxel = placed.voxel_of(spot)) return placed.box_of(*voxel);
    return std::nullopt;
}

bool Plate::has_a_volume() const {
    return std::ranges::any_of(panes, [](const PlacedPane& placed) { return placed.pane->lattice.is_volume; });
}

} // namespace threadmap::render
