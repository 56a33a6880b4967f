#include "draw/plates/sketch.hpp"

#include "draw/panes/faces.hpp"
#include "draw/panes/labels.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

ColorBy color_for_threads(const Diagram& diagram) {
    const ColorBy by = color_in_force(diagram.plan(), {}, diagram.view);
    return by <= ColorBy::Launch || by == ColorBy::Device ? by : ColorBy::Block;
}

} // namespace

Strip::Strip(const std::set<s64>& members, double gap) {
    for (const s64 member : members) {
        if (!starts.empty() && !starts.contains(member - 1)) gaps.push_back((length += gap) - gap / 2);
        starts[member] = length++;
    }
}

Sketch::Sketch(Plate& on, const View& whole_view, const Box& within)
    : plate(on), diagram(*on.diagram), plan(diagram.plan()), view(whole_view), palette(palette_of(view.theme)),
      room(within), color_by(color_for_threads(diagram)), colors(plan, color_by) {}

Box Sketch::take(double width, double height) {
    const Point corner = room.centre() - Point{width, height} * 0.5;
    return plate.used = {std::round(corner.x), std::round(corner.y), std::round(corner.x) + width,
                         std::round(corner.y) + height};
}

Box Sketch::label(std::string text, Point at, double size, Color color, double anchor, Font font, double most_width) {
    Text words{std::move(text), at, px(size), color, anchor, font};
    words.size =
        std::min(words.size, std::max(words.size * most_width / std::max(words.width(), 1.0), px(least_text_size + 2)));
    // A name that still does not fit keeps its end, which tells it from others.
    for (std::string rest = words.text; words.width() > most_width + 0.5 && !words.text.empty();) {
        do rest.erase(0, 1);
        while (!rest.empty() && (rest.front() & 0xC0) == 0x80);
        words.text = rest.empty() ? "" : "…" + rest;
    }
    plate.labels.items.emplace_back(words);
    return words.box();
}

void Sketch::ticks(const std::vector<std::pair<std::string, Point>>& labels) {
    if (!view.show_axes) return;
    double widest = 0;
    double closest = INFINITY;
    for (std::size_t i = 0; i < labels.size(); ++i) {
        widest = std::max(widest, Text{labels[i].first, {}, px(label_size)}.width());
        if (i > 0) closest = std::min(closest, labels[i].second.x - labels[i - 1].second.x);
    }
    std::size_t step = 1;
    while (step < labels.size() && static_cast<double>(step) * closest < widest + px(7)) step *= 2;
    for (std::size_t i = 0; i < labels.size(); i += step)
        label(labels[i].first, labels[i].second, label_size, palette.dim, 0.5);
}

double Sketch::number_size(const std::vector<std::string>& numbers, Point cell) const {
    if (view.labels == CellLabel::None || numbers.empty()) return 0;
    const std::string& longest = *std::ranges::max_element(numbers, {}, &std::string::size);
    const double size = std::min({cell.y * 0.62, px(19), cell.x * 0.78 / std::max(Text{longest, {}, 1}.width(), 0.5)});
    return size < px(least_text_size) ? 0 : size;
}

Mark& Sketch::tile(const Spot& spot, const Box& box, Code code, const std::string& number, double size,
                   float paleness) {
    Drawing drawing;
    add_face(drawing, {box.left, box.top}, {box.width(), 0}, {0, box.height()}, code, {palette, plate.scale});
    Color& face = std::get<Shape>(drawing.items.front()).fill;
    if (code.state() == State::Solid) face = face.mixed(palette.background, paleness);
    const Color fill = face;
    if (size > 0 && !number.empty()) {
        const bool is_ghost = code.state() == State::Ghost;

        const bool is_bare = code.is_hollow() || code.state() == State::Padding;
        const Text text{number, box.centre(), size, is_bare ? palette.dim : ink_on(fill), 0.5};
        if (is_ghost || code.state() == State::Several) drawing.add_box(text.box().grown(size * 0.06), fill);
        drawing.items.emplace_back(text);
    }
    return plate.marks.emplace_back(spot, box, std::move(drawing.items));
}

void Sketch::link(const Spot& from, const Spot& to, Point start, Point end, Color color, double unit) {
    Link& added = plate.links.emplace_back(from, to, start, end);
    const double width = std::clamp(unit / 14, px(0.5), px(2));
    if (unit < px(12))
        added.items.emplace_back(Shape{{start, end}, {}, color, width});
    else
        add_arrow(added.items, start, end, color, width);
}

Color Sketch::ink_of(u32 color) const {
    if (view.theme == Theme::Print) return palette.dim;
    const Color own = palette.cells[color];
    return view.theme == Theme::Light ? own.shaded(own.brightness() > 0.7F ? 0.72F : 0.86F) : own;
}

void Sketch::add_gaps(const Strip& strip, double left, double middle, double unit) {
    for (const double gap : strip.gaps)
        if (unit >= px(10))
            label("…", {left + gap * unit, middle - px(3)}, label_size, palette.dim, 0.5, Font::Regular, unit * 0.7);
}

void Sketch::say(const std::string& words) {
    label(words, take(room.width(), px(60)).centre(), name_size, palette.dim, 0.5, Font::Regular, room.width());
}

void Sketch::key(Key entry) {
    if (!std::ranges::contains(plate.keys, entry.text, &Key::text)) plate.keys.push_back(std::move(entry));
}

void Sketch::thread_color_keys() {
    Picture picture = *diagram.main;
    picture.subject.launch = diagram.focus.launch;
    picture.subject.contents = false;
    Coloring coloring(*diagram.main, diagram.view);
    coloring.by = color_by;
    for (Key& entry : color_keys(picture, coloring)) key(std::move(entry));
}

void add_arrow(std::vector<Item>& items, Point start, Point end, Color color, double width) {
    const double length = (end - start).length();
    if (length < 1) return;
    const Point along = (end - start) * (1 / length);
    const double head = std::min(width * 4.2, length / 2);
    const Point neck = end - along * head;
    const Point across = Point{-along.y, along.x} * (head * 0.42);
    items.emplace_back(Shape{{start, neck}, {}, color, width});
    items.emplace_back(Shape{{end, neck + across, neck - across}, color, {}});
}

std::string shortened_code(const Plan& plan, int line, double ems, bool trims_indent) {
    const std::string whole =
        valid_utf8(replace_all(std::string(line_text(plan.source_of(line).text, line_within(line))), "\t", "  "));
    const std::size_t indent = trims_indent ? std::min(whole.find_first_not_of(' '), whole.size()) : 0;
    std::string shown;
    for (const Token& token : tokenize(whole)) {
        if (token.kind == Token::Kind::Comment) continue;
        const std::string longer = whole.substr(indent, token.end() - indent);
        if (Text{longer + " …", {}, 1, {}, 0, Font::Code}.width() > ems) return shown + " …";
        shown = longer;
    }
    return shown;
}

std::string index_label(Dim3 index, Dim3 extent) {
    if (extent.z > 1) return fmt::format("{},{},{}", index.x, index.y, index.z);
    return extent.y > 1 ? fmt::format("{},{}", index.x, index.y) : std::to_string(index.x);
}

} // namespace threadmap::render
