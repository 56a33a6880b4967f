// What is added to a program that does not compile as it is written. Each is learnt from an error.
#pragma once

#include "code/build/build_log.hpp"
#include "code/build/program_text.hpp"

#include <map>

namespace threadmap {

/// The resources that stand in for headers that the user lacks.
constexpr std::string_view stand_in_folder = "kernels/programs/";

struct Supplements {
    /// Returns whether another try could go better.
    bool learn_from(const std::vector<BuildMessage>& errors, const ProgramText& text);
    /// What comes before the first line of a source.
    std::string prelude(const ProgramText& text, const std::vector<Setting>& sizes, bool is_cuda) const;
    std::vector<Diagnostic> warnings(const ProgramText& text) const;

    /// Headers that are nowhere, and are taken to be empty.
    std::vector<BuildMessage> missing_headers;
    std::map<std::string, std::string> headers_for_names; ///< to include, each with the first name that needed it
    bool needs_cpp20 = false;
};

/// With `void main` as `int main`, which is all that the host compiler takes. Every line keeps its number.
std::string with_standard_main(const std::string& text);

} // namespace threadmap
