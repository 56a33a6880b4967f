// The launch of the user's own code: a control for each parameter. A field left empty shows, dimmed, what
// main says or what threadmap guessed.
#pragma once

#include "judge/pipeline/runner.hpp"
#include "state/file_chooser.hpp"

namespace threadmap::window {

class LaunchPanel {
public:
    /// `outcome` is that of the last run that worked, if any has.
    void draw(Job& job, const Outcome* outcome, FileChooser& chooser);

private:
    void draw_launch(Job& job, const Outcome* outcome);
    void draw_more(Job& job, const Outcome* outcome);

    bool shows_launch_ = false; ///< in place of a program's own fields
    std::string new_name_;
};

} // namespace threadmap::window
