#include "judge/diagnose/miniature.hpp"

#include "judge/diagnose/evidence.hpp"
#include "judge/diagnose/other_sizes.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {

std::optional<Proof> proof_from_a_miniature(const Outcome& failed, Search& search,
                                            const std::function<std::optional<Proof>(Outcome&)>& find) {
    const std::vector<Setting> sizes = miniature_sizes(failed);
    std::optional<Outcome> small = sizes.empty() ? std::nullopt : search.run(with_sizes(failed, sizes));
    const std::optional<Proof> found = small ? find(*small) : std::nullopt;
    if (!found) return std::nullopt;
    // The same change, worked out at the real size, is explained in the user's own numbers.
    std::vector<Candidate> alike = candidates_for(failed);
    std::erase_if(alike, [&](const Candidate& candidate) {
        return candidate.cause != found->candidate.cause || candidate.fix.edits != found->candidate.fix.edits;
    });
    if (alike.empty() && found->candidate.fix.flags.empty() && !found->outcome.analysis.has_errors())
        alike.emplace_back(found->candidate).explanation =
            fmt::format("At {}: {}", to_string(sizes, ", "), uncapitalised(found->candidate.explanation));
    for (const Candidate& candidate : alike)
        if (const auto tried = search.run_as_a_fix(failed, candidate);
            tried && errors_missing_from(*tried, found->outcome) == 0)
            return Proof{candidate, *tried, found->has_a_rival};
    return std::nullopt;
}

} // namespace threadmap
