// A sheet's bands one under another, each as large as the room lets it be.
#include "draw/panes/page.hpp"
#include "draw/plates/sketch.hpp"

namespace threadmap::render {
namespace {

constexpr double heading_height = 34;
constexpr double name_height = 24;
constexpr double tick_height = 20;
constexpr double space_between = 18;

std::string row_name(const Table& table, s64 row) {
    return table.row_names.contains(row) ? table.row_names.at(row) : std::to_string(row * table.row_step);
}

class SheetLayout {
public:
    explicit SheetLayout(Sketch& sketch) : sketch_(sketch), sheet_(*sketch.diagram.sheet) {}

    void lay_out() {
        const double heading = sheet_.heading.empty() ? 0 : sketch_.px(heading_height);
        const double above = sketch_.px(name_height + tick_height), between = sketch_.px(space_between);
        const auto count = static_cast<double>(sheet_.bands.size());
        const double fixed = heading + count * above + (count - 1) * between;
        double left = std::max(sketch_.room.height() - fixed, count), weights = 0, height = fixed;
        for (const Band& band : sheet_.bands) weights += band.weight;
        std::vector<double> units;
        for (const Band& band : sheet_.bands) {
            const double share = left * band.weight / std::exchange(weights, weights - band.weight);
            const double across = (sketch_.room.width() - width_of(band, 0)) / (width_of(band, 1) - width_of(band, 0));
            units.push_back(std::max(std::min({share / rows_of(band), across, sketch_.largest_unit()}), 0.1));
            left -= units.back() * rows_of(band);
            height += units.back() * rows_of(band);
        }
        const Box used = sketch_.take(sketch_.room.width(), height);
        if (heading > 0) add_heading(used);
        double top = used.top + heading;
        for (std::size_t i = 0; const Band& band : sheet_.bands) {
            const double unit = units[i++];
            for (double x = used.centre().x - width_of(band, unit) / 2; const Table& table : band.tables) {
                draw(table, {x + margin_of(table), top + above}, unit);
                x += margin_of(table) + Strip(table.columns).length * unit + between;
            }
            top += above + rows_of(band) * unit + between;
        }
    }

private:
    static double rows_of(const Band& band) {
        double most = 1;
        for (const Table& table : band.tables) most = std::max(most, Strip(table.rows).length);
        return most;
    }

    double margin_of(const Table& table) const {
        double widest = 0;
        for (const s64 row : table.rows)
            widest = std::max(widest, Text{row_name(table, row), {}, sketch_.px(label_size)}.width());
        return widest + sketch_.px(7);
    }

    double width_of(const Band& band, double unit) const {
        double width = -sketch_.px(space_between);
        for (const Table& table : band.tables)
            width += margin_of(table) + Strip(table.columns).length * unit + sketch_.px(space_between);
        return width;
    }

    void add_heading(const Box& used) {
        const Box words = sketch_.label(sheet_.heading, {used.left, used.top + sketch_.px(11)}, name_size,
                                        sketch_.palette.text, 0, Font::Medium, used.width());
        if (sheet_.line == 0) return;
        const double left = words.right + sketch_.px(20), size = sketch_.px(label_size);
        add_code(sketch_.plate.labels, shortened_code(sketch_.plan, sheet_.line, (used.right - left) / size, true),
                 {left, words.centre().y}, size, sketch_.palette);
    }

    void add_names(const Table& table, const Strip& rows, const Strip& columns, Point corner, double unit) {
        const double middle = corner.y - sketch_.px(tick_height + name_height / 2);
        const double width = columns.length * unit + sketch_.px(space_between);
        const Box name =
            sketch_.label(table.name, {corner.x, middle}, name_size, sketch_.palette.text, 0, Font::Medium, width);
        if (const double left = name.right + sketch_.px(8);
            left + Text{table.remark, {}, sketch_.px(label_size)}.width() <= corner.x + width)
            sketch_.label(table.remark, {left, middle + sketch_.px(1)}, label_size, sketch_.palette.dim);
        std::vector<std::pair<std::string, Point>> ticks;
        for (const auto& [column, start] : columns.starts) {
            const Point at{corner.x + (start + 0.5) * unit, corner.y - sketch_.px(10)};
            if (table.column_names.contains(column))
                sketch_.label(table.column_names.at(column), at, std::min(label_size, unit * 0.38 / sketch_.px(1)),
                              sketch_.palette.dim, 0.5);
            else
                ticks.emplace_back(std::to_string(column), at);
        }
        sketch_.ticks(ticks);
        const auto step = std::bit_ceil(static_cast<u64>(std::ceil(sketch_.px(15) / unit)));
        for (u64 i = 0; const auto& [row, start] : rows.starts)
            if (i++ % step == 0 && sketch_.view.show_axes)
                sketch_.label(row_name(table, row), {corner.x - sketch_.px(6), corner.y + (start + 0.5) * unit},
                              label_size, sketch_.palette.dim, 1);
    }

    void add_line(Point from, Point to, Color color) {
        for (const auto& [ink, width] : {std::pair(sketch_.palette.background, 3.6), std::pair(color, 1.8)})
            sketch_.plate.labels.items.emplace_back(Shape{{from, to}, {}, ink, sketch_.px(width)});
    }

    void draw(const Table& table, Point corner, double unit) {
        const Strip rows(table.rows), columns(table.columns);
        add_names(table, rows, columns, corner, unit);
        const auto box_at = [&](s64 row, s64 column) {
            const Point at = corner + Point{columns.starts.at(column), rows.starts.at(row)} * unit;
            return Box{at.x, at.y, at.x + unit, at.y + unit};
        };
        for (const s64 row : table.rows)
            sketch_.plate.cells.add_box(Box{corner.x, box_at(row, *table.columns.begin()).top,
                                            corner.x + columns.length * unit,
                                            box_at(row, *table.columns.begin()).bottom}
                                            .grown(-unit / 24),
                                        sketch_.palette.line.with_alpha(0.14F));
        std::vector<std::string> labels;
        std::set<std::pair<s64, s64>> outlined;
        for (const Square& square : table.squares) {
            labels.push_back(square.label);
            if (square.is_outlined) outlined.emplace(square.row, square.column);
        }
        const bool has_two_rows = !table.squares.front().small_label.empty() && unit >= sketch_.px(18.5);
        const double size = sketch_.number_size(
            labels, {unit * 1.15, unit * (has_two_rows ? 0.8 : (unit < sketch_.px(14) ? 1.25 : 1.05))});
        for (const Square& square : table.squares) {
            const Box box = box_at(square.row, square.column);
            Mark& mark = sketch_.tile({.kind = Spot::Kind::Square, .version = square.item}, box, square.code,
                                      square.label, size);
            if (!has_two_rows || size == 0) continue;
            Text& label = std::get<Text>(mark.items.back());
            label.at.y -= unit * 0.18;
            mark.items.emplace_back(Text{square.small_label, box.centre() + Point{0, unit * 0.27}, size * 0.82,
                                         label.color.with_alpha(0.75F), 0.5});
        }
        for (const auto& [row, column] : outlined) {
            const Box box = box_at(row, column);
            const auto edge = [&](s64 down, s64 across, Point from, Point to) {
                if (!outlined.contains({row + down, column + across})) add_line(from, to, sketch_.palette.fault);
            };
            edge(0, -1, {box.left, box.top}, {box.left, box.bottom});
            edge(0, 1, {box.right, box.top}, {box.right, box.bottom});
            edge(-1, 0, {box.left, box.top}, {box.right, box.top});
            edge(1, 0, {box.left, box.bottom}, {box.right, box.bottom});
        }
        for (const s64 column : table.rules)
            if (columns.starts.contains(column)) {
                const double x = corner.x + columns.starts.at(column) * unit;
                add_line({x, corner.y - sketch_.px(3)}, {x, corner.y + rows.length * unit + sketch_.px(3)},
                         sketch_.palette.text);
            }
    }

    Sketch& sketch_;
    const Sheet& sheet_;
};

} // namespace

void lay_out_sheet(Sketch& sketch) {
    const Sheet& sheet = *sketch.diagram.sheet;
    if (sheet.bands.empty()) return sketch.say(sheet.heading);
    SheetLayout(sketch).lay_out();
    for (const Key& key : sheet.keys) sketch.key(key);
    sketch.plate.notes = sheet.notes;
}

} // namespace threadmap::render
