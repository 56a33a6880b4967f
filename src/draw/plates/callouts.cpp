#include "draw/plates/callouts.hpp"

namespace threadmap::render {
namespace {

constexpr double row_height = 30;
constexpr double text_size = 15;

struct Placed {
    const Callout* callout = nullptr;
    Box target;
    Text text;
    int row = 0;
};

/// Those of one side, from the left. Each starts a new row if it would not fit in the last.
std::vector<Placed> place_side(const Plate& plate, const std::vector<bool>& is_above, bool above) {
    std::vector<Placed> side;
    for (std::size_t i = 0; const Callout& callout : plate.diagram->callouts)
        if (const std::optional<Box> target = plate.place_of(callout.spot); is_above[i++] == above && target) {
            const Palette& palette = palette_of(plate.theme);
            Text text{callout.text, {}, text_size * plate.scale, callout.is_fault ? palette.fault : palette.text, 0.5,
                      Font::Medium};
            text.size *= std::min(1.0, plate.fitted.width() / std::max(text.width(), 1.0));
            side.push_back({&callout, *target, text});
        }
    std::ranges::stable_sort(side, {}, [](const Placed& placed) { return placed.target.centre().x; });
    const double space = 24 * plate.scale;
    double free_from = plate.fitted.left;
    int row = 0;
    for (std::size_t i = 0; i < side.size(); ++i) {
        const double half = side[i].text.width() / 2;
        if (free_from + 2 * half > plate.fitted.right + 1)
            std::tie(row, free_from) = std::pair(row + 1, plate.fitted.left);
        const bool shares_target = i + 1 < side.size() && side[i + 1].callout->spot == side[i].callout->spot;
        const double wanted = side[i].target.centre().x - (shares_target ? half + space / 2 : 0);
        side[i].text.at.x = std::max(std::min(wanted, plate.fitted.right - half), free_from + half);
        side[i].row = row;
        free_from = side[i].text.at.x + half + space;
    }
    return side;
}

} // namespace

CalloutRoom room_for_callouts(const Plate& trial) {
    CalloutRoom room;
    for (const Callout& callout : trial.diagram->callouts)
        room.is_above.push_back(trial.place_of(callout.spot).value_or(Box{}).centre().y < trial.used.centre().y);
    for (const bool above : {true, false})
        if (const std::vector<Placed> side = place_side(trial, room.is_above, above); !side.empty())
            (above ? room.above : room.below) = ((side.back().row + 1) * row_height + 8) * trial.scale;
    return room;
}

void add_callouts(Sketch& sketch, const CalloutRoom& room) {
    Plate& plate = sketch.plate;
    for (const Callout& callout : sketch.diagram.callouts)
        if (!callout.is_fault && !plate.place_of(callout.spot)) plate.lost_notes.push_back(callout.text);
    for (const bool above : {true, false})
        for (Placed& placed : place_side(plate, room.is_above, above)) {
            const double out = sketch.px((placed.row + 0.5) * row_height + 10);
            placed.text.at.y = above ? plate.used.top - out : plate.used.bottom + out;
            const Point start{placed.text.at.x, placed.text.at.y + sketch.px(above ? 11 : -11)};
            const Point end{placed.target.centre().x, above ? placed.target.top : placed.target.bottom};
            std::vector<Item>& items = plate.callouts.items;
            items.emplace_back(Shape{{start, end}, {}, sketch.palette.background.with_alpha(0.8F), sketch.px(4)});
            add_arrow(items, start, end, placed.text.color, sketch.px(1.6));
            plate.callouts.add_box(placed.target, {}, placed.text.color, sketch.px(2));
            items.emplace_back(placed.text);
        }
    plate.used.top -= room.above;
    plate.used.bottom += room.below;
}

} // namespace threadmap::render
