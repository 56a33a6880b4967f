// What a whole program is given, as the user gives it. docs/programs.md describes the flags.
#pragma once

#include "base/numbers.hpp"

#include <string>
#include <vector>

namespace threadmap {

struct ProgramSpec {
    std::vector<std::string> with; ///< the paths of its other sources
    std::vector<std::string> argv;
    std::string input; ///< the path of its standard input; empty for none
    std::string entry; ///< a host function to call in place of main
    u32 devices = 0;   ///< 0 for one, unless the program takes more for granted
    /// The path of a program that the user built, which then has no source in the job. No scene holds it.
    std::string executable;

    bool operator==(const ProgramSpec&) const = default;
};

} // namespace threadmap
