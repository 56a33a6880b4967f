#include "draw/panes/page.hpp"

#include "code/module/compiled.hpp"
#include "code/source/outline.hpp"
#include "draw/panes/faces.hpp"

namespace threadmap::render {
namespace {

constexpr double body_size = 14;
constexpr double line_pitch = 1.45;
constexpr std::size_t most_source_lines = 40;

/// A line may end before a space or, as Chinese has none, before an ideograph.
std::vector<std::string> unbreakable_pieces(const std::string& words) {
    const auto starts_ideograph = [](u8 byte) { return byte >= 0xE4 && byte <= 0xE9; };
    std::vector<std::string> pieces;
    for (const char byte : words) {
        if (pieces.empty() || byte == ' ' || starts_ideograph(byte)) pieces.emplace_back();
        pieces.back() += byte;
    }
    return pieces;
}

double ems_of(std::string_view code) {
    return Text{std::string(code), {}, 1, {}, 0, Font::Code}.width();
}

/// A short source whole, or else the declaration around `line`; and the number of its first line.
std::pair<std::string, int> excerpt_around(const std::string& whole, int line) {
    const Outline outline(whole);
    std::string_view code = trim(whole);
    for (const Declaration& kernel : outline.declarations)
        if (split(whole, '\n').size() > most_source_lines / 2 && outline.tokens[kernel.begin].line <= line &&
            line <= outline.tokens[kernel.end - 1].line)
            code = std::string_view(whole).substr(outline.tokens[kernel.begin].offset,
                                                  outline.tokens[kernel.end - 1].end() -
                                                      outline.tokens[kernel.begin].offset);
    const std::vector<std::string_view> lines = split(code, '\n');
    const std::string shown = lines.size() > most_source_lines
                                  ? std::string(code.substr(0, lines[most_source_lines].data() - code.data())) + "..."
                                  : std::string(code);
    return {replace_all(shown, "\t", "    "), line_at(whole, code.data() - whole.data())};
}

} // namespace

void add_code(Drawing& drawing, const std::string& code, Point at, double size, const Palette& palette) {
    const std::vector<std::string_view> lines = split(code, '\n');
    for (const Token& token : tokenize(code))
        for (int row = token.line - 1; const std::string_view piece : split(token.text, '\n')) {
            const std::size_t column = trim(piece).empty() ? 0 : trim(piece).data() - lines[row].data();
            const double indent = size * ems_of(lines[row].substr(0, column));
            drawing.items.emplace_back(Text{std::string(trim(piece)), at + Point{indent, line_pitch * size * row++},
                                            size, color_of_code(palette, token), 0, Font::Code});
        }
}

Page::Page(Drawing& drawing, const View& view, double scale)
    : room(Box{0, 0, static_cast<double>(drawing.size.width), static_cast<double>(drawing.size.height)}.grown(-18 *
                                                                                                              scale)),
      drawing_(drawing), palette_(palette_of(view.theme)), scale_(scale) {}

void Page::add_paragraph(const std::string& words, double size, Color color, Font font, bool at_top) {
    std::vector<Text> lines;
    for (const std::string& piece : unbreakable_pieces(words)) {
        Text longer = lines.empty() ? Text{"", {}, size * scale_, color, 0, font} : lines.back();
        longer.text += piece;
        if (!lines.empty() && longer.width() <= room.width())
            lines.back() = longer;
        else
            lines.emplace_back(longer).text = trim(piece);
    }
    if (!at_top) std::ranges::reverse(lines);
    for (Text& line : lines) {
        line.size *= std::min(1.0, room.width() / std::max(line.width(), 1.0));
        line.at = {room.left, take_row(size * 1.5, at_top)};
        drawing_.items.emplace_back(line);
    }
}

void Page::add_legend(const std::vector<Key>& keys) {
    std::vector<std::vector<const Key*>> rows;
    double used = INFINITY;
    for (const Key& key : keys) {
        Drawing unused;
        const double width = add_key(unused, key, {});
        if (used + width - 18 * scale_ > room.width()) used = (rows.emplace_back(), 0);
        rows.back().push_back(&key);
        used += width;
    }
    for (auto row = rows.rbegin(); row != rows.rend(); ++row)
        for (Point at{room.left, take_row(24, false)}; const Key* const key : *row) at.x += add_key(drawing_, *key, at);
}

std::map<int, Box> Page::add_source(const Outcome& outcome, u32 launch, const std::string& footnote) {
    const Plan& plan = *outcome.plan;
    const int place = plan.launches.empty() ? 0 : plan.code->kernels[plan.launches[launch].kernel].line;
    const std::string& whole = place < lines_a_source ? outcome.job.source.text : plan.source_of(place).text;
    if (trim(whole).empty()) return {};
    const auto [code, first_line] = excerpt_around(whole, line_within(place));
    const std::string text = footnote.empty() ? code : code + "\n\n" + footnote;
    const std::vector<std::string_view> lines = split(text, '\n');
    const double widest = ems_of(std::ranges::max(lines, {}, ems_of));
    const auto rows = static_cast<double>(lines.size());
    const double size = std::min({13 * scale_, room.width() * 0.46 / widest, room.height() / (line_pitch * rows)});
    room.right -= size * widest;
    const Point corner{room.right, room.centre().y - line_pitch * size * (rows - 1) / 2};
    room.right -= 24 * scale_;
    add_code(drawing_, text, corner, size, palette_);
    std::map<int, Box> places;
    for (int row = 0; row <= std::ranges::count(code, '\n'); ++row)
        places[place - line_within(place) + first_line + row] = Box::around(
            corner + Point{size * widest / 2, line_pitch * size * row}, {size * (widest + 1), line_pitch * size});
    return places;
}

double Page::take_row(double height, bool at_top) {
    return at_top ? (room.top += height * scale_) - height * scale_ / 2
                  : (room.bottom -= height * scale_) + height * scale_ / 2;
}

double Page::add_key(Drawing& drawing, const Key& key, Point at) const {
    const double side = std::round(16 * scale_);
    double x = at.x;
    const auto add_text = [&](const std::string& words, Color color) {
        const Text text{words, {x, at.y}, body_size * scale_, color};
        drawing.items.emplace_back(text);
        x += text.width() + 6 * scale_;
    };
    for (const Code code : key.swatches)
        add_face(drawing, {std::exchange(x, x + side), at.y - side / 2}, {side, 0}, {0, side}, code,
                 {palette_, scale_ * 0.8});
    if (key.patch)
        drawing.add_box(Box::around({std::exchange(x, x + side) + side / 2, at.y}, {side - 2, side - 2}), *key.patch);
    const bool has_swatches = key.patch || !key.swatches.empty();
    if (has_swatches) x += 5 * scale_;
    add_text(key.text, !has_swatches && !key.ramp ? palette_.dim : palette_.text);
    if (key.ramp) {
        constexpr int steps = 32;
        x += 4 * scale_;
        add_text(key.ramp->first, palette_.dim);
        for (int i = 0; i < steps; ++i)
            drawing.add_box({x + i * 3 * scale_, at.y - side * 0.35, x + steps * 3 * scale_, at.y + side * 0.35},
                            palette_.cells[on_ramp(i / (steps - 1.0))]);
        x += (steps * 3 + 6) * scale_;
        add_text(key.ramp->second, palette_.dim);
    }
    return x - at.x + 12 * scale_;
}

} // namespace threadmap::render
