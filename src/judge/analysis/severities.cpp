#include "judge/analysis/severities.hpp"

#include "base/diagnostic.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

std::string kind_in(const std::string& entry) {
    return entry.substr(0, entry.find(':'));
}

std::vector<Finding*> named_by(const Plan& plan, const std::vector<std::string>& entries, std::string_view flag,
                               std::span<Finding> findings) {
    std::vector<Finding*> named;
    for (const std::string& entry : entries) {
        const std::string name = kind_in(entry);
        const std::optional<FindingKind> kind = finding_kind_named(name);
        if (!kind)
            throw Refusal(fmt::format("{}: '{}' is no kind of finding", flag, name),
                          "The kinds are those in brackets after each finding, such as gap or race.");
        const u32 array = name == entry ? no_array : array_named(plan, entry.substr(name.size() + 1), flag);
        for (Finding& finding : findings)
            if (finding.kind == *kind && (array == no_array || finding.array == array)) named.push_back(&finding);
    }
    return named;
}

} // namespace

void set_severities(const Plan& plan, const std::vector<std::string>& allowed, const std::vector<std::string>& denied,
                    std::span<Finding> findings) {
    const std::vector<Finding*> errors = named_by(plan, denied, "--deny", findings);
    for (Finding* const finding : named_by(plan, allowed, "--allow", findings))
        if (!std::ranges::contains(errors, finding)) finding->severity = Severity::Note;
    for (Finding* const finding : errors)
        finding->is_denied |= std::exchange(finding->severity, Severity::Error) != Severity::Error;
}

bool denies_a_cost(const std::vector<std::string>& denied) {
    return std::ranges::any_of(denied, [](const std::string& entry) {
        using enum FindingKind;
        return std::ranges::contains(std::array{Uncoalesced, BankConflict, IdleThreads},
                                     finding_kind_named(kind_in(entry)));
    });
}

} // namespace threadmap
