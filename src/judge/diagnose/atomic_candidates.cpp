// Updates that should be atomic.
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"

#include <fmt/format.h>

#include <map>

namespace threadmap {
namespace {

using enum Node::Kind;

/// `*p` or `p[0]` for the address `p`, and `x` for `&x`.
bool is_the_cell_at(const Suspect& suspect, const Node& node, const Node& address) {
    if (address.is(Unary, "&"))
        return node.kind == address[0].kind && suspect.text_of(node) == suspect.text_of(address[0]);
    return (node.is(Unary, "*") || (node.is(Subscript) && node[1].equals(0))) &&
           suspect.text_of(node[0]) == suspect.text_of(address);
}

class AtomicMaker {
public:
    explicit AtomicMaker(const Suspect& suspect) : suspect_(suspect) {}

    std::optional<TextEdit> edit_for(const Node& statement) const {
        for (const Node* const step : statement.find([](const Node& node) { return node.is_any(Unary, {"++", "--"}); }))
            if (is_shared((*step)[0])) return replacing(step->span, call(step->name.substr(1), (*step)[0], "1"));
        const Node& step = statement[0];
        if (step.is(Call, "atomicExch")) return for_an_exchange(step);
        if (!step.is(Assignment) || !is_shared(step[0])) return std::nullopt;
        const Node& target = step[0];
        const Node& value = step[1].plain();
        const auto whole = [&](const std::string& name, std::string_view operand) -> std::optional<TextEdit> {
            const std::string sign = sign_of(name);
            return atomics().contains(sign) ? std::optional(replacing(step.span, call(sign, target, operand)))
                                            : std::nullopt;
        };
        if (step.name != "=") return whole(step.name.substr(0, step.name.size() - 1), suspect_.text_of(step[1]));
        const Nodes operands = value.is(Call) ? Nodes(value.arguments().begin(), value.arguments().end())
                                              : operands_of(value, {value.name});
        if (operands.size() > 1 && is_same(*operands.front(), target) && (value.name != "-" || operands.size() == 2))
            return whole(value.name, suspect_.syntax->text_of({operands[1]->span.begin, operands.back()->span.end}));
        if (operands.size() > 1 && is_same(*operands.back(), target) && value.name != "-")
            return whole(value.name, suspect_.syntax->text_of({operands[0]->span.begin, operands.end()[-2]->span.end}));
        // int old = a[i]; a[i] = old + 1;
        if (const Node& old = value_at(value[0]);
            value.is(Binary, "+") && is_same(old, target) && old.statement() == statement.beside(-1))
            return replacing({old.span.begin, step.span.end}, call("+", target, suspect_.text_of(value[1])));
        // int old = a[i]; int sum = old + 1; a[i] = sum;
        if (const Node &sum = value_at(value).plain(), &old = value_at(sum[0]);
            sum.is(Binary, "+") && sum.statement() == statement.beside(-1) && is_same(old, target) &&
            old.statement() == statement.beside(-2) && !sum[1].is_data && !sum[1].has(named(sum[0].name)))
            return replacing({old.span.begin, statement.span.end},
                             call("+", target, suspect_.text_of(sum[1])) +
                                 suspect_.syntax->text_of({old.span.end, sum.statement().span.end}));
        // int sum = a[i]; sum += 1; a[i] = sum;
        if (const Node &old = value_at(value), &add = statement.beside(-1)[0];
            is_same(old, target) && old.statement() == statement.beside(-2) && is_same(add[0], value) &&
            (add.is(Unary, "++") || (add.is(Assignment, "+=") && !add[1].is_data && !add[1].has(named(value.name)))))
            return replacing({old.span.begin, statement.span.end},
                             call("+", target, add.is(Unary) ? "1" : suspect_.text_of(add[1])) +
                                 suspect_.syntax->text_of({old.span.end, add.statement().span.end}));
        // if (v > a[i]) a[i] = v;
        const Node& branch = statement.lone_test();
        const Node& test = branch.test();
        if (!test.is_any(Binary, {"<", ">"}) || (!is_same(test[0], target) && !is_same(test[1], target)))
            return std::nullopt;
        const bool keeps_the_larger = (test.name == ">") == is_same(test[1], target);
        return replacing(branch.span, call(keeps_the_larger ? "max" : "min", target, suspect_.text_of(step[1])) + ";");
    }

private:
    /// `atomicExch(p, max(*p, v))`, of which only the store is atomic.
    std::optional<TextEdit> for_an_exchange(const Node& exchange) const {
        const Node& value = exchange[2].plain();
        const std::size_t first = value.is(Call) ? 1 : 0;
        for (const std::size_t side : {0, 1})
            if (const Node& cell = value[first + side].plain(); is_the_cell_at(suspect_, cell, exchange[1]) &&
                                                                atomics().contains(sign_of(value.name)) &&
                                                                value.name != "-")
                return replacing(exchange.span,
                                 call(sign_of(value.name), cell, suspect_.text_of(value[first + 1 - side])));
        return std::nullopt;
    }

    static std::string sign_of(const std::string& name) {
        return Names{"fmax", "fmaxf", "fmin", "fminf"}.contains(name) ? name.substr(1, 3) : name;
    }

    static const std::map<std::string, std::string>& atomics() {
        static const std::map<std::string, std::string> by_sign{
            {"+", "atomicAdd"}, {"-", "atomicAdd"},   {"|", "atomicOr"},   {"&", "atomicAnd"},
            {"^", "atomicXor"}, {"max", "atomicMax"}, {"min", "atomicMin"}};
        return by_sign;
    }

    /// Whether other threads may come to it, as they do not to a local variable.
    static bool is_shared(const Node& target) {
        const Node* const variable = target.plain().is(Name) ? target.plain().declaration : nullptr;
        return variable == nullptr || variable->role != Node::Role::None || !variable->function();
    }

    bool is_same(const Node& one, const Node& other) const {
        return one && replace_all(suspect_.text_of(one.plain()), " ", "") ==
                          replace_all(suspect_.text_of(other.plain()), " ", "");
    }

    /// CUDA has none for floating point. Their bits are ordered as integers are, and in reverse where they are
    /// negative.
    static std::string real_extreme(const std::string& sign, int bits, const std::string& address,
                                    std::string_view value) {
        return fmt::format("{0}({1}) >= 0 ? (void){2}(({4}*)({5}), {0}({1})) : (void){3}((unsigned {4}*)({5}), "
                           "(unsigned {4}){0}({1}))",
                           bits == 64 ? "__double_as_longlong" : "__float_as_int", value, atomics().at(sign),
                           atomics().at(sign == "max" ? "min" : "max"), bits == 64 ? "long long" : "int", address);
    }

    std::string call(const std::string& sign, const Node& target, std::string_view operand) const {
        const Node& place = target.plain();
        const std::string address =
            place.is(Unary, "*") && place.macro.empty() ? suspect_.text_of(place[0]) : "&" + suspect_.text_of(target);
        if (target.sort == Node::Sort::Real && (sign == "max" || sign == "min"))
            return real_extreme(sign, target.bits, address, operand);
        return sign == "-" ? fmt::format("atomicAdd({}, -({}))", address, operand)
                           : fmt::format("{}({}, {})", atomics().at(sign), address, operand);
    }

    const Suspect& suspect_;
};

} // namespace

void propose_atomics(Suspect& suspect) {
    const std::set<int> lines = suspect.racing_lines();
    const Finding& race = *suspect.error(FindingKind::Race);
    // Only an array's first few races are findings, so other updates of its fixed cells are taken along.
    const auto follows_one = [&](const Node& node) {
        const Node& target = node[0][0];
        return node.is(Evaluation) && node[0].is(Assignment) && target.terms == 0 &&
               goes_by(suspect.plan.arrays[*race.array], target.root().name) && !node.is_lone_body() &&
               node.parent->spans_any(lines);
    };
    std::vector<TextEdit> edits;
    for (const Statement& statement : suspect.statements)
        if (const Node& node = *statement.node;
            ((node.is(Evaluation) || node.is(Declarations)) && node.spans_any(lines)) || follows_one(node))
            if (const std::optional<TextEdit> edit = AtomicMaker(suspect).edit_for(node)) edits.push_back(*edit);
    suspect.propose_all_or_each(
        Cause::MissingAtomic,
        fmt::format("Up to {} updates read a cell of {} and write it back, and those that overlap are lost.",
                    grouped(suspect.outcome.record->arrays[*race.array].writes->totals.max_count),
                    suspect.plan.arrays[*race.array].name),
        "Update the cell atomically", edits);
}

void propose_results_of_atomics(Suspect& suspect) {
    const std::set<int> lines = suspect.racing_lines();
    for (const Node* const count : suspect.where(calling({"atomicAdd", "atomicInc"}))) {
        const Node& own = *count->parent;
        const bool adds_one = count->name == "atomicInc" || (*count)[2].equals(1);
        if (!own.is(Evaluation) || !adds_one || count->function().has(named("slot"))) continue;
        for (const int side : {1, -1}) {
            const Node& store = own.beside(side);
            if (!store.is(Evaluation) || !store.spans_any(lines) || !store[0].is(Assignment, "=")) continue;
            const Nodes reads =
                store[0][0][1].find([&](const Node& node) { return is_the_cell_at(suspect, node, (*count)[1]); });
            if (reads.size() != 1) continue;
            suspect.propose(Cause::MissingAtomic,
                            fmt::format("Line {} reads the counter apart from the atomic, and other threads may "
                                        "change it in between. The atomic returns this thread's own place.",
                                        store.line),
                            "Use what the atomic returns",
                            {replacing(reads.front()->span, "slot"), suspect.removal(own),
                             before(store, fmt::format("auto slot = {}{};{}", suspect.text_of(*count),
                                                       side == 1 ? " + 1" : "", suspect.new_line(store)))},
                            true);
        }
    }
}

void propose_atomic_sums(Suspect& suspect) {
    const Finding& race = *suspect.error(FindingKind::Race);
    const auto clears_it = [&](const ProgramStep& step) {
        return step.kind == ProgramStep::Kind::Set && step.array == race.array;
    };
    // Threads that only repeat one another's work would read the same cells too.
    const auto is_shared_out = [&](const ArrayRecord& input) {
        return input.writes->totals.touched == 0 && input.reads->totals.max_count == 1 &&
               input.reads->totals.touched > 1;
    };
    if (!suspect.plan.program || std::ranges::none_of(suspect.plan.program->steps, clears_it) ||
        std::ranges::none_of(suspect.outcome.record->arrays, is_shared_out) ||
        !std::ranges::all_of(race.witnesses,
                             [&](const Witness& each) { return each.writes && each.line == race.line; }))
        return;
    for (const Node* const cell : suspect.accesses_to(*race.array, race.line)) {
        const Node& store = cell->user();
        // The largest of several, or a partial result in the wrong place, is no term of a sum.
        const auto picks_one = [](const Node& node) {
            return (node.is(Call) &&
                    (node.name.contains("max") || node.name.contains("min") || node.name.contains("sync"))) ||
                   (node.is(If) && node.test().is_data);
        };
        if (store.is(Assignment, "=") && store[0] == *cell && store.spans_line(race.line) &&
            store[1].plain().is(Binary, "*") && !suspect.has(picks_one) && !store.around(picks_one))
            suspect.propose(Cause::MissingAtomic,
                            fmt::format("Several threads each store a product in a cell of {}, which was cleared as "
                                        "for a sum, and only one is kept.",
                                        suspect.plan.arrays[*race.array].name),
                            "Add them up atomically",
                            {replacing(store.span, fmt::format("atomicAdd(&{}, {})", suspect.text_of(*cell),
                                                               suspect.text_of(store[1])))});
    }
}

} // namespace threadmap
