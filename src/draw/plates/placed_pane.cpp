#include "draw/plates/placed_pane.hpp"

#include "draw/panes/faces.hpp"
#include "draw/panes/labels.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

constexpr double title_height = 24;
constexpr double tick_row_height = 18;
/// Smaller cells have no pattern, and a run of them is one box.
constexpr double least_patterned_cell = 5;

bool is_plain(const Lattice& lattice) {
    return !lattice.is_volume && !lattice.has_frames;
}

Camera direction_of(const View& view) {
    return {.yaw = view.camera.yaw, .pitch = view.camera.pitch};
}

std::string tick_text(const Rail& rail, s64 index) {
    return (rail.name == "+" ? "+" : "") + std::to_string(floor_div(index, rail.split) * rail.label_scale);
}

std::string title_of(const CellPane& pane) {
    return pane.picture->threads ? "threads" : pane.picture->array().name;
}

/// How far apart the ticks of a rail are, in indices.
s64 tick_step(const Rail& rail, double unit, double needed) {
    s64 step = rail.split;
    while (static_cast<double>(step) * unit / static_cast<double>(rail.merged) < needed || step < rail.merged)
        step *= 2;
    return step;
}

void add_flat_axes(Sketch& sketch, const PlacedPane& placed) {
    const Lattice& lattice = placed.pane->lattice;
    const double unit = placed.projection.unit;
    for (const int axis : {0, 1}) {
        const Rail& rail = lattice.rails[axis];
        if (rail.name.empty()) continue;
        const double widest = Text{tick_text(rail, rail.first + rail.count), {}, sketch.px(label_size)}.width();
        const s64 step = tick_step(rail, unit, axis == 0 ? widest + sketch.px(7) : sketch.px(16));
        for (s64 index = -floor_div(-rail.first, step) * step; index < rail.first + rail.count; index += step) {
            const double along = (rail.start_of((index - rail.first) / rail.merged) +
                                  (rail.merged > 1 ? 0.5 : static_cast<double>(rail.split) / 2)) *
                                 unit;
            const Point at = axis == 0
                                 ? Point{placed.box.left + along, placed.box.top - sketch.px(tick_row_height / 2 + 1)}
                                 : Point{placed.box.left - sketch.px(5), placed.box.top + along};
            const bool is_outside = index < 0 || index >= rail.extent;
            sketch.label(tick_text(rail, index), at, label_size,
                         is_outside && !placed.pane->fit ? sketch.palette.fault : sketch.palette.dim,
                         axis == 0 ? 0.5 : 1);
        }
    }
}

/// Beside the name: its space, and which way its axes run.
std::string subtitle_of(const CellPane& pane, bool with_axes) {
    std::vector<std::string> parts;
    if (!pane.picture->threads && pane.picture->array().space != Space::Global)
        parts.emplace_back(pane.use == Use::Shared ? "shared" : "constant");
    const auto& [across, down, deep, frames] = pane.lattice.rails;
    if (with_axes && is_plain(pane.lattice) && !down.name.empty() && across.name != "+")
        parts.push_back(fmt::format("{} →  {} ↓", across.name, down.name));
    return join(parts, "   ");
}

/// Each block's outline and name, and the array's own edge.
void add_grid(Sketch& sketch, const PlacedPane& placed) {
    const CellPane& pane = *placed.pane;
    const GridFit& fit = *pane.fit;
    const Launch& launch = sketch.plan.launches[fit.launch];
    const double unit = placed.projection.unit;
    const auto box_of = [&](const auto& range_along) {
        std::array<std::pair<double, double>, 2> sides{
            {{placed.box.left, placed.box.right}, {placed.box.top, placed.box.bottom}}};
        for (std::size_t axis = 0; axis < fit.axes.size(); ++axis)
            if (const std::optional<int> which = pane.rail_of(axis); which && *which < 2) {
                const Rail& rail = pane.lattice.rails[*which];
                const auto [first, end] = range_along(axis);
                const double start = sides[*which].first;
                sides[*which] = {start + rail.start_of(first * rail.split - rail.first) * unit,
                                 start + (rail.start_of(end * rail.split - 1 - rail.first) + 1) * unit};
            }
        return Box{sides[0].first, sides[1].first, sides[0].second, sides[1].second};
    };
    for (const ThreadId first : sketch.diagram.log->blocks) {
        const ThreadPlace place = sketch.plan.place_of(first);
        if (place.launch != fit.launch) continue;
        const std::vector<s64> corner = fit.place_of(place);
        const Box box =
            box_of([&](std::size_t axis) { return std::pair(corner[axis], corner[axis] + fit.axes[axis].span()); });
        if (!placed.box.grown(1).holds(box)) continue;
        sketch.plate.labels.add_box(box, {}, sketch.palette.text, std::min(sketch.px(2), unit / 3));
        const Text name{(box.width() > sketch.px(110) ? "block (" : "(") + index_label(place.block_index, launch.grid) +
                            ")",
                        box.centre(),
                        sketch.px(label_size + 1),
                        sketch.palette.text,
                        0.5,
                        Font::Medium};
        const Box plaque = name.box().grown(sketch.px(4));
        if (!box.grown(-sketch.px(3)).holds(plaque) || !sketch.view.show_axes || sketch.view.labels > CellLabel::None)
            continue;
        sketch.plate.labels.add_box(plaque, sketch.palette.background.with_alpha(0.88F));
        sketch.plate.labels.items.emplace_back(name);
        sketch.plate.marks.push_back({{.kind = Spot::Kind::Block, .thread = first}, plaque});
    }
}

Color plain_color_of(Code code, const Palette& palette) {
    switch (code.state()) {
    case State::Padding:
    case State::Hollow: return palette.line.with_alpha(0.2F);
    case State::Gap: return palette.fault.with_alpha(0.55F);
    case State::Wrong:
    case State::Ghost: return palette.fault;
    case State::Several: return palette.cells[code.color()].shaded(0.55F);
    default: return palette.cells[code.color()];
    }
}

Box snapped(const Box& box) {
    return {std::round(box.left), std::round(box.top), std::max(std::round(box.right), std::round(box.left) + 1),
            std::max(std::round(box.bottom), std::round(box.top) + 1)};
}

void add_runs(Sketch& sketch, const PlacedPane& placed) {
    const CellPane& pane = *placed.pane;
    const auto width = static_cast<u64>(pane.lattice.rails[0].voxels());
    for (u64 first = 0, last = 0; first < pane.lattice.voxel_count(); first = ++last) {
        while ((last + 1) % width != 0 && pane.codes[last + 1].bits == pane.codes[first].bits) ++last;
        if (pane.codes[first].state() == State::Absent) continue;
        Box box = placed.box_of(pane.lattice.voxel_numbered(first));
        box.right = placed.box_of(pane.lattice.voxel_numbered(last)).right;
        sketch.plate.cells.add_box(snapped(box), plain_color_of(pane.codes[first], sketch.palette));
    }
}

bool wants_numbers(const Sketch& sketch, const PlacedPane& placed) {
    const CellPane& pane = *placed.pane;
    const bool is_asked = sketch.view.labels != CellLabel::Auto || pane.coloring.by == ColorBy::Bank ||
                          pane.picture->threads || (sketch.diagram.panes.size() == 1 && !pane.fit);
    return is_asked && sketch.view.labels != CellLabel::None && !pane.lattice.is_volume &&
           pane.lattice.rails[0].merged * pane.lattice.rails[1].merged == 1 &&
           placed.projection.unit > sketch.px(least_text_size * 1.4);
}

View view_for_numbers(const Sketch& sketch, const CellPane& pane) {
    View view = sketch.view;
    if (pane.coloring.by == ColorBy::Bank) view.color = ColorBy::Bank;
    return view;
}

void add_numbers(Sketch& sketch, PlacedPane& placed) {
    const CellPane& pane = *placed.pane;
    const View view = view_for_numbers(sketch, pane);
    std::vector<std::string> numbers(pane.lattice.voxel_count());
    for (u64 i = 0; i < numbers.size(); ++i) {
        const Voxel voxel = pane.lattice.voxel_numbered(i);
        if (pane.codes[i].state() == State::Absent || !sketch.plate.clip.overlaps(placed.box_of(voxel))) continue;
        if (!pane.overhang_at(voxel))
            numbers[i] = number_in(*pane.picture, view, pane.lattice.cell_of(voxel), pane.codes[i]);
        else if (label_kind(*pane.picture, view) == CellLabel::Thread)
            numbers[i] = index_label(sketch.plan.place_of(placed.spot_of(voxel).thread).thread_index,
                                     sketch.diagram.launch().block);
    }
    const double size = sketch.number_size(numbers, Point{1, 0.9} * placed.projection.unit);
    for (u64 i = 0; i < numbers.size() && size > 0; ++i) {
        if (numbers[i].empty()) continue;
        const Code code = pane.codes[i];
        const bool is_bare = code.is_hollow() || code.state() == State::Ghost;
        const Text text{numbers[i], placed.box_of(pane.lattice.voxel_numbered(i)).centre(), size,
                        is_bare ? sketch.palette.dim : ink_on(sketch.palette.cells[code.color()]), 0.5};
        sketch.plate.cells.items.emplace_back(placed.numbers[i] = text);
    }
}

} // namespace

Spot PlacedPane::spot_of(const Voxel& voxel) const {
    const Picture& picture = *pane->picture;
    if (picture.threads)
        return Spot::of(picture.plan().launches[*picture.subject.launch].first_thread + pane->lattice.cell_of(voxel));
    if (const auto outside = pane->overhang_at(voxel))
        return Spot::of(pane->fit->thread_at(picture.plan(), *outside).value());
    return Spot::of(CellRef{*picture.subject.array, pane->lattice.cell_of(voxel)});
}

std::optional<Voxel> PlacedPane::voxel_of(const Spot& spot) const {
    const Picture& picture = *pane->picture;
    if (spot.kind == Spot::Kind::Cell) {
        const bool is_here = !picture.threads && picture.subject.array == spot.cell.array &&
                             (!pane->fit || static_cast<u64>(spot.cell.cell) < picture.array().cells());
        return is_here ? pane->lattice.voxel_of(spot.cell.cell) : std::nullopt;
    }
    if (spot.kind > Spot::Kind::Block || (!picture.threads && !pane->fit)) return std::nullopt;
    const ThreadPlace place = picture.plan().place_of(spot.thread);
    if (pane->fit) return place.launch == pane->fit->launch ? pane->voxel_at(pane->fit->place_of(place)) : std::nullopt;
    if (place.launch != picture.subject.launch) return std::nullopt;
    return pane->lattice.voxel_of(static_cast<s64>(spot.thread - picture.plan().launches[place.launch].first_thread));
}

Box PlacedPane::box_of(const Voxel& voxel) const {
    return Box::around(projection.at(pane->lattice, voxel, {0.5, 0.5, 0.5}), {projection.unit, projection.unit});
}

double PlacedPane::depth_of(const Voxel& voxel) const {
    double depth = 0;
    for (int axis = 0; axis < 3; ++axis)
        depth += projection.forward[axis] * pane->lattice.rails[axis].start_of(voxel[axis]);
    return depth;
}

PaneSize::PaneSize(const Sketch& sketch, const CellPane& pane, double unit) : cell(unit > 6 ? std::floor(unit) : unit) {
    const Lattice& lattice = pane.lattice;
    const Projection any(lattice, direction_of(sketch.view), {0, 0, 1000, 1000}, sketch.plate.scale);
    const Box frame = any.box_of(0);
    const Point counts{static_cast<double>(any.columns),
                       static_cast<double>(ceil_div(lattice.rails[3].count, any.columns))};
    const Point space = any.step - Point{frame.width(), frame.height()};
    cells = {counts.x * (frame.width() / any.unit * cell + space.x) - space.x,
             counts.y * (frame.height() / any.unit * cell + space.y) - space.y};
    if (is_plain(lattice)) {
        const Rail& down = lattice.rails[1];
        const double ticks =
            Text{tick_text(down, std::max<s64>(down.first + down.count, 10)), {}, sketch.px(label_size)}.width();
        const bool has_axes = sketch.view.show_axes;
        margins = {has_axes ? ticks + sketch.px(7) : 0, sketch.px(title_height + (has_axes ? tick_row_height : 0)), 0,
                   0};
    } else {
        const Box inside = inside_axes({}, lattice, sketch.view, sketch.plate.scale);
        margins = {inside.left, inside.top + sketch.px(title_height), -inside.right, -inside.bottom};
    }
    const double title = Text{title_of(pane), {}, sketch.px(name_size), {}, 0, Font::Medium}.width();
    margins.right = std::max(margins.right, std::min(title, sketch.px(120)) - cells.x);
}

void place_pane(Sketch& sketch, const CellPane& pane, const PaneSize& size, Point corner) {
    const Point start{std::round(corner.x + size.margins.left), std::round(corner.y + size.margins.top)};
    const Box box{start.x, start.y, start.x + size.cells.x, start.y + size.cells.y};
    // A projection caps its cells by the scale, which must not hold a zoom back.
    const double scale = pane.lattice.has_frames ? sketch.plate.scale : std::max(sketch.plate.scale, size.cell);
    const PlacedPane& placed = sketch.plate.panes.emplace_back(
        &pane, Projection(pane.lattice, direction_of(sketch.view), box.grown(0.01), scale), box);
    const double width = size.cells.x + size.margins.right;
    const Box title = sketch.label(title_of(pane), {box.left, corner.y + sketch.px(title_height / 2)}, name_size,
                                   sketch.palette.text, 0, Font::Medium, width);
    for (const bool with_axes : {sketch.view.show_axes, false})
        if (const std::string words = subtitle_of(pane, with_axes);
            title.width() + sketch.px(10) + Text{words, {}, sketch.px(label_size)}.width() <= width + sketch.px(12)) {
            sketch.label(words, {title.right + sketch.px(10), title.centre().y + sketch.px(1)}, label_size,
                         sketch.palette.dim);
            break;
        }
    if (!is_plain(pane.lattice)) {
        const Box room{corner.x, corner.y + sketch.px(title_height), corner.x + size.whole().x,
                       corner.y + size.whole().y};
        add_axes(sketch.plate.labels, {*pane.picture, sketch.view, pane.lattice, placed.projection, room,
                                       pane.lattice.is_volume ? room : box.grown(1), sketch.plate.scale});
    } else if (sketch.view.show_axes) {
        add_flat_axes(sketch, placed);
    }
    if (pane.fit && is_plain(pane.lattice)) add_grid(sketch, placed);
    for (const std::string& note : pane.lattice.notes) {
        const bool is_about_merging = note.contains("drawn as one");
        const std::string own = is_about_merging ? "Neighbouring cells are drawn as one." : note;
        if (!std::ranges::contains(sketch.plate.notes, own)) sketch.plate.notes.push_back(own);
    }
    if (wants_numbers(sketch, placed) && !sketch.diagram.light.is_on)
        sketch.key({{}, "numbers: " + numbers_text(*pane.picture, view_for_numbers(sketch, pane))});
}

void add_pane_keys(Sketch& sketch, const CellPane& pane) {
    for (Key& key : color_keys(*pane.picture, pane.coloring))
        if (!pane.fit || !is_plain(pane.lattice) || pane.coloring.by != ColorBy::Block) sketch.key(std::move(key));
    const auto is_grey = [](Code code) { return code.state() == State::Solid && code.color() == neutral; };
    if (pane.coloring.greys_shared_cells && std::ranges::any_of(pane.codes, is_grey))
        sketch.key({{Code::of(State::Solid, false, neutral)}, "read by several blocks"});
    for (Key& key : state_keys(*pane.picture, pane.coloring)) {
        if (sketch.diagram.panes.size() > 1) key.text = title_of(pane) + ": " + key.text;
        if (!pane.fit || key.swatches.front().state() != State::Ghost) sketch.key(std::move(key));
    }
    std::map<State, u64> overhang;
    for (u64 i = 0; pane.fit && i < pane.lattice.voxel_count(); ++i)
        if (pane.overhang_at(pane.lattice.voxel_numbered(i))) ++overhang[pane.codes[i].state()];
    const u64 fields = pane.fit ? pane.lattice.rails[0].split : 1;
    if (pane.fit && pane.coloring.by == ColorBy::Block && is_plain(pane.lattice))
        sketch.key(
            {{Code::of(State::Solid, false, 0), Code::of(State::Solid, false, 1)}, "threads on " + title_of(pane)});
    for (const auto& [state, words] : {std::pair(State::Hollow, "idle threads past its edge"),
                                       std::pair(State::Ghost, "threads past its edge that still run")})
        if (overhang[state] > 0)
            sketch.key(
                {{Code::of(state, false, neutral)}, fmt::format("{} ({})", words, grouped(overhang[state] / fields))});
}

void draw_pane_cells(Sketch& sketch, PlacedPane& placed) {
    const CellPane& pane = *placed.pane;
    if (!pane.lattice.is_volume && placed.projection.unit < sketch.px(least_patterned_cell))
        return add_runs(sketch, placed);
    add_faces(sketch.plate.cells, pane.lattice, std::span(pane.codes).first(pane.lattice.voxel_count()), pane.coloring,
              placed.projection, sketch.plate.clip, sketch.palette, sketch.plate.scale);
    if (wants_numbers(sketch, placed)) add_numbers(sketch, placed);
}

void add_lit_voxel(Drawing& drawing, const PlacedPane& placed, const Voxel& voxel, Color color, const Plate& plate) {
    const Projection& projection = placed.projection;
    const Lattice& lattice = placed.pane->lattice;
    const Code code = placed.pane->codes[lattice.number_of(voxel)];
    if (code.state() == State::Absent) return;
    Palette palette = palette_of(plate.theme);
    palette.cells[0] = color;
    if (!lattice.is_volume && projection.unit < least_patterned_cell * plate.scale)
        return drawing.add_box(snapped(placed.box_of(voxel)), code.state() == State::Ghost ? palette.fault : color);
    for (int axis = lattice.is_volume ? 0 : 2; axis < 3; ++axis) {
        Vector corner{};
        corner[axis] = projection.near_side(axis);
        add_face(
            drawing, projection.at(lattice, voxel, corner), projection.direction(axis == 0 ? 2 : 0),
            projection.direction(axis == 1 ? 2 : 1),
            Code::of(placed.pane->picture->threads ? code.state() : std::max(code.state(), State::Solid), true, 0),
            {palette, plate.scale, lattice.is_volume, false, true, lattice.is_volume ? Projection::shade(axis) : 1});
    }
    if (const auto number = placed.numbers.find(lattice.number_of(voxel)); number != placed.numbers.end())
        std::get<Text>(drawing.items.emplace_back(number->second)).color = ink_on(color);
}

} // namespace threadmap::render
