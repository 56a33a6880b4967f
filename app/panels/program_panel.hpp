// What a whole program is built with and given: arguments, standard input, other sources, an entry and devices.
#pragma once

#include "judge/pipeline/runner.hpp"
#include "state/file_chooser.hpp"

namespace threadmap::window {

/// It may be one that could not be built yet, for want of these very fields. `outcome` may be null.
bool is_a_program(const Job& job, const Outcome* outcome);

/// `program` must outlive a file dialog.
void draw_program_fields(ProgramSpec& program, const Outcome* outcome, FileChooser& chooser);

} // namespace threadmap::window
