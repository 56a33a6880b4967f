// Reductions that halve a tile in place.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/quantities.hpp"
#include "judge/diagnose/source_faults.hpp"
#include "run/launch/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace threadmap {
namespace {

using enum Node::Kind;

/// `for (s = cells / 2; s > 0; s /= 2) { if (t < s) a[t] += a[t + s]; ... }`, with nothing that sees to an odd number.
struct Halving {
    const Node* start = nullptr;   ///< cells / 2, or a number
    const Node* branch = nullptr;  ///< its only `if`
    const Node* partner = nullptr; ///< a[t + s]
    u64 cells_left = 1;            ///< of a power of two; more where the loop stops early
};

std::optional<Halving> halving_in(const Node& loop) {
    const Node &stride = loop[0][0], &test = loop.test(), &step = loop[2];
    const auto is_the_stride = [&](const Node& node) { return node.is(Name) && node.declaration == &stride; };
    if (!loop.is(For) || !stride.is(Variable) || !(halves(stride[1].plain()) || stride[1].has_a_value) ||
        !test.is_any(Binary, {">", ">="}) || !test[1].has_a_value || test[1].value < (test.name == ">" ? 0 : 1) ||
        changes_of(stride) != Nodes{&step} || !halves(step.is(Assignment, "=") ? step[1] : step))
        return std::nullopt;
    const Nodes branches = loop.find([](const Node& node) { return node.is(If) || node.is(Choice); });
    const Nodes partners = loop.find([&](const Node& node) { return node.is(Subscript) && node.has(is_the_stride); });
    if (branches.size() != 1 || partners.size() != 1) return std::nullopt;
    const Node &branch = *branches.front(), &index = (*partners.front())[1].plain();
    if (!branch.is(If) || branch[2] || !branch.test().is(Binary, "<") || !is_the_stride(branch.test()[1]) ||
        !branch.body().holds(index) || !index.is(Binary, "+") ||
        (!is_the_stride(index[0]) && !is_the_stride(index[1])) ||
        resolved(index[is_the_stride(index[0]) ? 1 : 0]).built_in() != "threadIdx")
        return std::nullopt;
    return Halving{&stride[1].plain(), &branch, partners.front(),
                   std::bit_ceil(static_cast<u64>(test[1].value) + (test.name == ">" ? 1 : 0))};
}

/// Then nothing takes up what the loop left behind.
bool only_the_first_cell_is_read_later(const Node& loop, const Node& array) {
    return std::ranges::all_of(array.uses, [&](const Node* use) {
        const Node& user = use->user();
        if (loop.holds(*use) || (user.is(Subscript) && user[1].equals(0))) return true;
        return use < &loop || (user.is(Subscript) && user.user().is(Assignment, "=") && user.user()[0] == user);
    });
}

/// Whether all the threads with data come to it, and put what it gives in a result of their own.
bool serves_each_threads_result(const Node& read) {
    const Node& store = read.statement()[0];
    const auto picks_threads = [](const Node& branch) {
        return branch.is(If) && branch.test().has([](const Node& test) {
            return test.is_any(Binary, {"==", "<", "<="}) && test[0].terms != 0 &&
                   (test.name == "==" || (test[0].terms & block_terms) == 0) && test[1].has_a_value;
        });
    };
    return store.is(Assignment, "=") && is_an_access(store[0]) && !is_in_shared_memory(store[0]) &&
           (store[0].terms & read[1].terms) != 0 && !read.around(picks_threads);
}

/// How many of the tile's first cells a read after the loop takes up; unset if the text does not tell.
std::optional<u64> cells_taken_by(const Node& cell) {
    if (!cell.is(Subscript) || is_stored_to(cell) || cell.user().is(Unary, "&")) return std::nullopt;
    if (cell[1].equals(0)) return 1;
    const Node &branch = cell.around(of_kind(If)), &test = branch.test();
    if (!branch.body().holds(cell) || !is_along_x(cell[1], "threadIdx") || !is_along_x(test[0], "threadIdx") ||
        !test[1].has_a_value)
        return std::nullopt;
    if (test.is(Binary, "==") && test[1].equals(0)) return 1;
    return test.is(Binary, "<") ? std::optional<u64>(test[1].value) : std::nullopt;
}

} // namespace

std::optional<SourceFault> unfinished_halving_in(const Node& loop, const Launch& launch, const Syntax& syntax) {
    const std::optional<Halving> halving = halving_in(loop);
    const Node* const tile = halving ? halving->partner->root().declaration : nullptr;
    if (tile == nullptr || tile->role != Node::Role::Shared || halving->cells_left > launch.block.x ||
        (halving->start->has_a_value && std::cmp_less(halving->start->value, halving->cells_left)) ||
        loop.parent != &loop.function().body())
        return std::nullopt;
    u64 taken = 0;
    for (const Node* const use : tile->uses) {
        if (use->function() != loop.function() || (use < &loop && !use->user().is(Subscript))) return std::nullopt;
        if (use < &loop || loop.holds(*use)) continue;
        const std::optional<u64> cells = cells_taken_by(use->user());
        if (!cells) return std::nullopt;
        taken = std::max(taken, *cells);
    }
    if (!std::has_single_bit(taken) || taken >= halving->cells_left) return std::nullopt;
    const std::string test = fmt::format("{} >= {}", syntax.text_of(loop.test()[0]), taken);
    return SourceFault{{.kind = FindingKind::UnreadInput,
                        .line = loop.line,
                        .message = fmt::format("This loop stops with {} partial results in {}, and the code after it "
                                               "takes only {}.",
                                               halving->cells_left, tile->name, taken),
                        .count = halving->cells_left - taken,
                        .headline = "partial results are lost"},
                       Candidate{Cause::LoopTooShort,
                                 fmt::format("The last turn must have a stride of {}.", taken),
                                 {"Go on while " + test, {replacing(loop.test().span, test)}}}};
}

std::optional<SourceFault> overwritten_cell_in(const Node& loop, const Syntax& syntax) {
    const std::optional<Halving> halving = halving_in(loop);
    const Node* const tile = halving ? halving->partner->root().declaration : nullptr;
    if (tile == nullptr || tile->role != Node::Role::Shared || loop.is_lone_body()) return std::nullopt;
    const Nodes updates = loop.find(
        [&](const Node& cell) { return cell.is(Subscript) && cell[0].declaration == tile && is_stored_to(cell); });
    if (updates.size() != 1 || resolved((*updates.front())[1]).built_in() != "threadIdx") return std::nullopt;
    const std::string own = syntax.line_of(*updates.front()), copy = "own_" + tile->name;
    std::vector<TextEdit> edits;
    int line = 0;
    bool takes_the_total = false;
    for (const Node* const use : tile->uses) {
        const Node& cell = use->user();
        if (use < &loop || loop.holds(*use)) continue;
        if (!cell.is(Subscript) || is_stored_to(cell) || !loop.parent->holds(cell)) break;
        takes_the_total |= cell[1].equals(0);
        if (syntax.line_of(cell) != own || !serves_each_threads_result(cell)) continue;
        edits.push_back(replacing(cell.span, copy));
        line = line == 0 ? cell.line : line;
    }
    if (edits.empty() || !takes_the_total) return std::nullopt;
    edits.push_back(before(loop, fmt::format("const auto {} = {};{}", copy, own, new_line(syntax, loop))));
    return SourceFault{{.kind = FindingKind::RepeatedWork,
                        .line = line,
                        .message = fmt::format("The loop on line {} has combined other cells into {}, so half the "
                                               "threads find a partial result there, and not their own value.",
                                               loop.line, own),
                        .count = 1,
                        .headline = "a partial result is taken for a thread's own value"},
                       Candidate{Cause::UpdateInPlace,
                                 "A reduction in place overwrites the values that it starts from.",
                                 {"Keep the thread's own value before the loop", edits}}};
}

std::optional<SourceFault> uneven_halving_in(const Node& loop, const Launch& launch, const Syntax& syntax) {
    const std::optional<Halving> halving = halving_in(loop);
    if (!halving || !halves(*halving->start) || halving->cells_left > 1 || std::has_single_bit(launch.block.volume()))
        return std::nullopt;
    const Node& whole = (*halving->start)[0];
    const Node& size = resolved(whole);
    const Node* const array = halving->partner->root().declaration;
    const u64 cells = size.built_in() == "blockDim" ? launch.block[size.axis()] : (size.has_a_value ? size.value : 0);
    if (cells < 3 || cells > max_block_threads || std::has_single_bit(cells) || array == nullptr ||
        array->role != Node::Role::Shared || !only_the_first_cell_is_read_later(loop, *array))
        return std::nullopt;
    // The cell beyond the halves of an odd whole may have been added beforehand.
    u64 odd = cells / 2;
    while (odd % 2 == 0) odd /= 2;
    if (odd == 1) return std::nullopt;
    const std::string count = syntax.text_of(whole);
    return SourceFault{
        {.kind = FindingKind::UnreadInput,
         .line = loop.line,
         .message = fmt::format("This loop halves {} cells of {}, which is no power of two. When {} are left, it takes "
                                "{} of them, and what {}[{}] holds is lost.",
                                cells, array->name, odd, odd - 1, array->name, odd - 1),
         .count = 1,
         .headline = "a partial result is lost"},
        Candidate{Cause::UnevenHalving,
                  "Halving reaches every cell only from a power of two.",
                  {"Start from a power of two, and skip the partners past the end",
                   {replacing(halving->start->span, fmt::format("1 << (31 - __clz({} - 1))", count)),
                    after(halving->branch->test(),
                          fmt::format(" && {} < {}", syntax.text_of((*halving->partner)[1]), count))}}}};
}

} // namespace threadmap
