#include "judge/diagnose/typed_sizes.hpp"

#include "code/syntax/values.hpp"
#include "judge/diagnose/host_launch.hpp"
#include "judge/diagnose/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

namespace threadmap {
namespace {

using enum Node::Kind;

/// The `n` of `n * sizeof(T)`, if the text does not tell its value; otherwise null.
const Node* typed_count_in(const Suspect& suspect, const Node& bytes) {
    Nodes factors = operands_of(resolved(bytes), {"*"});
    std::erase_if(factors, [](const Node* factor) { return factor->is(SizeOf); });
    const bool is_one = factors.size() == 1 && factors.front()->is(Name) && !value_of(suspect, *factors.front());
    return is_one ? factors.front()->declaration : nullptr;
}

} // namespace

void pass_typed_sizes(Suspect& suspect) {
    if (!suspect.plan.program || suspect.array == nullptr) return;
    const HostLaunch launch(suspect);
    const Node* const count = typed_count_in(suspect, launch.allocated_bytes(*suspect.array));
    if (count == nullptr || suspect.kernel().has(named(count->name))) return;
    const std::vector<TextEdit> passing = launch.edits_to_pass(count->type + " " + count->name, count->name);
    if (std::ranges::contains(passing, std::string::npos, &TextEdit::offset)) return;
    const std::regex bound(fmt::format(R"(( < | >= ){}\b)", suspect.array->elements()));
    const std::string in_names = "$1" + count->name;
    for (Candidate& guard : suspect.candidates) {
        const auto has_the_number = [&](const TextEdit& edit) { return std::regex_search(edit.replacement, bound); };
        if (guard.cause != Cause::MissingGuard || std::ranges::none_of(guard.fix.edits, has_the_number)) continue;
        for (TextEdit& edit : guard.fix.edits) edit.replacement = std::regex_replace(edit.replacement, bound, in_names);
        std::ranges::copy(passing, std::back_inserter(guard.fix.edits));
        std::ranges::stable_sort(guard.fix.edits, {}, &TextEdit::offset);
        guard.explanation = std::regex_replace(guard.explanation, bound, in_names);
        guard.fix.description =
            std::regex_replace(guard.fix.description, bound, in_names) + ", and pass " + count->name;
        guard.edits_the_host = true;
    }
}

} // namespace threadmap
