// A tiled product that reads a tile across the way it was loaded. Every access is sound, but a thread multiplies
// another's row or column, and which one depends on where the tiles happen to end.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/source_faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace threadmap {
namespace {

using enum Node::Kind;

/// By an axis of the grid, the axis of threadIdx that is added to a block's start along it.
using Pairs = std::map<int, int>;

bool is_a_cell_of_a_tile(const Node& node) {
    return node.is(Subscript) && node[0].is(Subscript) && node[0][0].is(Name) && is_in_shared_memory(node);
}

std::array<const Node*, 2> subscripts_of(const Node& cell) {
    return {&cell[0][1], &cell[1]};
}

/// -1 unless it is an axis of threadIdx and no more.
int thread_axis_of(const Node& node) {
    return resolved(node).built_in() == "threadIdx" ? resolved(node).axis() : -1;
}

/// Likewise for an axis of blockIdx times this many threads.
int block_axis_of(const Node& start, u64 threads, const Launch& launch) {
    for (const std::size_t side : {0, 1}) {
        const Node &block = resolved(start[side]), &size = resolved(start[1 - side]);
        if (start.is(Binary, "*") && block.built_in() == "blockIdx" &&
            (size.equals(static_cast<s64>(threads)) ||
             (size.built_in() == "blockDim" && launch.block[size.axis()] == threads)))
            return block.axis();
    }
    return -1;
}

/// Empty if an axis of the grid has two.
Pairs pairs_in(const Nodes& accesses, const Launch& launch) {
    Nodes sums;
    for (const Node* const access : accesses)
        for (const Node* const amount : address_of(*access).amounts())
            for (const Node* const source : sources_of(*amount))
                std::ranges::copy(source->find([](const Node& node) { return node.is(Binary, "+"); }),
                                  std::back_inserter(sums));
    Pairs pairs;
    for (const Node* const sum : sums)
        for (const Node* const place : operands_of(*sum, {"+"}))
            for (const Node* const start : operands_of(*sum, {"+"})) {
                const int thread = thread_axis_of(*place);
                const int block = thread < 0 ? -1 : block_axis_of(resolved(*start), launch.block[thread], launch);
                if (block >= 0 && pairs.try_emplace(block, thread).first->second != thread) return {};
            }
    return pairs;
}

class TiledProduct {
public:
    TiledProduct(const Syntax& syntax, const Node& kernel, const Launch& launch)
        : syntax_(syntax), kernel_(kernel), launch_(launch) {
        Nodes results;
        for (const Node* const store : kernel.find([](const Node& n) { return is_an_access(n) && is_stored_to(n); }))
            (is_in_shared_memory(*store) ? fills_ : results).push_back(store);
        // A result that goes through a tile or a shuffle may be stored by another thread.
        const auto may_be_a_result = [](const Node* fill) {
            return !is_a_cell_of_a_tile(*fill) || !fill->user().is(Assignment, "=") ||
                   comes_from(fill->user()[1], is_a_cell_of_a_tile);
        };
        if (std::ranges::none_of(fills_, may_be_a_result) &&
            !kernel.has([](const Node& node) { return node.is(Call) && node.name.contains("shfl"); }))
            of_results_ = pairs_in(results, launch);
    }

    std::optional<SourceFault> fault() const {
        std::optional<SourceFault> found;
        for (const Node* const product : kernel_.find([](const Node& node) {
                 return node.is(Binary, "*") && is_a_cell_of_a_tile(node[0].plain()) &&
                        is_a_cell_of_a_tile(node[1].plain());
             }))
            for (const Node* const factor : product->children) look_at(factor->plain(), found);
        return found;
    }

private:
    /// Adds to the fix if it is crossed.
    void look_at(const Node& read, std::optional<SourceFault>& found) const {
        Nodes fills, loads;
        std::ranges::copy_if(fills_, std::back_inserter(fills),
                             [&](const Node* fill) { return fill->root().declaration == read.root().declaration; });
        for (const Node* const fill : fills) {
            if (syntax_.text_of(*fill) != syntax_.text_of(*fills.front())) return;
            std::ranges::copy(fill->user()[1].find(is_an_access), std::back_inserter(loads));
        }
        const Pairs loaded = pairs_in(loads, launch_);
        if (loaded.size() != 1 || of_results_.size() != 2) return;
        const auto [block, loader] = *loaded.begin();
        const auto stored = subscripts_of(*fills.front()), used = subscripts_of(read);
        const std::size_t own = thread_axis_of(*stored[0]) == loader ? 0 : 1;
        const std::size_t counted = thread_axis_of(*used[0]) < 0 ? 0 : 1;
        const Node* const counter = used[counted]->plain().declaration;
        if (launch_.grid[block] == 1 || !of_results_.contains(block) || thread_axis_of(*stored[own]) != loader ||
            thread_axis_of(*stored[1 - own]) < 0 || thread_axis_of(*used[1 - counted]) < 0 || counter == nullptr ||
            counter->terms != 0 || changes_of(*counter).empty())
            return;
        const int wanted = of_results_.at(block);
        if (thread_axis_of(*used[own]) == wanted || (wanted != loader && wanted != thread_axis_of(*stored[1 - own])))
            return;

        std::array<std::string, 2> right;
        right[own] = syntax_.text_of(*stored[wanted == loader ? own : 1 - own]);
        right[1 - own] = syntax_.text_of(*used[counted]);
        const std::string cell = fmt::format("{}[{}][{}]", read.root().name, right[0], right[1]);
        if (found) {
            found->change->fix.description += ", and " + cell;
        } else {
            const char* const lines = own == 0 ? "row" : "column";
            found = {{.kind = FindingKind::CrossedAxes,
                      .line = read.line,
                      .message = fmt::format(
                          "As line {} loads {}, a thread's result needs its {} {}. But the thread multiplies {}.",
                          loads.front()->line, read.root().name, lines, right[own], syntax_.text_of(read)),
                      .count = 1},
                     Candidate{Cause::WrongAxis, "A tile must be read the way that it was loaded.", {"Read " + cell}}};
        }
        found->change->fix.edits.push_back(replacing(read.span, cell));
    }

    const Syntax& syntax_;
    const Node& kernel_;
    const Launch& launch_;
    Nodes fills_;
    Pairs of_results_;
};

} // namespace

std::optional<SourceFault> crossed_tiles_in(const Node& kernel, const Launch& launch, const Syntax& syntax) {
    return TiledProduct(syntax, kernel, launch).fault();
}

} // namespace threadmap
