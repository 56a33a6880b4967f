// The words of a command line that are meant for the user's program. They are set aside before parsing, as a parser
// gives a meaning of its own to "", "[a,b]", "{}" and words that start with a dash.
#pragma once

#include <string>
#include <vector>

namespace threadmap::cli {

struct ProgramWords {
    std::vector<std::string> own;     ///< threadmap's, without its name
    std::vector<std::string> argv;    ///< the value of each --argv
    std::vector<std::string> command; ///< what follows `run ... --`
};
ProgramWords sort_words(const std::vector<std::string>& command_line);

/// As a shell finds it: a name with no slash is looked for along PATH. Throws a Refusal.
std::string find_program(const std::string& name);

} // namespace threadmap::cli
