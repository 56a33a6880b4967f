// All that the panels need of the desktop, so that tests can stand in for it.
#pragma once

#include "run/gpu/engine.hpp"
#include "state/file_chooser.hpp"

#include <functional>
#include <optional>
#include <string>

namespace threadmap::window {

struct Platform {
    /// Ends the wait for events. Any thread may call it.
    std::function<void()> wake;
    FileDialog choose_file;
    std::function<void()> close;
    gpu::SharedGlContext gl;
    /// Throws a Refusal if the desktop has no means to.
    std::function<void(const std::string&)> copy_png;
};

} // namespace threadmap::window
