// The wrong built-in variable, axis or operator in an index, and the wrong step in a loop.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace threadmap {
namespace {

using enum Node::Kind;

NodeTest built_in(std::string_view name) {
    return [name](const Node& node) { return node.built_in() == name; };
}

/// The other operand of the `sign` that takes this node; Nothing if no such operator does.
const Node& partner_of(const Node& node, std::string_view sign) {
    const Node& user = node.user();
    return user[user.is(Binary, sign) ? (user[0].holds(node) ? 1 : 0) : user.children.size()];
}

/// What stands first (0) or last (1) in a row of operators.
const Node& end_of(const Node& node, std::size_t side) {
    const Node* end = &node;
    while (end->is(Binary)) end = &(*end)[side];
    return *end;
}

/// What stands next to it in the text, across a `sign`.
Nodes neighbours_of(const Node& node, std::string_view sign) {
    Nodes found;
    for (const Node* outer = &node.user(); outer->is(Binary); outer = outer->parent)
        for (const std::size_t side : {0, 1})
            if (outer->name == sign && end_of((*outer)[side], 1 - side) == node.enclosed())
                found.push_back(&resolved(end_of((*outer)[1 - side], side)));
    return found;
}

bool stands_beside(const Node& node, std::string_view sign, const Names& built_ins) {
    return std::ranges::any_of(neighbours_of(node, sign),
                               [&](const Node* other) { return built_ins.contains(other->built_in()); });
}

/// What `i += step` and `i = i + step` add. For `i++` it is Nothing, and for any other node null.
const Node* step_of(const Node& change) {
    if (change.is(Unary, "++") || change.is(Assignment, "+=")) return &change[1];
    const bool adds = change.is(Assignment, "=") && change[1].is(Binary, "+") && change[1][0].is(Name, change[0].name);
    return adds ? &change[1][1] : nullptr;
}

bool mixes_axes(const Statement& statement) {
    std::set<int> axes;
    for (const Node* const node : statement.where(is_built_in)) axes.insert(node->axis());
    return axes.size() > 1;
}

bool helps_to_index(const Node& sign, const Statement& statement) {
    if (sign.sort == Node::Sort::Real || (sign.indirections == 0 && !sign.is_integer())) return false;
    const Node& outer = sign.around([](const Node& node) { return node.is(Subscript) || node.is_statement(); });
    const Node& own = *statement.node;
    const bool gives_a_name = own.is(Declarations) || own.is(Return) || variable_set_by(own[0]) != nullptr;
    return outer.is(Subscript) || statement.has(is_built_in) || (gives_a_name && !sign.has(of_kind(Subscript)));
}

/// The `blockIdx.x * blockDim.x` of a thread's index, which is never the slip.
bool is_a_blocks_start(const Node& node) {
    return node.is(Binary, "*") && node[0].plain().axis() == node[1].plain().axis() &&
           Names{std::string(node[0].plain().built_in()), std::string(node[1].plain().built_in())} ==
               Names{"blockIdx", "blockDim"};
}

/// The `n` of `for (int s = n; ...; s /= 2)`.
bool starts_a_halving(const Node& node) {
    const Node& loop = node.statement();
    const Node& step = loop[2];
    return loop.is(For) && loop[0][0].is(Variable) && loop[0][0][1] == node && step.is(Assignment) && halves(step);
}

void propose_sign(Suspect& suspect, Cause cause, const Node& sign, const std::string& right) {
    if (right == "*" && sign[1].equals(1) && sign[1].macro.empty())
        return suspect.propose(cause, fmt::format("Line {} adds 1 too many.", suspect.line_of(sign)), "Leave out + 1",
                               {replacing(sign.span, suspect.text_of(sign[0]))});
    suspect.propose(cause, fmt::format("Line {} has {} where {} belongs.", suspect.line_of(sign), sign.name, right),
                    fmt::format("Use {} in place of {}", right, sign.name), {replacing(sign.mark, right)});
}

} // namespace

void propose_loop_steps(Suspect& suspect) {
    std::vector<TextEdit> to_grid;
    std::string why;
    const std::size_t first_candidate = suspect.candidates.size();
    for (const Node* const change : suspect.where([](const Node& node) { return step_of(node) != nullptr; })) {
        const Node& counter = (*change)[0];
        const auto tests_it = [&](const Node& loop) { return loop.is_loop() && loop.test().has(named(counter.name)); };
        if (!counter.is(Name) || counter.terms == 0 || !change->around(tests_it)) continue;
        const int axis = counter.axis();
        const char letter = "xyz"[axis];
        const Node& amount = *step_of(*change);
        const std::string step = amount ? suspect.text_of(amount) : "1";
        const std::string factor = amount ? suspect.as_a_factor(amount) : "1";
        why = fmt::format("The loop on line {} steps by {}, but the grid has {} along {}, in blocks of {}.",
                          suspect.line_of(*change), step,
                          counted(suspect.launch.grid[axis] * suspect.launch.block[axis], "thread"), letter,
                          suspect.launch.block[axis]);
        const auto stepping = [&](const std::string& by) {
            return replacing(change->span, fmt::format("{} += {}", counter.name, by));
        };
        const std::string whole_grid = fmt::format("blockDim.{0} * gridDim.{0}", letter);
        to_grid.push_back(stepping(whole_grid));
        for (const std::string& by :
             {whole_grid, fmt::format("blockDim.{}", letter), fmt::format("{} * gridDim.{}", factor, letter),
              fmt::format("{} * blockDim.{}", factor, letter),
              std::string("blockDim.x * blockDim.y * gridDim.x * gridDim.y")})
            if (replace_all(by, " ", "") != replace_all(step, " ", ""))
                suspect.propose(Cause::WrongLoopStep, why, "Step by " + by, {stepping(by)});
    }
    if (suspect.candidates.size() > first_candidate)
        suspect.propose(Cause::WrongLoopStep, why, "Step by the whole grid", to_grid);
}

void propose_built_in_changes(Suspect& suspect) {
    const Launch& launch = suspect.launch;
    std::vector<TextEdit> edits;
    int axis = 0;
    for (const Node* const size : suspect.where(built_in("gridDim"))) {
        if (!stands_beside(*size, "*", {"blockIdx", "threadIdx"})) continue;
        if (edits.empty() || launch.grid[axis] == launch.block[axis]) axis = size->axis();
        edits.push_back(replacing((*size)[0].mark, "blockDim"));
    }
    suspect.propose_all_or_each(Cause::GridDimForBlockDim,
                                fmt::format("gridDim.{0} is {1}, the number of blocks. Each block is blockDim.{0} = "
                                            "{2} threads wide, so blocks must start {2} apart, not {1}.",
                                            "xyz"[axis], launch.grid[axis], launch.block[axis]),
                                "Use blockDim in place of gridDim", edits, true);
    edits.clear();
    for (const Node* const size : suspect.where(built_in("blockDim"))) {
        const Node &block = resolved(partner_of(*size, "*")), &thread = resolved(partner_of(size->user(), "+"));
        if (block.built_in() != "blockIdx" || thread.built_in() != "threadIdx" || block.axis() != thread.axis() ||
            launch.block[size->axis()] == launch.block[block.axis()])
            continue;
        suspect.propose(
            Cause::WrongAxis,
            fmt::format("A block is {0} wide along {1}, but line {2} starts the blocks blockDim.{3} = {4} apart.",
                        counted(launch.block[block.axis()], "thread"), block.name, suspect.line_of(*size), size->name,
                        launch.block[size->axis()]),
            fmt::format("Use blockDim.{} in place of blockDim.{}", block.name, size->name),
            {replacing(size->mark, block.name)}, true);
    }
    std::vector<TextEdit> exchanged;
    for (const Node* const sum : suspect.where([](const Node& node) { return node.is(Binary, "+"); })) {
        const Node& left = end_of((*sum)[0], 1);
        const Node& right = end_of((*sum)[1], 0);
        if (Names{std::string(resolved(left).built_in()), std::string(resolved(right).built_in())} !=
            Names{"blockIdx", "blockDim"})
            continue;
        edits.push_back(replacing(sum->mark, "*"));
        if (const Node& product = partner_of(right, "*") ? right.user() : left.user(); product.is(Binary, "*"))
            exchanged.insert(exchanged.end(), {edits.back(), replacing(product.mark, "+")});
    }
    const std::string why = fmt::format("blockIdx is added to blockDim ({}), so blocks start 1 apart, not {} apart.",
                                        launch.block.x, launch.block.x);
    suspect.propose(Cause::WrongOperator, why, "Exchange + and *", exchanged, true);
    suspect.propose_all_or_each(Cause::WrongOperator, why, "Use * in place of +", edits, true);
    for (const Node* const difference : suspect.where([](const Node& node) {
             return node.is(Binary, "-") && node[0].terms != 0 && (node[0].terms & ~block_terms) == 0 &&
                    node[1].is_index();
         }))
        suspect.propose(Cause::WrongOperator,
                        fmt::format("Line {} counts back from the start of the block.", suspect.line_of(*difference)),
                        "Use + in place of -", {replacing(difference->mark, "+")});
}

void propose_halved_starts(Suspect& suspect) {
    std::vector<TextEdit> edits;
    for (const Node* const start : suspect.where(starts_a_halving))
        if (value_of(suspect, *start) == static_cast<s64>(suspect.launch.block.volume()))
            edits.push_back(replacing(start->span, suspect.as_a_factor(*start) + " / 2"));
    suspect.propose_all_or_each(Cause::WrongBound,
                                "The first step of a reduction pairs each cell with one that is half the cells away, "
                                "and this loop starts at all of them.",
                                "Start the loop at half", edits);
}

void propose_unused_axes(Suspect& suspect) {
    for (const auto& [name, extents] :
         {std::pair{"threadIdx", suspect.launch.block}, {"blockIdx", suspect.launch.grid}}) {
        const Nodes uses = suspect.where(built_in(name));
        const auto count = [&](int axis) { return std::ranges::count(uses, axis, &Node::axis); };
        for (int axis = 0; axis < 3; ++axis)
            for (const Node* const use : std::views::reverse(uses))
                if (extents[axis] > 1 && count(axis) == 0 && count(use->axis()) > 1)
                    suspect.propose(
                        Cause::WrongAxis,
                        fmt::format("Nothing reads {0}.{1}, which has {2} values; line {3} reads {0}.{4} again.", name,
                                    "xyz"[axis], extents[axis], suspect.line_of(*use), use->name),
                        fmt::format("Use the {} axis", "xyz"[axis]),
                        {replacing(use->mark, std::string(1, "xyz"[axis]))});
    }
}

void propose_block_offsets(Suspect& suspect) {
    const Nodes coordinates = suspect.where([](const Node& node) { return is_built_in(node) && node.terms != 0; });
    Terms used = 0;
    for (const Node* const coordinate : coordinates) used |= coordinate->terms;
    const auto is_a_shared_cell = [&](const Node& node) {
        return node.is(Subscript) && std::ranges::any_of(arrays_behind(suspect.plan, node), [&](u32 array) {
                   return suspect.plan.arrays[array].space == Space::Shared;
               });
    };
    std::vector<TextEdit> edits;
    for (const Node* const coordinate : coordinates) {
        const Terms both = thread_term(coordinate->axis()) | block_term(coordinate->axis());
        const std::string whole = fmt::format("blockIdx.{0} * blockDim.{0} + threadIdx.{0}", coordinate->name);
        const Node& user = *coordinate->parent;
        const bool stands_alone = !user.is(Binary) && !user.is(Unary) && !user.is(Cast);
        // A block has its own tile, and its own first thread to see to it.
        const bool is_of_the_block = coordinate->around(is_a_shared_cell) ||
                                     (user.is(Binary, "==") && coordinate->function().has(is_a_shared_cell));
        if ((used & both) == both || (is_of_the_block && coordinate->built_in() == "threadIdx")) continue;
        if (const Node& size = partner_of(*coordinate, "+");
            size.built_in() == "blockDim" && coordinate->built_in() == "threadIdx")
            edits.push_back(before(size, "blockIdx." + size.name + " * "));
        else
            edits.push_back(replacing(coordinate->span, stands_alone ? whole : "(" + whole + ")"));
    }
    suspect.propose(Cause::MissingIndexTerm,
                    fmt::format("The index does not tell apart all of {} of {}.",
                                counted(suspect.launch.grid.volume(), "block"),
                                counted(suspect.launch.block.volume(), "thread")),
                    "Use both blockIdx and threadIdx", edits, true);
    edits.clear();
    for (const Node* const block : suspect.where(built_in("blockIdx")))
        if (!partner_of(*block, "*") && stands_beside(*block, "+", {"threadIdx"}))
            edits.push_back(after(*block, " * blockDim." + block->name));
    suspect.propose_all_or_each(
        Cause::MissingIndexTerm,
        fmt::format("blockIdx is not multiplied by blockDim, so blocks start 1 apart, not {}.", suspect.launch.block.x),
        "Multiply blockIdx by blockDim", edits, true);
}

void propose_places_in_the_tile(Suspect& suspect) {
    const Nodes accesses = suspect.faulty_accesses({FindingKind::OutOfBounds});
    const auto counts_blocks = [](const Node* access) { return ((*access)[1].terms & block_terms) != 0; };
    const auto explanation_for = [](const Node& access) {
        return fmt::format("Each block has its own {}, but it is indexed by a place in the whole grid.",
                           access[0].name);
    };
    for (const Node* const sound : accesses) {
        if (!sound->is(Subscript) || !(*sound)[0].is(Name) || (*sound)[1].terms == 0 || counts_blocks(sound)) continue;
        const std::string place = suspect.text_of((*sound)[1]);
        std::vector<TextEdit> edits;
        for (const Node* const access : accesses)
            if (counts_blocks(access) && (*access)[0].is(Name, (*sound)[0].name) &&
                is_stored_to(*access) != is_stored_to(*sound))
                edits.push_back(replacing((*access)[1].span, place));
        suspect.propose(Cause::WrongOffset, explanation_for(*sound), "Index it by " + place, edits);
    }
    // Where every access has the thread's number in the grid, each thread keeps to one cell.
    const auto is_the_first_again = [&](const Node* access) {
        return access->is(Subscript) && (*access)[1].terms == (thread_term(0) | block_term(0)) &&
               is_in_shared_memory(*access) && (*access)[1].is(Name) &&
               suspect.text_of(*access) == suspect.text_of(*accesses.front());
    };
    if (accesses.empty() || !std::ranges::all_of(accesses, is_the_first_again)) return;
    std::vector<TextEdit> edits;
    for (const Node* const access : accesses) edits.push_back(replacing((*access)[1].span, "threadIdx.x"));
    suspect.propose(Cause::WrongOffset, explanation_for(*accesses.front()), "Index it by threadIdx.x", edits);
}

void propose_places_in_a_threads_array(Suspect& suspect) {
    const Finding& stray = *suspect.error(FindingKind::OutOfBounds);
    for (const Node* const access :
         suspect.where([&](const Node& node) { return node.is(Subscript) && node.spans_line(stray.line); })) {
        const Node* const array = (*access)[0].declaration;
        const Node& loop = access->around(of_kind(For));
        const Node* const counter = variable_set_by(loop[2]);
        if (stray.array || array == nullptr || counter == nullptr || array->role != Node::Role::None ||
            (*access)[1].terms == 0 || counter->terms != 0 || !loop.test().is(Binary, "<") ||
            (*array)[0].children.size() != 1)
            continue;
        if (const std::optional<s64> turns = value_of(suspect, loop.test()[1]);
            turns && turns == value_of(suspect, (*array)[0][0]))
            suspect.propose(
                Cause::WrongOffset,
                fmt::format("Each thread has its own {}, but it is indexed by a place among all the threads.",
                            array->name),
                "Index it by " + counter->name, {replacing((*access)[1].span, counter->name)});
    }
}

void propose_other_divisions(Suspect& suspect) {
    for (const Statement& statement : suspect.statements)
        for (const Node* const sign :
             statement.where([](const Node& node) { return node.is_any(Binary, {"/", "%"}); })) {
            const std::string other = sign->name == "/" ? "%" : "/";
            const auto is_its_partner = [&](const Node& node) {
                return node.is(Binary, other) && suspect.text_of(node[0]) == suspect.text_of((*sign)[0]) &&
                       suspect.text_of(node[1]) == suspect.text_of((*sign)[1]);
            };
            // With one of each, a change to either makes two coordinates the same.
            if (helps_to_index(*sign, statement) && !(sign->is_data && sign->function().has(is_its_partner)))
                propose_sign(suspect, Cause::DivModMismatch, *sign, other);
        }
}

void propose_other_parentheses(Suspect& suspect) {
    for (const Statement& statement : suspect.statements)
        for (const Node* const product : statement.where([](const Node& node) { return node.is(Binary, "*"); })) {
            const Node &enclosed = (*product)[1], &sum = enclosed[0];
            if (!enclosed.is(Parentheses) || !sum.is(Binary, "+") || !sum[1].is(Literal) || sum[0].terms == 0 ||
                !(*product)[0].is(Literal) || !helps_to_index(*product, statement))
                continue;
            const std::string text = fmt::format("({} * {})", suspect.text_of((*product)[0]), suspect.text_of(sum));
            suspect.propose(Cause::WrongOffset,
                            fmt::format("The parentheses on line {} multiply the {} too.", suspect.line_of(*product),
                                        suspect.text_of(sum[1])),
                            fmt::format("Use {} in place of {}", text, suspect.text_of(*product)),
                            {replacing(product->span, text)});
        }
}

void propose_other_axes_and_operators(Suspect& suspect) {
    const Launch& launch = suspect.launch;
    // A square launch can also be mended by spoiling a sound line, so the odd ones go first.
    std::vector<Statement> statements = suspect.statements;
    std::ranges::stable_partition(statements, mixes_axes);
    for (const Statement& statement : statements) {
        const auto line = [&](const Node& node) { return fmt::format("Line {}", suspect.line_of(node)); };
        const Nodes built_ins = statement.where(is_built_in);
        for (int axis = 0; axis < 3 && !built_ins.empty(); ++axis) {
            const std::string letter(1, "xyz"[axis]);
            std::vector<TextEdit> edits;
            for (const Node* const node : built_ins)
                if (node->name != letter && launch.grid[axis] * launch.block[axis] > 1)
                    edits.push_back(replacing(node->mark, letter));
            suspect.propose_all_or_each(Cause::WrongAxis,
                                        line(*built_ins.front()) + " takes a built-in variable from the wrong axis.",
                                        "Use the " + letter + " axis", edits);
        }
        for (const Node* const node : statement.parts) {
            if (is_a_blocks_start(*node)) continue;
            if (node->built_in() == "blockDim" && !is_a_blocks_start(node->user()) && !starts_a_halving(*node))
                suspect.propose(Cause::BlockDimForGridDim,
                                line(*node) + " uses the size of a block where the number of blocks belongs.",
                                "Use gridDim in place of blockDim", {replacing((*node)[0].mark, "gridDim")});
            if (node->built_in() == "gridDim")
                suspect.propose(Cause::GridDimForBlockDim,
                                line(*node) + " uses the number of blocks where the size of a block belongs.",
                                "Use blockDim in place of gridDim", {replacing((*node)[0].mark, "blockDim")});
            for (const auto& [wrong, right] : {std::pair{"+", "*"}, {"*", "+"}, {"+", "-"}, {"-", "+"}})
                if (node->is(Binary, wrong) && helps_to_index(*node, statement))
                    propose_sign(suspect, Cause::WrongOperator, *node, right);
        }
    }
}

} // namespace threadmap
