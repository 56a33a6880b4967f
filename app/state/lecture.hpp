// A scene's steps while they are presented. Each is a document of its own, which stays live, and the scene that holds
// them waits, untouched, until the lecture ends.
#pragma once

#include "work/workspace/history.hpp"

namespace threadmap::window {

struct Lecture {
    workspace::Document waiting;
    workspace::History waiting_history;
    std::vector<Scene> scenes;
    std::size_t step = 0;

    const Stage& stage() const { return waiting.scene.course.steps[step]; }
};

} // namespace threadmap::window
