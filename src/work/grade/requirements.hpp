// Whether a run does its work in the way that a teacher asks.
#pragma once

#include "judge/pipeline/runner.hpp"
#include "work/scene/scene.hpp"

namespace threadmap {

struct Judgement {
    bool is_met = false;
    std::string detail; ///< a sentence
};

/// Its own, or else one that says what it asks. `args` are what its limits may use. Throws a Refusal for a kind, a
/// measure or a limit that is not known.
std::string name_of(const Requirement& requirement, const std::vector<Setting>& args);

/// `outcome` has its costs counted. What could not be counted is not met.
Judgement judge(const Requirement& requirement, const std::vector<Setting>& args, const Outcome& outcome,
                Progress& progress);

} // namespace threadmap
