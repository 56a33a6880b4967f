// A warp's requests: its lanes joined to the sectors that are fetched, or stacked in banks by wavefront.
#include "draw/panes/page.hpp"
#include "draw/plates/placed_pane.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

constexpr double heading_height = 48;
constexpr double tick_row_height = 20;

bool has_lane(cpu::LaneMask mask, u32 lane) {
    return (mask >> lane & 1U) != 0;
}

ThreadId first_of_warp(const Diagram& diagram) {
    return diagram.thread() - diagram.plan().place_of(diagram.thread()).lane();
}

/// Where the array is of pieces, each starts a sector, so its offsets do not name cells.
Spot cell_of(const Sketch& sketch, const Request& request, u32 lane) {
    const Array& array = sketch.plan.arrays[request.array];
    if (array.segments > 1) return Spot::of(first_of_warp(sketch.diagram) + lane);
    return Spot::of(CellRef{request.array, array.cell_at(request.offsets[lane])});
}

/// What it costs, over the line of source that makes it.
void add_heading(Sketch& sketch, const RequestShown& shown, const std::string& cost, const Box& box) {
    const Request& request = shown.request;
    const bool is_wasteful = request.units > (sketch.diagram.layout == Layout::Banks ? 1 : 2) * request.ideal_units;
    const std::string what =
        fmt::format("{} {}{}:", request.kind == cpu::AccessKind::Read ? "Reading" : "Writing",
                    sketch.plan.arrays[request.array].name, turn_text(shown.iteration, shown.iterations));
    const double whole = Text{what + "  " + cost, {}, sketch.px(name_size), {}, 0, Font::Medium}.width();
    const double size = name_size * std::min(1.0, box.width() / whole);
    const Box first =
        sketch.label(what, {box.left, box.top + sketch.px(11)}, size, sketch.palette.text, 0, Font::Medium);
    sketch.label(cost, {first.right + sketch.px(7), first.centre().y}, size,
                 is_wasteful ? sketch.palette.fault : sketch.palette.good, 0, Font::Medium);
    if (request.line == 0) return;
    const std::string code = shortened_code(sketch.plan, request.line, box.width() / sketch.px(label_size), true);
    add_code(sketch.plate.labels, code, {box.left, box.top + sketch.px(32)}, sketch.px(label_size), sketch.palette);
    sketch.plate.marks.push_back(
        {Spot::of_line(request.line), {box.left, box.top, box.right, box.top + sketch.px(heading_height - 6)}});
}

class SectorsLayout {
public:
    explicit SectorsLayout(Sketch& sketch) : sketch_(sketch), requests_(sketch.diagram.requests) {}

    void lay_out() {
        const auto count = static_cast<double>(requests_.size());
        margin_ = Text{"sector", {}, sketch_.px(label_size + 1)}.width() + sketch_.px(10);
        const double width = sketch_.room.width() - margin_;
        const double fixed = sketch_.px(heading_height + tick_row_height + 12);
        const double each = std::min(sketch_.room.height() / count, fixed + sketch_.px(130) * sketch_.view.camera.zoom);
        height_ = std::max((each - fixed) * 0.24, 2.0);
        // One scale for all, so that a wasteful request looks it.
        double columns = 4;
        for (const RequestShown& shown : requests_) columns = std::max(columns, strip_of(shown.request).length);
        sector_width_ = width / columns;
        const Box used = sketch_.take(sketch_.room.width(), each * count - sketch_.px(12));
        for (double top = used.top; const RequestShown& shown : requests_) {
            draw(shown, {used.left, top, used.right, top + each - sketch_.px(12)});
            top += each;
        }
        sketch_.key({{Code::of(State::Solid, false, color_of_sector(0))}, "bytes that a lane uses"});
        sketch_.key({{Code::of(State::Hollow, false, 0)}, "fetched and wasted"});
        sketch_.key({{}, "A sector has 32 bytes; under it is its first byte's offset."});
    }

private:
    /// In print, only dark greys are told from hollow bytes.
    u32 color_of_sector(std::size_t number) const {
        return sketch_.view.theme == Theme::Print ? 5 - number % 2 * 4 : number % categories;
    }

    static Strip strip_of(const Request& request) {
        std::set<s64> sectors;
        for (const u32 lane : cpu::each_lane(request.lanes)) sectors.insert(request.places[lane]);
        return Strip(sectors, 0.2);
    }

    void draw(const RequestShown& shown, const Box& box) {
        const Request& request = shown.request;
        std::set<s64> addresses;
        for (const u32 lane : cpu::each_lane(request.lanes)) addresses.insert(request.offsets[lane]);
        const double used_share =
            static_cast<double>(addresses.size() * request.bytes) / static_cast<double>(request.units * sector_bytes);
        add_heading(sketch_, shown,
                    fmt::format("{} fetched, {:.3g}% used", counted(request.units, "sector"), 100 * used_share), box);

        const Strip strip = strip_of(request);
        const double lanes_top = box.top + sketch_.px(heading_height);
        const double sectors_top = box.bottom - sketch_.px(tick_row_height) - height_;
        const double lane_width = (box.width() - margin_) / warp_size;
        const double left = box.left + margin_ + (box.width() - margin_ - strip.length * sector_width_) / 2;
        const double inset = std::min(sketch_.px(2), sector_width_ / 16);
        const double byte_width = (sector_width_ - 2 * inset) / sector_bytes;
        for (const auto& [name, top] : {std::pair("lane", lanes_top), std::pair("sector", sectors_top)})
            sketch_.label(name, {box.left, top + height_ / 2}, label_size + 1, sketch_.palette.dim);

        const double size = sketch_.number_size({"30"}, {lane_width * 0.95, height_ * 1.1});
        std::map<s64, u32> colors;
        std::vector<std::pair<std::string, Point>> ticks;
        for (const auto& [sector, start] : strip.starts) {
            colors.emplace(sector, color_of_sector(colors.size()));
            const double from = left + start * sector_width_;
            sketch_.plate.labels.add_box(
                {from + inset, sectors_top, from + sector_width_ - inset, sectors_top + height_}, {},
                sketch_.palette.dim, sketch_.px(1));
            ticks.emplace_back(std::to_string(sector * sector_bytes),
                               Point{from + sector_width_ / 2, box.bottom - sketch_.px(8)});
        }
        sketch_.ticks(ticks);
        for (u32 lane = 0; lane < warp_size; ++lane) {
            const bool is_active = has_lane(request.lanes, lane);
            const ThreadId thread = first_of_warp(sketch_.diagram) + lane;
            if (thread - sketch_.diagram.first_of_block() >= sketch_.diagram.launch().block.volume()) break;
            const u32 color = is_active ? colors[request.places[lane]] : 0;
            const double x = box.left + margin_ + lane * lane_width;
            const State state = has_lane(request.strays, lane) ? State::Ghost : State::Solid;
            sketch_.tile(Spot::of(thread), {x, lanes_top, x + lane_width, lanes_top + height_},
                         Code::of(is_active ? state : State::Padding, false, color), std::to_string(lane), size);
            if (!is_active) continue;
            const double from =
                left + strip.starts.at(request.places[lane]) * sector_width_ + inset +
                static_cast<double>(request.offsets[lane] - request.places[lane] * sector_bytes) * byte_width;
            const Box bytes{from, sectors_top, from + request.bytes * byte_width, sectors_top + height_};
            const Spot cell = cell_of(sketch_, request, lane);
            Drawing slot;
            slot.add_box(bytes, state == State::Ghost ? sketch_.palette.fault : sketch_.palette.cells[color],
                         bytes.width() > sketch_.px(8) ? sketch_.palette.background : Color{}, sketch_.px(1));
            sketch_.plate.marks.push_back({cell, bytes, std::move(slot.items)});
            const Point at_lane{x + lane_width / 2, lanes_top + height_};
            const Point at_bytes{bytes.centre().x, sectors_top};
            const bool reads = request.kind == cpu::AccessKind::Read;
            sketch_.link(reads ? cell : Spot::of(thread), reads ? Spot::of(thread) : cell, reads ? at_bytes : at_lane,
                         reads ? at_lane : at_bytes, sketch_.ink_of(color), sketch_.px(11.9));
        }
    }

    Sketch& sketch_;
    const std::vector<RequestShown>& requests_;
    double margin_ = 0;
    double height_ = 0;
    double sector_width_ = 0;
};

class BanksLayout {
public:
    explicit BanksLayout(Sketch& sketch) : sketch_(sketch), diagram_(sketch.diagram) {}

    /// Each request has its array at the left, and its banks at the right.
    void lay_out() {
        const std::size_t count = diagram_.requests.size();
        const double each = sketch_.room.height() / static_cast<double>(count);
        const double space = sketch_.px(heading_height + 10);
        std::vector<PaneSize> sizes;
        std::vector<double> heights;
        double tiles_width = 0;
        for (const CellPane& pane : diagram_.panes) {
            const PaneSize at_one(sketch_, pane, 1);
            const Point margins = at_one.whole() - at_one.cells;
            const double unit = std::min({(sketch_.room.width() * 0.4 - margins.x) / at_one.cells.x,
                                          (each - space - margins.y) / at_one.cells.y, sketch_.largest_unit() / 2});
            tiles_width = std::max(tiles_width, sizes.emplace_back(sketch_, pane, std::max(unit, 0.1)).whole().x);
        }
        margin_ = sketch_.px(52);
        column_ = (sketch_.room.width() - tiles_width - margin_) / bank_count;
        double whole = 0;
        for (std::size_t i = 0; i < count; ++i) {
            const double wanted = sketch_.px(2 * tick_row_height + 2) + column_ * diagram_.requests[i].request.units;
            whole += heights.emplace_back(std::max(sizes[i].whole().y, std::min(wanted, each - space))) + space;
        }
        const Box used = sketch_.take(sketch_.room.width(), whole - sketch_.px(10));
        double top = used.top;
        for (std::size_t i = 0; i < count; ++i) {
            const RequestShown& shown = diagram_.requests[i];
            const Request& request = shown.request;
            add_heading(sketch_, shown,
                        counted(request.units, "wavefront") +
                            (request.units > request.ideal_units
                                 ? fmt::format(", where {} would do", request.ideal_units)
                                 : ", no conflict"),
                        {used.left, top, used.right, top});
            top += sketch_.px(heading_height);
            place_pane(sketch_, diagram_.panes[i], sizes[i], {used.left, top});
            outline_cells(request, sketch_.plate.panes.back());
            draw_banks(request, {used.left + tiles_width, top, used.right, top + heights[i]});
            top += heights[i] + sketch_.px(10);
        }
        for (Key& key : color_keys(*diagram_.panes.front().picture, diagram_.panes.front().coloring))
            sketch_.key(std::move(key));
        sketch_.key({{}, "outlined: the cells asked for    numbers in banks: lanes"});
    }

private:
    void outline_cells(const Request& request, const PlacedPane& placed) {
        std::set<std::pair<s64, s64>> asked;
        std::vector<Voxel> voxels;
        for (const u32 lane : cpu::each_lane(request.lanes))
            each_cell(sketch_.plan.arrays[request.array], request.offsets[lane], request.bytes,
                      [&](s64 cell, u8 /*bytes*/) {
                          if (const std::optional<Voxel> voxel = placed.pane->lattice.voxel_of(cell)) {
                              asked.emplace((*voxel)[0], (*voxel)[1]);
                              voxels.push_back(*voxel);
                          }
                      });
        for (const auto& [color, width] :
             {std::pair(sketch_.palette.background, 3.6), std::pair(sketch_.palette.fault, 1.8)})
            for (const Voxel& voxel : voxels) {
                const Box box = placed.box_of(voxel);
                const auto edge = [&](s64 dx, s64 dy, Point from, Point to) {
                    if (!asked.contains({voxel[0] + dx, voxel[1] + dy}))
                        sketch_.plate.labels.items.emplace_back(Shape{{from, to}, {}, color, sketch_.px(width)});
                };
                edge(-1, 0, {box.left, box.top}, {box.left, box.bottom});
                edge(1, 0, {box.right, box.top}, {box.right, box.bottom});
                edge(0, -1, {box.left, box.top}, {box.right, box.top});
                edge(0, 1, {box.left, box.bottom}, {box.right, box.bottom});
            }
    }

    void draw_banks(const Request& request, const Box& box) {
        const double left = box.left + margin_;
        const double top = box.top + sketch_.px(2 * tick_row_height + 2);
        const double row = std::min(column_, (box.bottom - top) / request.units);
        const Box name =
            sketch_.label("banks", {left, box.top + sketch_.px(12)}, name_size, sketch_.palette.text, 0, Font::Medium);
        sketch_.label("bank →  wavefront ↓", {name.right + sketch_.px(10), name.centre().y + sketch_.px(1)}, label_size,
                      sketch_.palette.dim);
        std::vector<std::pair<std::string, Point>> ticks;
        for (int bank = 0; bank < bank_count; ++bank) {
            ticks.emplace_back(std::to_string(bank), Point{left + (bank + 0.5) * column_, top - sketch_.px(10)});
            sketch_.plate.cells.add_box({left + bank * column_ + sketch_.px(0.7), top,
                                         left + (bank + 1) * column_ - sketch_.px(0.7), top + row * request.units},
                                        sketch_.palette.line.with_alpha(0.16F));
        }
        sketch_.ticks(ticks);
        const u32 step = std::bit_ceil(static_cast<u32>(std::ceil(sketch_.px(15) / std::max(row, 0.1))));
        for (u32 turn = step; turn <= request.units && sketch_.view.show_axes; turn += step)
            sketch_.label(std::to_string(turn), {left - sketch_.px(6), top + (turn - 0.5) * row}, label_size,
                          sketch_.palette.dim, 1);

        // Lanes that ask for one word get it in one broadcast.
        std::map<std::pair<s64, u32>, std::vector<u32>> words;
        for (const u32 lane : cpu::each_lane(request.lanes))
            words[{request.places[lane], request.unit_of[lane]}].push_back(lane);
        const auto wide = static_cast<double>(ceil_div<s64>(request.bytes, bank_bytes));
        const double size = sketch_.number_size({"30"}, {column_ * wide, row * 1.4});
        for (const auto& [place, lanes] : words) {
            const auto bank = static_cast<double>(place.first);
            const Box cell{left + bank * column_, top + place.second * row, left + (bank + wide) * column_,
                           top + (place.second + 1) * row};
            const State state = has_lane(request.strays, lanes.front()) ? State::Ghost : State::Solid;
            sketch_.tile(Spot::of(first_of_warp(diagram_) + lanes.front()), cell,
                         Code::of(state, false, on_ramp(bank / (bank_count - 1))),
                         lanes.size() == 1 ? std::to_string(lanes.front()) : "∗", size);
            if (lanes.size() > 1) sketch_.key({{}, "∗ one word for several lanes"});
        }
    }

    Sketch& sketch_;
    const Diagram& diagram_;
    double margin_ = 0;
    double column_ = 0;
};

bool has_requests(Sketch& sketch, std::string_view space) {
    const Diagram& diagram = sketch.diagram;
    if (diagram.requests.empty())
        sketch.say(fmt::format("{} makes no such request to {} memory.", capitalised(warp_name(diagram)), space));
    else
        sketch.plate.notes.push_back(capitalised(warp_name(diagram)) + ".");
    return !diagram.requests.empty();
}

} // namespace

void lay_out_sectors(Sketch& sketch) {
    if (has_requests(sketch, "global")) SectorsLayout(sketch).lay_out();
}

void lay_out_banks(Sketch& sketch) {
    if (has_requests(sketch, "shared")) BanksLayout(sketch).lay_out();
}

} // namespace threadmap::render
