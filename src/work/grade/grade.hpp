// Checks a job, and grades many files against one scene. A file that cannot be run is a grade like any other.
#pragma once

#include "base/diagnostic.hpp"
#include "judge/pipeline/runner.hpp"
#include "work/scene/scene.hpp"

#include <functional>

namespace threadmap {

/// Told of a run as soon as it is judged, before causes are looked for.
using OnVerdict = std::function<void(const Analysis&)>;

/// Runs a job and, unless only the map is wanted, names the causes of its errors.
Outcome check(const Job& job, Runner& runner, const RunOptions& options, Progress& progress,
              const OnVerdict& on_verdict = {});

/// What --strict makes of a run that was not checked in full; unset if it was.
std::optional<Refusal> strict_refusal(const Analysis& analysis);

/// A scene checked at its own sizes, and then at each of Scene::sizes until one fails.
struct CheckedScene {
    Outcome own;
    /// The run that failed, or else the first that was checked only in part, or else `own`.
    Outcome telling;
    std::string at_sizes; ///< of `telling`: "At n=33: "; empty for its own
};
CheckedScene check_at_all_sizes(const Scene& scene, Runner& runner, const RunOptions& options, Progress& progress,
                                const OnVerdict& on_verdict = {});

struct Grade {
    enum class Result : u8 { Passed, Failed, Refused }; ///< in the order of the exit statuses
    std::string input;
    Result result = Result::Passed;
    std::string summary;
    /// CheckedScene::telling. Exactly one of the two is set.
    std::optional<Outcome> outcome;
    std::optional<Refusal> refusal;

    bool is_incomplete() const { return outcome && outcome->analysis.status() == CheckStatus::Incomplete; }
};

/// The scene's launch, sizes and expectations, ready for anyone's source.
Scene task_of(const Scene& scene, Runner& runner, const RunOptions& options, Progress& progress);

/// The task with the source of `file` in place of its own.
Scene submission(Scene task, const std::string& file, Runner& runner, Progress& progress);

/// Checks the scene that `open` gives at all its sizes. With `strict`, a run that was not checked in full is refused.
Grade grade(const std::string& input, const std::function<Scene()>& open, bool strict, Runner& runner,
            const RunOptions& options, Progress& progress);

} // namespace threadmap
