// A large launch is searched at a small size that fails in the same way. The fix is then run at the real size.
#pragma once

#include "judge/diagnose/search.hpp"

namespace threadmap {

/// `find` is given the small run.
std::optional<Proof> proof_from_a_miniature(const Outcome& failed, Search& search,
                                            const std::function<std::optional<Proof>(Outcome&)>& find);

} // namespace threadmap
