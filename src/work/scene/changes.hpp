// The scenes that a scene's steps, variants and task stand for.
#pragma once

#include "work/scene/scene.hpp"

namespace threadmap {

/// Formulas become code if the change needs that. Throws a Refusal for an edit of text that the code lacks.
Scene changed(Scene scene, const Change& change);

/// One for each step. A change of code or size lasts through the later steps; one of the view is only its own step's.
std::vector<Scene> scenes_of_steps(const Scene& scene);

/// With its task begun, so with nothing left in Task::start.
Scene with_task_started(const Scene& scene);

/// With its task's solution in place, if it has one.
Scene with_task_solved(const Scene& scene);

/// A [[step]] table that turns `from` into `to`, for the user to paste into a scene.
std::string step_between(const Scene& from, const Scene& to);

} // namespace threadmap
