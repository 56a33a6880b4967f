// Lessons as a folder of pages that link to each other, which needs no server.
#pragma once

#include "judge/pipeline/runner.hpp"
#include "work/scene/scene.hpp"

namespace threadmap::handout {

/// The scenes of a folder, in the order of their files' names. Throws a Refusal if it has none.
std::vector<Lesson> lessons_in(const std::string& folder);

/// A page for each, and index.html. Nothing is written unless all can be made. Needs a current OpenGL context.
void write_site(const std::vector<Lesson>& lessons, const std::string& title, const std::string& folder, Runner& runner,
                const RunOptions& options, Progress& progress);

} // namespace threadmap::handout
