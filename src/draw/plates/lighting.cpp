// A plate in a light.
#include "draw/plates/explanation.hpp"
#include "draw/plates/placed_pane.hpp"

namespace threadmap::render {
namespace {

using Kind = Spot::Kind;

/// One grey for all colours, so that every colour left on the plate is the light's.
Item faded(Item item, const Palette& palette) {
    const auto fade = [&](Color& color) {
        const float grey = color.a == 1 && std::abs(color.brightness() - palette.background.brightness()) > 0.1F
                               ? 0.62F
                               : color.brightness();
        color = Color{grey, grey, grey, color.a}.mixed(palette.background.with_alpha(color.a), 0.76F);
    };
    if (auto* const shape = std::get_if<Shape>(&item)) {
        fade(shape->fill);
        fade(shape->stroke);
        if (shape->fill.a == 1 && shape->stroke.a > 0)
            shape->stroke = palette.background; // the edges of a volume's cells
    } else if (auto* const text = std::get_if<Text>(&item)) {
        text->color = palette.dim.mixed(palette.background, 0.3F);
    }
    return item;
}

void append(Drawing& drawing, const std::vector<Item>& items) {
    drawing.items.insert(drawing.items.end(), items.begin(), items.end());
}

/// Whether each is of links, or of marks. In a flow, a line passes behind the rows between its ends.
std::array<bool, 2> order_of_layers(const Plate& plate) {
    return {plate.diagram->flow.has_value(), !plate.diagram->flow};
}

class Highlighter {
public:
    Highlighter(const Plate& plate, const Light& light)
        : plate_(plate), diagram_(*plate.diagram), light_(light), palette_(palette_of(plate.theme)),
          drawing_{plate.size} {}

    Drawing draw() {
        for (const int line : light_.lines)
            if (const auto place = plate_.source_lines.find(line); place != plate_.source_lines.end())
                drawing_.add_box(place->second, palette_.accent.with_alpha(plate_.theme == Theme::Print ? 0.1F : 0.2F));
        drawing_.items.emplace_back(Clip{plate_.clip});
        for (const bool of_links : order_of_layers(plate_)) of_links ? light_links() : light_marks();
        for (const PlacedPane& placed : plate_.panes) light_pane(placed);
        if (light_.trace && light_.trace->writer && !plate_.panes.empty()) add_trace_arrows(*light_.trace);
        append(arrows_, plate_.callouts.items);
        for (const Item& label : plate_.labels.items)
            if (!is_a_crossed_tick(label)) drawing_.items.push_back(label);
        append(drawing_, arrows_.items);
        drawing_.items.emplace_back(Clip{});
        add_explanation(drawing_, plate_, light_);
        return std::move(drawing_);
    }

private:
    void light_marks() {
        for (const Mark& mark : plate_.marks)
            if (is_lit(mark.spot)) append(drawing_, mark.items);
    }

    void light_links() {
        for (const Link& link : plate_.links)
            for (Item item : is_lit(link) ? link.items : std::vector<Item>{}) {
                Shape& shape = std::get<Shape>(item); // it may be faint in a crowd
                (shape.points.size() > 2 ? shape.fill : shape.stroke).a = 1;
                drawing_.items.push_back(std::move(item));
            }
    }

    /// An axis can spare one of its numbers.
    bool is_a_crossed_tick(const Item& label) const {
        const auto* const text = std::get_if<Text>(&label);
        if (text == nullptr || text->font != Font::Regular || arrows_.items.empty()) return false;
        const Box box = text->box().grown(plate_.scale);
        return std::ranges::any_of(arrows_.items, [&](const Item& item) {
            const auto* const line = std::get_if<Shape>(&item);
            if (line == nullptr || line->points.size() > 3) return false;
            const Point start = line->points[0];
            const Point way = line->points[1] - start;
            return box.holds(start + way * std::clamp((box.centre() - start).dot(way) / way.dot(way), 0.0, 1.0));
        });
    }

    bool is_lit(const Spot& spot) const {
        if (!light_.is_on) return false;
        if (diagram_.layout == Layout::Branches) {
            if (light_.steps) return spot.version >= light_.steps->first && spot.version < light_.steps->second;
            if (light_.line != 0) return spot.line == light_.line;
            return spot.kind == Kind::Line || light_.threads.contains(spot.thread);
        }
        switch (spot.kind) {
        case Kind::Cell: return light_.cells.contains(spot.cell);
        case Kind::Square:
        case Kind::Value: return light_.versions.contains(spot.version);
        case Kind::Line: return light_.lines.contains(spot.line);
        case Kind::Thread: return light_.threads.contains(spot.thread);
        default:
            const auto first = light_.threads.lower_bound(spot.thread);
            return first != light_.threads.end() && *first - diagram_.plan().place_of(*first).thread == spot.thread;
        }
    }

    bool is_lit(const Link& link) const {
        if (link.from.kind == Kind::Value) return is_lit(link.from) && is_lit(link.to);
        const bool writes = link.from.kind == Kind::Thread;
        return light_.touches.contains(
            {(writes ? link.from : link.to).thread, (writes ? link.to : link.from).cell, writes});
    }

    void light_pane(const PlacedPane& placed) {
        const CellPane& pane = *placed.pane;
        std::map<Voxel, Glow> voxels;
        const auto add = [&](const Spot& spot, Glow glow) {
            if (const std::optional<Voxel> voxel = placed.voxel_of(spot)) {
                Glow& held = voxels.try_emplace(*voxel, glow).first->second;
                held = std::max(held, glow);
            }
        };
        const u32 array = pane.picture->threads ? no_array : *pane.picture->subject.array;
        for (auto cell = light_.cells.lower_bound({array, std::numeric_limits<s64>::min()});
             cell != light_.cells.end() && cell->first.array == array; ++cell)
            add(Spot::of(cell->first), cell->second);
        for (const ThreadId thread : pane.picture->threads || pane.fit ? light_.threads : std::set<ThreadId>{})
            if (const std::optional<Voxel> voxel = placed.voxel_of(Spot::of(thread));
                voxel && (!pane.fit || pane.overhang_at(*voxel)))
                add(Spot::of(thread), pane.fit ? Glow::WrittenNearby : Glow::Written);

        std::vector<std::pair<Voxel, Glow>> ordered(voxels.begin(), voxels.end());
        if (pane.lattice.is_volume)
            std::ranges::stable_sort(ordered, std::greater(), [&](const auto& entry) {
                return std::pair(entry.second <= Glow::WrittenNearby, placed.depth_of(entry.first));
            });
        for (const auto& [voxel, glow] : ordered)
            add_lit_voxel(drawing_, placed, voxel, color_of(glow, plate_.theme), plate_);
    }

    std::optional<Box> nearest_of(u32 array, const std::vector<s64>& cells, Point to) const {
        std::optional<Box> nearest;
        for (const PlacedPane& placed : plate_.panes)
            for (const s64 cell :
                 placed.pane->picture->subject.array == array ? std::span(cells) : std::span<const s64>{})
                if (const std::optional<Voxel> voxel = placed.voxel_of(Spot::of(CellRef{array, cell})))
                    if (const Box box = placed.box_of(*voxel);
                        !nearest || (box.centre() - to).length() < (nearest->centre() - to).length())
                        nearest = box;
        return nearest;
    }

    /// From edge to edge.
    void add_arrow_between(const Box& from, const Box& to) {
        const Point way = to.centre() - from.centre();
        const double reach = std::max(std::abs(way.x), std::abs(way.y));
        if (reach < from.width() + to.width()) return;
        const Point start = from.centre() + way * (from.width() / 2 / reach);
        const Point end = to.centre() - way * ((to.width() / 2 + 2 * plate_.scale) / reach);
        add_arrow(arrows_.items, start, end, palette_.text.with_alpha(0.85F), 1.8 * plate_.scale);
    }

    void add_trace_arrows(const Trace& trace) {
        const std::optional<Box> target = plate_.place_of(Spot::of(trace.cell));
        if (!target || diagram_.layout == Layout::Banks) return;
        arrows_.add_box(target->grown(plate_.scale), {}, palette_.text, 2 * plate_.scale);
        if (trace.through.size() > 1 && !diagram_.is_product) return; // the arrows would cross the tiles
        const auto tile = trace.through.size() == 1 && !diagram_.is_product && !trace.through.contains(trace.cell.array)
                              ? trace.through.begin()
                              : trace.through.end();
        const auto stop_near = [&](Point point) {
            return tile == trace.through.end() ? *target
                                               : nearest_of(tile->first, tile->second, point).value_or(*target);
        };
        add_arrow_between(stop_near(target->centre()), *target);
        for (const auto& [array, cells] : trace.sources)
            if (const std::optional<Box> source = nearest_of(array, cells, stop_near(target->centre()).centre());
                source && array != trace.cell.array)
                add_arrow_between(*source, stop_near(source->centre()));
    }

    const Plate& plate_;
    const Diagram& diagram_;
    const Light& light_;
    const Palette& palette_;
    Drawing drawing_;
    Drawing arrows_;
};

} // namespace

Color color_of(Glow glow, Theme theme) {
    const Palette& palette = palette_of(theme);
    const auto index = static_cast<std::size_t>(glow);
    if (theme == Theme::Print)
        return Color::hex(std::array{0xD6D6D6U, 0xBCBCBCU, 0xA0A0A0U, 0x686868U, 0x484848U, 0x303030U, 0U}[index]);
    const Color strong = palette.cells[std::array{2, 1, 0, 1, 2, 4, theme == Theme::Light ? 5 : 0}[index]];
    return glow <= Glow::WrittenNearby ? strong.mixed(palette.background, 0.6F) : strong;
}

Drawing ground_of(const Plate& plate, bool is_faded) {
    const Palette& palette = palette_of(plate.theme);
    Drawing drawing{plate.size};
    if (!plate.is_transparent)
        drawing.add_box({0, 0, static_cast<double>(plate.size.width), static_cast<double>(plate.size.height)},
                        palette.background);
    append(drawing, plate.captions.items);
    drawing.items.emplace_back(Clip{plate.clip});
    const auto add = [&](const std::vector<Item>& items) {
        for (const Item& item : items) drawing.items.push_back(is_faded ? faded(item, palette) : item);
    };
    add(plate.cells.items);
    for (const bool of_links : order_of_layers(plate)) {
        for (const Link& link : of_links ? std::span(plate.links) : std::span<const Link>{}) add(link.items);
        for (const Mark& mark : of_links ? std::span<const Mark>{} : std::span(plate.marks)) add(mark.items);
    }
    drawing.items.emplace_back(Clip{});
    return drawing;
}

Drawing highlights_of(const Plate& plate, const Light& light) {
    return Highlighter(plate, light).draw();
}

Drawing drawing_of(const Plate& plate) {
    Drawing drawing = ground_of(plate, plate.diagram->light.is_on);
    append(drawing, highlights_of(plate, plate.diagram->light).items);
    return drawing;
}

} // namespace threadmap::render
