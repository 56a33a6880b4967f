#include "judge/diagnose/sized_calls.hpp"

#include "code/syntax/size_constants.hpp"
#include "code/syntax/values.hpp"

#include <ranges>

namespace threadmap {
namespace {

using enum Node::Kind;

std::vector<SizedCall> sized_calls(const Suspect& suspect) {
    std::vector<SizedCall> calls;
    for (const Node* const call : suspect.syntax->file().find(of_kind(Call))) {
        const Node& own = *call;
        if (own.is_any(Call, {"cudaMalloc", "cudaMallocManaged", "cudaMallocHost", "cudaHostAlloc", "cudaMallocAsync"}))
            calls.push_back({call, &own[2], {pointer_in(suspect, own[1])}});
        else if (own.is_any(Call, {"cudaMemset", "cudaMemsetAsync"}))
            calls.push_back({call, &own[3], {pointer_in(suspect, own[1])}});
        else if (own.is_any(Call, {"cudaMemcpy", "cudaMemcpyAsync", "cudaMemcpyToSymbol", "cudaMemcpyFromSymbol"}))
            calls.push_back({call, &own[3], {pointer_in(suspect, own[1]), pointer_in(suspect, own[2])}});
        else if (const Node& user = own.user(); own.is(Call, "malloc"))
            calls.push_back(
                {call, &own[1], {user.is(Variable) ? HostPointer{&user, ""} : pointer_in(suspect, user[0])}});
    }
    std::erase_if(calls, [](const SizedCall& each) { return each.size->span.empty(); });
    return calls;
}

} // namespace

HostPointer pointer_in(const Suspect& suspect, const Node& argument, int calls_left) {
    const Node* given = &argument.plain();
    if (given->is(Unary, "&")) given = &(*given)[0].plain();
    if (given->is(Call, "data")) given = &(*given)[0][0];
    const Node* const variable = given->is(Name) ? given->declaration : nullptr;
    if (variable != nullptr && variable->role == Node::Role::Parameter && calls_left > 0)
        if (const Nodes passed = values_of(*variable); passed.size() == 1)
            return pointer_in(suspect, *passed.front(), calls_left - 1);
    return {variable, variable == nullptr ? suspect.text_of(*given) : ""};
}

SizedCalls::SizedCalls(Suspect& suspect) : suspect_(suspect), calls_(sized_calls(suspect)) {}

bool SizedCalls::makes(const SizedCall& allocation, const ProgramStep& step) const {
    if (step.kind != ProgramStep::Kind::Allocate || !allocation.call->spans_line(step.line)) return false;
    // Several may stand on one line.
    const std::optional<s64> asked = value_of(suspect_, *allocation.size);
    return !asked || std::cmp_equal(*asked, step.bytes);
}

std::optional<u32> SizedCalls::allocated_by(const SizedCall& allocation) const {
    for (const ProgramStep& step : suspect_.plan.program->steps)
        if (makes(allocation, step)) return step.array;
    return std::nullopt;
}

std::vector<TextEdit> SizedCalls::in_twins(const SizedCall& own, const TextEdit& edit,
                                           const std::function<bool(const SizedCall&)>& test) const {
    const Span size = own.size->span;
    if (edit.offset < size.begin || edit.offset > size.end) return {edit};
    std::vector<TextEdit> edits;
    for (const SizedCall& other : calls_)
        if (suspect_.text_of(*other.size) == suspect_.text_of(*own.size) &&
            other.call->function() == own.call->function() && test(other))
            edits.push_back({edit.offset - size.begin + other.size->span.begin, edit.length, edit.replacement});
    return edits;
}

void SizedCalls::propose(Cause cause, const std::string& why, const SizedCall& own, const Wanted& wanted,
                         int farthest) {
    const auto serves_the_same_array = [&](const SizedCall& other) {
        return std::ranges::any_of(calls_, [&](const SizedCall& link) {
            return link.shares_a_pointer_with(own) && link.shares_a_pointer_with(other) &&
                   (own.allocates() || !other.allocates());
        });
    };
    std::vector<Rewrite> rewrites = rewrites_of(suspect_, *own.size, wanted);
    // A size's definition may serve other arrays too, for which it is right.
    const auto in_the_call =
        std::ranges::find_if(rewrites, [&](const Rewrite& each) { return each.is_within(*own.size); });
    const std::size_t place = in_the_call - rewrites.begin();
    const bool adds_it = place >= most_rewrites && place < rewrites.size();
    if (adds_it) std::swap(rewrites[most_rewrites], *in_the_call);
    for (const Rewrite& rewrite : rewrites | std::views::take(most_rewrites + (adds_it ? 1 : 0))) {
        if (rewrite.distance > farthest || (rewrite.distance > 0 && names_a_block_size(rewrite.edit.replacement)))
            continue;
        const auto propose_in = [&](const std::function<bool(const SizedCall&)>& test) {
            suspect_.propose(cause, why, rewrite.description, in_twins(own, rewrite.edit, test), true);
        };
        if (rewrite.distance == 0)
            propose_in([&](const SizedCall& other) { return own.allocates() || !other.allocates(); });
        propose_in(serves_the_same_array);
        propose_in([&](const SizedCall& other) { return own.allocates() || !other.allocates(); });
    }
}

} // namespace threadmap
