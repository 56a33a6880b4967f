// Several arrays: inputs, then shared arrays, then outputs, across or down. A product stands as in the textbooks.
#include "draw/plates/placed_pane.hpp"

namespace threadmap::render {
namespace {

constexpr double space_across = 30;
constexpr double space_down = 12;
/// A small pane's cells grow until it is this share of the largest.
constexpr double least_share = 0.42;

/// Lines of panes, each line a row or else a column.
struct Arrangement {
    std::vector<std::vector<const CellPane*>> lines;
    bool are_rows = true;
    double alignment = 0.5; ///< of each line: 0 at the start, 1 at the end
};

double side_of(const CellPane& pane) {
    return std::max(pane.lattice.rails[0].length(), pane.lattice.rails[1].length());
}

class Arranger {
public:
    Arranger(Sketch& sketch, Arrangement arrangement)
        : sketch_(sketch), arrangement_(std::move(arrangement)),
          longest_side_(side_of(std::ranges::max(sketch.diagram.panes, {}, side_of))) {
        double most = sketch.largest_unit();
        for (int halving = 0; halving < 16; ++halving) {
            const double middle = halving == 0 ? most : (unit + most) / 2;
            const Point size = whole_size(middle);
            (size.x <= sketch.room.width() && size.y <= sketch.room.height() ? unit : most) = middle;
        }
    }

    void place() {
        const Point whole = whole_size(unit);
        const Box used = sketch_.take(whole.x, whole.y);
        double across = 0;
        for (const auto& line : arrangement_.lines) {
            const Point own = line_size(line, unit);
            double along = (turned(whole).x - own.x) * arrangement_.alignment;
            for (const CellPane* const pane : line) {
                const PaneSize size = size_of(*pane, unit);
                const double slack = (own.y - turned(size.whole()).y) * (arrangement_.alignment == 1 ? 1 : 0.5);
                place_pane(sketch_, *pane, size, Point{used.left, used.top} + turned({along, across + slack}));
                along += turned(size.whole()).x + spaces().x;
            }
            across += own.y + spaces().y;
        }
    }

    double unit = 0.05;

private:
    /// Between (along a line, across lines) and (x, y).
    Point turned(Point point) const { return arrangement_.are_rows ? point : Point{point.y, point.x}; }
    Point spaces() const { return turned(Point{space_across, space_down} * sketch_.plate.scale); }

    PaneSize size_of(const CellPane& pane, double at_unit) const {
        const bool has_rows = pane.lattice.rails[1].count > 1;
        const double boost = has_rows ? std::max(1.0, least_share * longest_side_ / side_of(pane)) : 1;
        const double share =
            sketch_.diagram.is_product && pane.use == Use::Shared ? least_share * longest_side_ / side_of(pane) : boost;
        return {sketch_, pane, std::min(at_unit * share, std::max(at_unit, sketch_.largest_unit() / 2))};
    }

    Point line_size(const std::vector<const CellPane*>& line, double at_unit) const {
        Point size{-spaces().x, 0};
        for (const CellPane* const pane : line) {
            const Point own = turned(size_of(*pane, at_unit).whole());
            size = {size.x + own.x + spaces().x, std::max(size.y, own.y)};
        }
        return size;
    }

    Point whole_size(double at_unit) const {
        Point size{0, -spaces().y};
        for (const auto& line : arrangement_.lines) {
            const Point own = line_size(line, at_unit);
            size = {std::max(size.x, own.x), size.y + own.y + spaces().y};
        }
        return turned(size);
    }

    Sketch& sketch_;
    Arrangement arrangement_;
    double longest_side_;
};

/// The best first.
std::vector<Arrangement> arrangements_of(const Diagram& diagram) {
    std::vector<const CellPane*> all;
    Arrangement by_use;
    Arrangement stacked{.alignment = 0};
    for (const CellPane& pane : diagram.panes) {
        if (all.empty() || all.back()->use != pane.use) by_use.lines.emplace_back();
        by_use.lines.back().push_back(&pane);
        stacked.lines.push_back({&pane});
        all.push_back(&pane);
    }
    if (diagram.is_product) {
        std::vector top(all.begin() + 2, all.end() - 1);
        top.push_back(all[1]);
        return {{{top, {all.front(), all.back()}}, true, 1}};
    }
    const bool are_strips = std::ranges::all_of(diagram.panes, [](const CellPane& pane) {
        return pane.lattice.rails[1].name.empty() || pane.lattice.rails[0].name == "+";
    });
    if (are_strips) return {stacked, by_use, {by_use.lines, false}};
    return {{{all}}, {by_use.lines, false}, by_use};
}

} // namespace

void lay_out_panes(Sketch& sketch) {
    constexpr double worth_a_change = 1.25;
    std::optional<Arranger> best;
    for (Arrangement& arrangement : arrangements_of(sketch.diagram))
        if (const Arranger tried(sketch, std::move(arrangement)); !best || tried.unit > best->unit * worth_a_change)
            best.emplace(tried);
    for (const CellPane& pane : sketch.diagram.panes) add_pane_keys(sketch, pane);
    best->place();
    if (sketch.diagram.is_cut_to_its_focus && sketch.diagram.layout == Layout::Array)
        sketch.plate.notes.emplace_back("Of a large array, only the part in focus is drawn.");
    if (std::ranges::contains(
            sketch.diagram.panes, Space::Shared,
            [](const CellPane& pane) { return pane.picture->threads ? Space::Global : pane.picture->array().space; }) &&
        sketch.diagram.launch().grid.volume() > 1 && !sketch.diagram.light.is_on)
        sketch.plate.notes.push_back("Shared arrays are those of " +
                                     block_text(sketch.plan, sketch.diagram.focus.launch, sketch.diagram.focus.block) +
                                     ".");
}

} // namespace threadmap::render
