// The tiles of a product, loaded under one test for both. A thread that lies outside the result still loads a cell that
// its neighbours need, and other blocks read the same input, so no record shows that it is left 0.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/source_faults.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

/// `tile[y][x] = load`, or else `tile[y][x] = zero`.
struct Fill {
    const Node* cell = nullptr;
    const Node* load = nullptr;
    const Node* zero = nullptr;
};

Nodes steps_of(const Node& body) {
    return body.is(Block) ? body.children : Nodes{&body};
}

bool is_a_factor_of_two_tiles(const Node& cell) {
    return is_in_shared_memory(cell) && cell.function().has([&](const Node& product) {
        const Node &left = product[0].plain(), &right = product[1].plain();
        return product.is(Binary, "*") && is_in_shared_memory(left) && is_in_shared_memory(right) &&
               (left.root().name == cell.root().name) != (right.root().name == cell.root().name);
    });
}

/// Empty unless that is all that an `if` and its else, or a `?:`, do.
std::vector<Fill> fills_of(const Node& choice, const Syntax& syntax) {
    std::vector<Fill> fills;
    if (choice.is(Choice) && choice.user().is(Assignment, "=")) fills = {{&choice.user()[0], &choice[1], &choice[2]}};
    const Nodes loads = choice.is(If) ? steps_of(choice[1]) : Nodes(), zeros = steps_of(choice[2]);
    for (std::size_t i = 0; i < loads.size() && loads.size() == zeros.size(); ++i) {
        const Node &load = (*loads[i])[0], &zero = (*zeros[i])[0];
        if (!load.is(Assignment, "=") || !zero.is(Assignment, "=") ||
            syntax.line_of(load[0]) != syntax.line_of(zero[0]))
            return {};
        fills.push_back({&load[0], &load[1], &zero[1]});
    }
    const auto is_plain = [](const Fill& fill) {
        return fill.load->plain().is(Subscript) && fill.zero->plain().is(Literal) &&
               is_a_factor_of_two_tiles(*fill.cell);
    };
    return std::ranges::all_of(fills, is_plain) ? fills : std::vector<Fill>();
}

/// Whether each summand of the index that it bounds is a part of the load's address.
bool bounds(const Node& test, const Node& load, const Syntax& syntax) {
    const auto bare = [&](const Node& node) { return replace_all(syntax.text_of(resolved(node)), " ", ""); };
    const Node& index = resolved(test[0]);
    return address_of(load).comes_from([&](const Node& sum) {
        const Nodes own = operands_of(sum, {"+"});
        return std::ranges::all_of(operands_of(index, {"+"}), [&](const Node* wanted) {
            return std::ranges::any_of(own, [&](const Node* term) { return bare(*term) == bare(*wanted); });
        });
    });
}

} // namespace

std::optional<SourceFault> foreign_guard_in(const Node& choice, const Syntax& syntax) {
    if ((!choice.is(If) && !choice.is(Choice)) || !choice.around(&Node::is_loop)) return std::nullopt;
    const Nodes tests = operands_of(choice[0].plain(), {"&&"});
    const std::vector<Fill> fills = fills_of(choice, syntax);
    const auto is_an_upper_bound = [](const Node* test) {
        return test->plain().is(Binary, "<") && test->plain()[0].is_index() && test->plain()[1].terms == 0;
    };
    if (fills.empty() || !std::ranges::all_of(tests, is_an_upper_bound)) return std::nullopt;
    std::vector<std::string> stores;
    std::string message;
    for (const auto& [cell, load, zero] : fills) {
        std::vector<std::string> own;
        for (const Node* const test : tests)
            if (bounds(test->plain(), load->plain(), syntax))
                own.push_back(syntax.line_of(*test));
            else if (message.empty())
                message = fmt::format("{} is left 0 unless {}, which says nothing of {}. Other threads multiply by "
                                      "that cell, and lose a term.",
                                      syntax.line_of(*cell), syntax.line_of(test->plain()), syntax.line_of(*load));
        // With fewer, a test that is spelled in another way may be its own.
        if (own.size() < 2) return std::nullopt;
        stores.push_back(fmt::format("{} = ({}) ? {} : {}", syntax.line_of(*cell), join(own, " && "),
                                     syntax.line_of(*load), syntax.line_of(*zero)));
    }
    if (message.empty() || choice.is_lone_body()) return std::nullopt;
    const TextEdit edit = choice.is(If) ? replacing(choice.span, join(stores, ";" + new_line(syntax, choice)) + ";")
                                        : replacing(choice.user().span, stores.front());
    return SourceFault{
        {.kind = FindingKind::UnreadInput,
         .line = choice.line,
         .message = message,
         .count = 1,
         .headline = "a tile is loaded under another access's guard"},
        Candidate{Cause::WrongBound,
                  "A thread loads for its whole row or column, so only the load's own coordinates count.",
                  {"Guard each load by its own coordinates", {edit}}},
        true};
}

} // namespace threadmap
