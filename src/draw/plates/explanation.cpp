#include "draw/plates/explanation.hpp"

#include "draw/panes/page.hpp"

namespace threadmap::render {
namespace {

constexpr double caption_size = 15;

std::vector<Key> keys_of(const Plate& plate, const Light& light) {
    if (!light.is_on || plate.diagram->panes.empty()) {
        std::vector<Key> keys = plate.keys;
        std::ranges::stable_partition(keys,
                                      [](const Key& key) { return !key.swatches.empty() || key.ramp || key.patch; });
        return keys;
    }
    std::set<Glow> glows;
    for (const auto& [cell, glow] : light.cells)
        if (std::ranges::any_of(plate.diagram->panes,
                                [&](const CellPane& pane) { return pane.picture->subject.array == cell.array; }))
            glows.insert(glow);
    const bool is_traced = light.trace.has_value();
    std::vector<Key> keys;
    for (const auto& [glow, name] :
         std::initializer_list<std::pair<Glow, std::string>>{{Glow::Read, is_traced ? "source" : "read"},
                                                             {Glow::Passed, "passed through"},
                                                             {Glow::Written, is_traced ? "result" : "written"},
                                                             {Glow::Fed, "computed from it"},
                                                             {Glow::ReadNearby, "read by " + light.nearby},
                                                             {Glow::WrittenNearby, "written by " + light.nearby},
                                                             {Glow::Awaited, "written later"}})
        if (glows.contains(glow)) keys.push_back({.text = name, .patch = color_of(glow, plate.theme)});
    return keys;
}

/// Returns the height that it took. A caption that would rise above `room` is made smaller instead.
double explain(Drawing& drawing, const Plate& plate, const Box& room, const std::vector<Key>& keys,
               const std::string& caption) {
    Page page(drawing, {.theme = plate.theme}, plate.scale);
    page.room = room;
    page.add_legend(keys);
    const double rows = std::floor(page.room.height() / (1.5 * caption_size * plate.scale) + 0.01);
    const double width = Text{caption, {}, caption_size * plate.scale}.width();
    if (rows >= 1 && !caption.empty())
        page.add_paragraph(caption,
                           caption_size * std::min(1.0, (rows - 0.1 * (rows - 1)) * room.width() * 0.98 / width),
                           palette_of(plate.theme).text, Font::Regular, false);
    return room.bottom - page.room.bottom;
}

} // namespace

double explanation_height(const Plate& plate, double width, bool is_live) {
    Drawing unused;
    const Light& light = plate.diagram->light;
    const Box room{0, 0, width, 1e4};
    const std::vector<Key> keys = keys_of(plate, light);
    return std::max(explain(unused, plate, room, keys, light.caption),
                    is_live ? explain(unused, plate, room, keys.empty() ? std::vector<Key>(1) : keys, "?") : 0);
}

void add_explanation(Drawing& drawing, const Plate& plate, const Light& light) {
    if (!plate.footer.empty()) explain(drawing, plate, plate.footer, keys_of(plate, light), light.caption);
}

} // namespace threadmap::render
