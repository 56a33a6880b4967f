#include "render/captions.hpp"

#include "compile/compiler.hpp"
#include "render/faces.hpp"
#include "source/outline.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

constexpr double body_size = 14;
constexpr std::size_t most_source_lines = 40;

struct Key {
    std::vector<Code> swatches;
    std::string text;
    std::optional<std::pair<std::string, std::string>> ramp; ///< its ends
};

Code solid(u32 color) {
    return Code::of(State::Solid, false, color);
}

void add_categories(std::vector<Key>& keys, u64 count, const std::string& many,
                    const std::function<std::string(u64)>& name) {
    for (u64 i = 0; count <= categories && i < count; ++i) keys.push_back({{solid(i)}, name(i)});
    if (count <= categories) return;
    keys.push_back({{}, many});
    for (u32 i = 0; i < categories; ++i) keys.back().swatches.push_back(solid(i));
}

std::vector<Key> color_keys(const Picture& picture, const Coloring& coloring) {
    const Plan& plan = picture.plan();
    const Launch& launch = plan.launches[picture.subject.launch.value_or(0)];
    const auto ramp = [](std::string text, auto low, auto high) {
        return std::vector<Key>{{{}, std::move(text), std::pair(fmt::format("{}", low), fmt::format("{}", high))}};
    };
    const std::string accesses = picture.subject.reads ? "read" : "write";
    std::vector<Key> keys;
    switch (coloring.by) {
    case ColorBy::Block:
        add_categories(keys,
                       std::ranges::max(plan.launches, {}, [](const Launch& l) { return l.grid.volume(); }).grid ==
                               launch.grid
                           ? launch.grid.volume()
                           : categories + 1,
                       "blocks: neighbours differ", [&](u64 i) {
                           const std::string text = block_text(plan, picture.subject.launch.value_or(0), i);
                           return text.substr(0, text.find(" in "));
                       });
        return keys;
    case ColorBy::Warp:
        add_categories(keys, ceil_div<u64>(launch.block.volume(), warp_size), "warps of a block, in turn",
                       [](u64 i) { return fmt::format("warp {}", i); });
        return keys;
    case ColorBy::Launch:
        add_categories(keys, plan.launches.size(), "launches, in turn",
                       [](u64 i) { return fmt::format("launch {}", i); });
        return keys;
    case ColorBy::Thread: return ramp("thread in its block", 0, launch.block.volume() - 1);
    case ColorBy::Lane: return ramp("lane", 0, warp_size - 1);
    case ColorBy::Count:
        return coloring.most_count <= 1 ? std::vector<Key>{{{solid(ramp_start)}, "1 " + accesses}}
                                        : ramp(accesses + "s", 1, grouped(coloring.most_count));
    case ColorBy::Value:
        return ramp("value", fmt::format("{:.6g}", picture.least_value), fmt::format("{:.6g}", picture.most_value));
    case ColorBy::Origin: break;
    }
    if (!picture.origins || !picture.origins->main_source) return {{{solid(neutral)}, "computed"}};
    const Array& source = plan.arrays[*picture.origins->main_source];
    return ramp("copied from this offset of " + source.name, 0, source.cells() - 1);
}

std::vector<Key> state_keys(const Picture& picture, const Coloring& coloring) {
    std::vector<Key> keys;
    const auto add = [&](State state, u64 count, const std::string& text) {
        if (count > 0)
            keys.push_back({{Code::of(state, false, neutral)}, fmt::format("{} ({})", text, grouped(count))});
    };
    if (picture.threads) {
        add(State::Hollow, picture.threads->idle, "idle");
        add(State::Ghost, picture.threads->stray, "out of bounds");
        add(State::Padding,
            (picture.threads->coverage.of - picture.threads->coverage.blocks) * picture.threads->block_size,
            "not looked at");
        return keys;
    }
    const Array& array = picture.array();
    const Totals& totals = picture.shown->totals;
    const u64 padding = array.used_row_length == 0
                            ? 0
                            : array.cells() - array.cells() / array.axes.back().extent * array.used_row_length;
    const u64 untouched = array.cells() - std::min(array.cells(), totals.touched + padding);
    add(coloring.has_gap ? State::Gap : State::Hollow, untouched,
        fmt::format("{} {}", picture.playback ? "not yet" : (coloring.has_gap ? "never" : "not"),
                    picture.subject.reads ? "read" : "written"));
    add(State::Padding, padding, "padding");
    if (coloring.marks_several) add(State::Several, totals.several_threads, "several writers");
    add(State::Ghost, totals.strays, "out of bounds");
    for (const Finding& finding : picture.outcome.analysis.findings)
        if (finding.kind == FindingKind::WrongValue && finding.array == picture.subject.array &&
            !picture.subject.reads && !picture.playback)
            add(State::Wrong, finding.count, "wrong value");
    if (picture.marked && !picture.marked->empty())
        keys.push_back({{Code::of(State::Wrong, false, neutral)}, "differs"});
    return keys;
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
        for (const std::string_view word : split(words, ' ')) {
            Text longer = lines.empty() ? Text{"", {}, size * scale_, color, 0, font} : lines.back();
            longer.text += (lines.empty() ? "" : " ") + std::string(word);
            if (!lines.empty() && longer.width() <= room.width())
                lines.back() = longer;
            else
                lines.emplace_back(longer).text = word;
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
        const std::string& whole = picture.outcome.job.source.text;
        const Outline outline(whole);
        std::string code = whole;
        const int line = picture.plan().code->kernels[picture.plan().launches.front().kernel].line;
        for (const Declaration& kernel : outline.declarations)
            if (split(whole, '\n').size() > most_source_lines / 2 && outline.tokens[kernel.begin].line <= line &&
                line <= outline.tokens[kernel.end - 1].line)
                code = whole.substr(outline.tokens[kernel.begin].offset,
                                    outline.tokens[kernel.end - 1].end() - outline.tokens[kernel.begin].offset);
        code = replace_all(std::string(trim(code)), "\t", "    ");
        std::vector<std::string_view> lines = split(code, '\n');
        if (lines.size() > most_source_lines)
            lines = split(code = code.substr(0, lines[most_source_lines].data() - code.data()) + "...", '\n');
        const auto columns = static_cast<double>(std::ranges::max(lines, {}, &std::string_view::size).size());
        const auto rows = static_cast<double>(lines.size());
        const double size =
            std::min({13 * scale_, room.width() * 0.46 / (0.6 * columns), room.height() / (1.45 * rows)});
        room.right -= 0.6 * size * columns;
        const Point corner{room.right, room.centre().y - 1.45 * size * (rows - 1) / 2};
        room.right -= 24 * scale_;
        for (const Token& token : tokenize(code))
            for (int row = token.line - 1; const std::string_view piece : split(token.text, '\n')) {
                const auto column =
                    static_cast<double>(trim(piece).empty() ? 0 : trim(piece).data() - lines[row].data());
                drawing_.items.emplace_back(Text{std::string(trim(piece)),
                                                 corner + Point{0.6 * size * column, 1.45 * size * row++}, size,
                                                 color_of_code(palette_, token), 0, Font::Code});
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

std::string numbers_text(const Picture& picture, const View& view) {
    switch (label_kind(picture, view)) {
    case CellLabel::Block: return "the block";
    case CellLabel::Offset: return view.labels == CellLabel::Auto ? "the source's offset" : "the offset";
    case CellLabel::Count: return picture.subject.reads ? "how many reads" : "how many writes";
    case CellLabel::Value: return "the value";
    default:
        return picture.whole && picture.whole->totals.several_threads > 0 ? "the thread, or × how many"
                                                                          : "the thread in its block";
    }
}

} // namespace

CellLabel label_kind(const Picture& picture, const View& view) {
    if (picture.threads)
        return view.labels == CellLabel::None || view.labels == CellLabel::Block ? view.labels : CellLabel::Thread;
    if (view.labels != CellLabel::Auto) return view.labels;
    return view.color == ColorBy::Count
               ? CellLabel::Count
               : (view.color == ColorBy::Value
                      ? CellLabel::Value
                      : (view.color == ColorBy::Origin ? CellLabel::Offset : CellLabel::Thread));
}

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
    if (view.show_launch)
        page.add_paragraph(plan.launch_line(picture.subject.launch.value_or(0)) +
                               (plan.launches.size() > 1 && !picture.threads
                                    ? fmt::format(", first of {} launches", plan.launches.size())
                                    : ""),
                           13, palette.dim, Font::Code, false);
    std::vector<std::string> notes = picture.notes;
    notes.insert(notes.end(), lattice.notes.begin(), lattice.notes.end());
    if (!notes.empty()) page.add_paragraph(join(notes, " "), 13, palette.dim, Font::Regular, false);
    if (view.show_legend && plan.threads() > 0) {
        const Coloring coloring(picture, view);
        std::vector<Key> keys = view.only_faults && !picture.threads && picture.shown->totals.several_threads == 0
                                    ? std::vector<Key>{}
                                    : color_keys(picture, coloring);
        keys.insert(keys.begin(),
                    {{},
                     picture.threads ? "Threads:"
                                     : fmt::format("{} {}:", picture.subject.reads ? "Reads of" : "Writes to",
                                                   picture.array().name)});
        std::ranges::move(state_keys(picture, coloring), std::back_inserter(keys));
        if (has_numbers) keys.push_back({{}, "numbers: " + numbers_text(picture, view)});
        page.add_legend(keys);
    }
    if (view.show_source) page.add_source(picture);
    return page.room;
}

} // namespace threadmap::render
