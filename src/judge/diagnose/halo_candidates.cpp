// A tile with a halo, of which the loads leave out a side or the corners. One loop over the whole tile replaces them.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/guarding.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

/// Of a tile, as the load of a thread's own cell shows it.
struct TileAxis {
    char letter = 'x';
    const Node* extent = nullptr;
    const Node* place = nullptr;      ///< threadIdx.x + RADIUS
    const Node* coordinate = nullptr; ///< the variable that holds the thread's place in the input
    const Node* bound = nullptr;      ///< of that
};

const Node& load_in(const Node& value) {
    return value.plain().is(Choice) ? value.plain()[1].plain() : value.plain();
}

std::optional<TileAxis> axis_of(const Node& place, const Node& extent, const Node& fill) {
    const Node& sum = resolved(place);
    const Node& thread = resolved(sum[sum[0].terms != 0 ? 0 : 1]);
    if (!extent || !sum.is(Binary, "+") || thread.built_in() != "threadIdx" || sum.terms != thread.terms)
        return std::nullopt;
    const Terms wanted = thread.terms | block_term(thread.axis());
    for (const Node* const test : fill.function().find([](const Node& node) { return node.is(Binary, "<"); })) {
        const Node& index = (*test)[0].plain();
        const auto is_that_index = [&](const Node& use) {
            return use.is(Name) && use.declaration == index.declaration;
        };
        if (test->statement().holds(fill) && index.is(Name) && index.terms == wanted && (*test)[1].terms == 0 &&
            load_in(fill[1]).has(is_that_index))
            return TileAxis{"xyz"[thread.axis()], &extent, &place, index.declaration, &(*test)[1]};
    }
    return std::nullopt;
}

/// Empty unless it is `tile[threadIdx.y + R][threadIdx.x + R] = in[...]`, under a test of each coordinate.
std::vector<TileAxis> axes_of(const Node& fill, const Node& tile) {
    const Node& load = load_in(fill[1]);
    std::vector<TileAxis> axes;
    std::size_t rank = tile[0].children.size();
    const Node* cell = &fill[0];
    for (; cell->is(Subscript) && rank > 0; cell = &(*cell)[0]) {
        const std::optional<TileAxis> axis = axis_of((*cell)[1], tile[0][--rank], fill);
        if (!axis || std::ranges::contains(axes, axis->letter, &TileAxis::letter)) return {};
        axes.insert(axes.begin(), *axis);
    }
    const auto is_shifted = [&](const Node& use) {
        return use.is(Name) && use.terms != 0 &&
               (!std::ranges::contains(axes, use.declaration, &TileAxis::coordinate) ||
                (use.user().is_any(Binary, {"+", "-"}) && (use.user()[0].terms == 0 || use.user()[1].terms == 0)));
    };
    return rank == 0 && load.is(Subscript) && !load.has(is_shifted) ? axes : std::vector<TileAxis>();
}

class HaloLoader {
public:
    HaloLoader(Suspect& suspect, const Node& tile, const Node& fill, std::vector<TileAxis> axes)
        : suspect_(suspect), tile_(tile), load_(load_in(fill[1])), axes_(std::move(axes)) {}

    /// The statements that fill the tile give way to the loop, which stands where the last of them does.
    void propose(const Nodes& steps, bool clamps, bool is_telling) {
        std::vector<TextEdit> edits;
        for (const Node* const step : steps)
            edits.push_back(step == steps.back() ? replacing(step->span, loop(suspect_.new_line(*step), clamps))
                                                 : suspect_.removal(*step));
        suspect_.propose(Cause::MissingHalo,
                         fmt::format("The threads read all round their own cells of {}, but a part of its halo, such "
                                     "as the corners, is never loaded.",
                                     tile_.name),
                         fmt::format("Load all of {} in one loop, with {} beyond the edge", tile_.name,
                                     clamps ? "the nearest value" : "0"),
                         edits, is_telling);
    }

private:
    std::string loop(std::string line, bool clamps) const {
        std::string text, cell = tile_.name;
        std::vector<std::string> coordinates, tests;
        std::vector<TextEdit> renamings;
        for (const TileAxis& axis : axes_) {
            const std::string bound = suspect_.text_of(*axis.bound), at = fmt::format("from_{}", axis.letter);
            if (!text.empty()) {
                line += "    ";
                text += line;
            }
            text += fmt::format("for (int tile_{0} = threadIdx.{0}; tile_{0} < {1}; tile_{0} += blockDim.{0})",
                                axis.letter, suspect_.text_of(*axis.extent));
            const std::string from =
                fmt::format("{} + tile_{} - {}", axis.coordinate->name, axis.letter, suspect_.as_a_factor(*axis.place));
            coordinates.push_back(clamps ? fmt::format("{} = min(max((int)({}), 0), (int)({}) - 1)", at, from, bound)
                                         : fmt::format("{} = {}", at, from));
            tests.push_back(fmt::format("{0} >= 0 && {0} < {1}", at, bound));
            cell += fmt::format("[tile_{}]", axis.letter);
            for (const Node* const use : axis.coordinate->uses)
                if (load_.holds(*use) && load_.span.holds(use->span))
                    renamings.push_back({use->span.begin - load_.span.begin, use->span.end - use->span.begin, at});
        }
        const std::string load = apply_edits(suspect_.text_of(load_), renamings);
        return fmt::format("{0} {{{1}    int {2};{1}    {3} = {4};{1}}}", text, line, join(coordinates, ", "), cell,
                           clamps ? load : fmt::format("{} ? {} : 0", join(tests, " && "), load));
    }

    Suspect& suspect_;
    const Node& tile_;
    const Node& load_;
    std::vector<TileAxis> axes_;
};

/// The statements beside the tile's declaration that hold these fills; empty if they do anything else.
Nodes steps_that_only_fill(const Suspect& suspect, const Node& tile, const Nodes& fills, const Node& load) {
    const auto does_more = [&](const Node& node) {
        if (is_an_access(node) && !is_stored_to(node)) return node.root().declaration != load.root().declaration;
        return (node.is(Assignment) && !std::ranges::contains(fills, &node)) || node.is(Return) || node.is_loop();
    };
    Nodes steps;
    for (const Node* const step : tile.statement().parent->children) {
        const bool fills_it = std::ranges::any_of(fills, [&](const Node* fill) { return step->holds(*fill); });
        const bool is_among_them = fills_it || (fills.front() < step && step < fills.back());
        if ((fills_it && step->has(does_more)) || (is_among_them && waits_for_others(*step)) ||
            suspect.text_of(*step).empty())
            return {};
        if (fills_it) steps.push_back(step);
    }
    return steps;
}

} // namespace

void propose_whole_halos(Suspect& suspect) {
    for (const Node* const tile : suspect.where([&](const Node& node) {
             return node.is(Variable) && node.role == Node::Role::Shared &&
                    node.name == suspect.plan.arrays[*suspect.error(FindingKind::UninitializedRead)->array].name;
         })) {
        const Nodes fills = tile->function().find(
            [&](const Node& node) { return node.is(Assignment) && node[0].root().declaration == tile; });
        // What lies beyond the edge is for the author to say, unless it makes no difference.
        const bool pads_with_zeros = std::ranges::any_of(fills, [&](const Node* fill) {
            return is_zero(suspect, (*fill)[1].plain().is(Choice) ? (*fill)[1].plain()[2] : (*fill)[1]);
        });
        for (const Node* const fill : fills) {
            const std::vector<TileAxis> axes = axes_of(*fill, *tile);
            const Nodes steps =
                axes.empty() ? Nodes() : steps_that_only_fill(suspect, *tile, fills, load_in((*fill)[1]));
            if (steps.empty()) continue;
            HaloLoader loader(suspect, *tile, *fill, axes);
            loader.propose(steps, false, pads_with_zeros);
            if (!pads_with_zeros) loader.propose(steps, true, false);
            break;
        }
    }
}

} // namespace threadmap
