// A warp's lanes against the lines that it runs, in the order in which it runs them.
#include "draw/panes/page.hpp"
#include "draw/plates/sketch.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

constexpr double least_row = 19;
constexpr double tallest_row = 28;
constexpr double heading_height = 40;
constexpr double number_width = 30;
constexpr double count_width = 40;

struct Row : LineVisit {
    std::size_t repeated_rows = 0; ///< if it stands for the rest of a loop
    std::size_t turns = 0;
};

/// With `folds`, a loop that the same lanes go round again and again is drawn once.
std::vector<Row> rows_of(const std::vector<LineVisit>& visits, bool folds) {
    constexpr std::size_t longest_loop = 16;
    constexpr std::size_t fewest_turns = 3;
    const auto are_alike = [&](std::size_t a, std::size_t b) {
        return visits[a].line == visits[b].line && visits[a].lanes == visits[b].lanes;
    };
    std::vector<Row> rows;
    for (std::size_t at = 0; at < visits.size();) {
        std::size_t length = 1;
        std::size_t turns = 1;
        for (std::size_t period = 1; folds && period <= longest_loop && turns == 1; ++period) {
            std::size_t end = at + period;
            while (end < visits.size() && are_alike(end, end - period)) ++end;
            if ((end - at) / period >= fewest_turns) std::tie(length, turns) = std::pair(period, (end - at) / period);
        }
        for (std::size_t i = 0; i < length; ++i) rows.push_back({visits[at + i]});
        if (turns > 1) rows.push_back({{.lanes = visits[0].lanes}, length, turns});
        at += length * turns;
    }
    return rows;
}

/// The first row to show: near the step, or else near where the lanes first part.
std::size_t first_row(const Diagram& diagram, const std::vector<Row>& visits, std::size_t rows) {
    auto wanted = std::ranges::find_if(visits, [&](const LineVisit& visit) { return visit.lanes != visits[0].lanes; });
    if (const std::span<const LineStep> steps = diagram.steps_shown(); !steps.empty())
        wanted = std::ranges::find_if(
            visits, [&](const LineVisit& visit) { return visit.step >= steps.data() - diagram.course->steps.data(); });
    else if (wanted == visits.end())
        return 0;
    const auto index = static_cast<std::size_t>(wanted - visits.begin());
    return index < rows * 2 / 3 ? 0 : std::min(index - rows / 3, visits.size() - rows);
}

} // namespace

void lay_out_branches(Sketch& sketch) {
    const Diagram& diagram = sketch.diagram;
    const ThreadPlace place = sketch.plan.place_of(diagram.thread());
    const std::vector<Row> visits = rows_of(diagram.course->warps[place.warp()], diagram.view.block_step < 0);
    if (visits.empty()) return sketch.say("This kernel has no lines of source to show.");
    const double tall = sketch.room.height() - sketch.px(heading_height);
    const std::size_t rows =
        std::min(visits.size(), static_cast<std::size_t>(std::max(tall / sketch.px(least_row), 1.0)));
    const std::size_t first = first_row(diagram, visits, rows);
    const std::span shown = std::span(visits).subspan(first, rows);
    const double pitch = std::min(tall / static_cast<double>(rows), sketch.px(tallest_row) * sketch.view.camera.zoom);
    const double code_size = sketch.px(label_size + 0.5);
    const double most_ems = sketch.room.width() * 0.42 / code_size;
    double code_width = 0;
    for (const LineVisit& visit : shown)
        code_width = std::max(
            code_width,
            Text{shortened_code(sketch.plan, visit.line, most_ems, false), {}, code_size, {}, 0, Font::Code}.width());
    const double before = sketch.px(number_width + 16) + code_width;
    const int lanes = std::popcount(visits[0].lanes);
    const double column = std::min((sketch.room.width() - before - sketch.px(count_width)) / lanes, pitch);
    const Box used = sketch.take(before + column * lanes + sketch.px(count_width),
                                 sketch.px(heading_height) + pitch * static_cast<double>(rows));
    const double left = used.left + before;
    double top = used.top + sketch.px(heading_height);

    sketch.label("lane", {left, used.top + sketch.px(9)}, name_size, sketch.palette.text, 0, Font::Medium);
    sketch.label("line", {used.left, used.top + sketch.px(9)}, name_size, sketch.palette.text, 0, Font::Medium);
    std::vector<std::pair<std::string, Point>> ticks;
    ticks.reserve(lanes);
    for (int lane = 0; lane < lanes; ++lane)
        ticks.emplace_back(std::to_string(lane), Point{left + (lane + 0.5) * column, top - sketch.px(10)});
    sketch.ticks(ticks);

    std::map<cpu::LaneMask, u32> colors{{visits[0].lanes, 0}};
    for (const Row& visit : shown) {
        if (visit.turns > 0) {
            sketch.label(fmt::format("↻  the last {}, {} times in all",
                                     visit.repeated_rows == 1 ? "row" : counted(visit.repeated_rows, "row"),
                                     grouped(visit.turns)),
                         {left, std::exchange(top, top + pitch) + pitch / 2}, label_size, sketch.palette.dim);
            continue;
        }
        const u32 color = colors.try_emplace(visit.lanes, 1 + (colors.size() - 1) % (categories - 2)).first->second;
        const double middle = top + pitch / 2;
        sketch.label(std::to_string(line_within(visit.line)), {used.left + sketch.px(number_width - 8), middle},
                     label_size, sketch.palette.dim, 1);
        Drawing code;
        add_code(code, shortened_code(sketch.plan, visit.line, most_ems, false),
                 {used.left + sketch.px(number_width), middle}, code_size, sketch.palette);
        sketch.plate.marks.push_back({{.kind = Spot::Kind::Line, .line = visit.line, .version = visit.step},
                                      {used.left, top, left, top + pitch},
                                      std::move(code.items)});
        for (int lane = 0; lane < lanes; ++lane) {
            const Spot spot{.kind = Spot::Kind::Thread,
                            .thread = diagram.thread() - place.lane() + lane,
                            .line = visit.line,
                            .version = visit.step};
            sketch.tile(spot, {left + lane * column, top, left + (lane + 1) * column, top + pitch},
                        Code::of((visit.lanes >> lane & 1U) != 0 ? State::Solid : State::Hollow, false, color));
        }
        sketch.label(std::to_string(std::popcount(visit.lanes)), {used.right - sketch.px(8), middle}, label_size,
                     visit.lanes == visits[0].lanes ? sketch.palette.dim : sketch.palette.text, 1);
        top += pitch;
    }
    sketch.label("active", {used.right, used.top + sketch.px(9)}, label_size, sketch.palette.dim, 1);
    sketch.key({{Code::of(State::Solid, false, 0)}, "all lanes together"});
    if (colors.size() > 1) {
        sketch.key({{Code::of(State::Solid, false, 1), Code::of(State::Solid, false, 2)}, "lanes on one path"});
        sketch.key({{Code::of(State::Hollow, false, 0)}, "masked: they wait"});
    }
    sketch.plate.notes.push_back(
        fmt::format("Warp {} of {}, from top to bottom. A GPU may take the paths in another order.", place.warp(),
                    block_text(sketch.plan, place.launch, place.block)));
    if (rows < visits.size())
        sketch.plate.notes.push_back(fmt::format("Rows {} to {} of {}{}.", first + 1, first + rows,
                                                 grouped(visits.size()),
                                                 diagram.course->is_cut_short ? " and more" : ""));
}

} // namespace threadmap::render
