// Runs one job at many sizes, and shrinks a failure to the smallest size that shows it.
#pragma once

#include "pipeline/runner.hpp"

#include <functional>

namespace threadmap {

/// An --arg, or a size in a program's main, and the values to give it.
struct Variation {
    std::string name;
    std::vector<s64> values;
};

/// From "1..64", "8..64:8" or "3,5,7".
Variation variation_from(const Setting& flag);

struct Trial {
    enum class Result : u8 { Passed, Failed, Refused };
    std::vector<s64> sizes; ///< one for each of Sweep::names
    Result result = Result::Passed;
    std::string verdict;
    std::vector<FindingKind> errors;
};

struct Sweep {
    std::vector<std::string> names;
    std::vector<Trial> trials;
    std::optional<Trial> smallest_failure;
};

/// Awkward values (non-square, prime, one off a multiple of the block) for each size of the outcome.
std::vector<Variation> awkward_variations(const Outcome& outcome);

/// Tries every combination, or a spread of them if there are too many. `on_trial` may be empty.
Sweep sweep(const Outcome& outcome, const std::vector<Variation>& variations, Runner& runner, const RunOptions& options,
            Progress& progress, const std::function<void(const Trial&)>& on_trial);

/// The outcome's job at other sizes.
Job with_sizes(const Outcome& outcome, const std::vector<Setting>& sizes);

/// A few sets of sizes near the outcome's own. With `only_if_even`, none unless its own are equal or divide evenly.
std::vector<std::vector<Setting>> nearby_awkward_sizes(const Outcome& outcome, bool only_if_even);
/// Sizes of a few blocks, with the same order and remainders. Empty if the launch does not follow them.
std::vector<Setting> miniature_sizes(const Outcome& outcome);

} // namespace threadmap
