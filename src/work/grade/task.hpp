// Checks what a learner has done about a lesson's task.
#pragma once

#include "judge/pipeline/runner.hpp"
#include "work/grade/marks.hpp"
#include "work/scene/scene.hpp"

#include <set>

namespace threadmap {

/// A puzzle is a task too, even with no [task].
bool has_a_task(const Scene& scene);

/// The prediction's array with nothing in it yet, and then with the thread's cells lit.
View view_of_the_question(const Scene& scene);
View view_of_the_answer(const Scene& scene);
/// Those that the prediction's thread touches. Throws a Refusal if there are none.
std::set<s64> cells_to_predict(const Task& task, const Outcome& outcome, Progress& progress);

/// `attempt` is a scene whose task has been started, on `starting_code`. It must be right at all its sizes, meet its
/// requirements and, if the solution is code, leave the same values.
Marks mark_task(const Scene& attempt, const std::string& starting_code, Runner& runner, const RunOptions& options,
                Progress& progress);

} // namespace threadmap
