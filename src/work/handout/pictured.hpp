// From a scene to the picture that it shows.
#pragma once

#include "draw/diagrams/diagram.hpp"
#include "work/scene/scene.hpp"

namespace threadmap::handout {

/// Of a run, or of the step of its timeline that the view asks for.
render::PicturePtr picture_of(const Outcome& outcome, const View& view, Runner& runner, const RunOptions& options,
                              Progress& progress);

/// Calls `work`, and puts `where` before the message of a Refusal, unless it is empty.
void refuse_with_place(const std::string& where, const std::function<void()>& work);

} // namespace threadmap::handout
