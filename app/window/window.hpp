// The interactive window.
#pragma once

#include "judge/pipeline/runner.hpp"
#include "work/scene/embedded_code.hpp"
#include "work/scene/scene.hpp"

#include <optional>
#include <string>

namespace threadmap::window {

struct Start {
    /// Unset, the window restores its last state, or opens the first lesson.
    std::optional<Scene> scene;
    std::string input; ///< what `scene` was opened from
    /// From the command line, which alone can lift a program's confinement.
    RunOptions run;
    std::vector<EmbeddedCode> pieces; ///< to choose from
};

/// Returns when the window is closed. Throws a Refusal if none can be opened.
void run(const Start& start);

} // namespace threadmap::window
