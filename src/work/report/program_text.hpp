// What a whole program did and printed, for a terminal. Both parts stay short whatever the program does.
#pragma once

#include "judge/pipeline/runner.hpp"
#include "work/report/ink.hpp"

namespace threadmap::report {

constexpr std::size_t most_printed_lines = 40;
constexpr std::size_t longest_printed_line = 240;

/// The outcome must be that of a program.
std::string timeline_text(const Outcome& outcome, Ink ink);
/// Standard output, standard error, and how it ended.
std::string output_text(const ProgramRun& program, Ink ink);

} // namespace threadmap::report
