#include "draw/panes/captions.hpp"

#include "code/module/compiled.hpp"
#include "code/source/outline.hpp"
#include "draw/panes/faces.hpp"
#include "draw/panes/legend.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

constexpr double body_size = 14;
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

/// The one that the captions speak of: at a step of a program, the last to have run.
u32 named_launch(const Picture& picture) {
    return picture.subject.launch.value_or(picture.subject.step ? picture.plan().launches.size() - 1 : 0);
}

std::string launch_text(const Picture& picture) {
    const Plan& plan = picture.plan();
    std::string line = plan.launch_line(named_launch(picture));
    if (plan.launches.size() == 1 || picture.threads) return line;
    return fmt::format("{}, {} of {} launches", line, picture.subject.step ? "last" : "first", plan.launches.size());
}

class Page {
public:
    Page(Drawing& drawing, const View& view, double scale)
        : room(Box{0, 0, static_cast<double>(drawing.size.width), static_cast<double>(drawing.size.height)}.grown(
              -18 * scale)),
          drawing_(drawing), palette_(palette_of(view.theme)), scale_(scale) {}

    /// Lines from the top down, or from the bottom up.
    void add_paragraph(const std::string& words, double size, Color color, Font font, bool at_top) {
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

    void add_legend(const std::vector<Key>& keys) {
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
            for (Point at{room.left, take_row(24, false)}; const Key* const key : *row)
                at.x += add_key(drawing_, *key, at);
    }

    void add_source(const Picture& picture) {
        const Plan& plan = picture.plan();
        const int place =
            plan.launches.empty() ? 0 : plan.code->kernels[plan.launches[named_launch(picture)].kernel].line;
        const std::string& whole =
            place < lines_a_source ? picture.outcome.job.source.text : plan.source_of(place).text;
        if (trim(whole).empty()) return;
        const Outline outline(whole);
        std::string code = whole;
        const int line = line_within(place);
        for (const Declaration& kernel : outline.declarations)
            if (split(whole, '\n').size() > most_source_lines / 2 && outline.tokens[kernel.begin].line <= line &&
                line <= outline.tokens[kernel.end - 1].line)
                code = whole.substr(outline.tokens[kernel.begin].offset,
                                    outline.tokens[kernel.end - 1].end() - outline.tokens[kernel.begin].offset);
        code = replace_all(std::string(trim(code)), "\t", "    ");
        std::vector<std::string_view> lines = split(code, '\n');
        if (lines.size() > most_source_lines)
            lines = split(code = code.substr(0, lines[most_source_lines].data() - code.data()) + "...", '\n');
        const auto ems_of = [](std::string_view text) {
            return Text{std::string(text), {}, 1, {}, 0, Font::Code}.width();
        };
        const double widest = ems_of(std::ranges::max(lines, {}, ems_of));
        const auto rows = static_cast<double>(lines.size());
        const double size = std::min({13 * scale_, room.width() * 0.46 / widest, room.height() / (1.45 * rows)});
        room.right -= size * widest;
        const Point corner{room.right, room.centre().y - 1.45 * size * (rows - 1) / 2};
        room.right -= 24 * scale_;
        for (const Token& token : tokenize(code))
            for (int row = token.line - 1; const std::string_view piece : split(token.text, '\n')) {
                const std::size_t column = trim(piece).empty() ? 0 : trim(piece).data() - lines[row].data();
                const double indent = size * ems_of(lines[row].substr(0, column));
                drawing_.items.emplace_back(Text{std::string(trim(piece)), corner + Point{indent, 1.45 * size * row++},
                                                 size, color_of_code(palette_, token), 0, Font::Code});
            }
    }

    Box room;

private:
    double take_row(double height, bool at_top) {
        return at_top ? (room.top += height * scale_) - height * scale_ / 2
                      : (room.bottom -= height * scale_) + height * scale_ / 2;
    }

    /// Returns its width.
    double add_key(Drawing& drawing, const Key& key, Point at) const {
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
        if (!key.swatches.empty()) x += 5 * scale_;
        add_text(key.text, key.swatches.empty() && !key.ramp ? palette_.dim : palette_.text);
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

    Drawing& drawing_;
    const Palette& palette_;
    double scale_;
};

} // namespace

Box add_captions(Drawing& drawing, const Picture& picture, const View& view, const Lattice& lattice, double scale,
                 bool has_numbers) {
    const Palette& palette = palette_of(view.theme);
    const Plan& plan = picture.plan();
    Page page(drawing, view, scale);
    if (view.show_title) {
        if (!view.title.empty()) page.add_paragraph(view.title, 22, palette.text, Font::Medium, true);
        // A passing verdict counts the writes to global arrays, so it would mislead above any other picture.
        const Analysis& analysis = picture.outcome.analysis;
        if (analysis.has_errors() || picture.threads ||
            (!picture.subject.reads && picture.array().space == Space::Global))
            page.add_paragraph(analysis.verdict, 16, analysis.has_errors() ? palette.fault : palette.dim, Font::Regular,
                               true);
    }
    if (view.show_launch && !plan.launches.empty())
        page.add_paragraph(launch_text(picture), 13, palette.dim, Font::Code, false);
    std::vector<std::string> notes = picture.notes;
    notes.insert(notes.end(), lattice.notes.begin(), lattice.notes.end());
    if (!notes.empty()) page.add_paragraph(join(notes, " "), 13, palette.dim, Font::Regular, false);
    if (view.show_legend && (plan.threads() > 0 || picture.subject.contents))
        page.add_legend(legend_of(picture, view, has_numbers));
    if (view.show_source) page.add_source(picture);
    return page.room;
}

} // namespace threadmap::render
