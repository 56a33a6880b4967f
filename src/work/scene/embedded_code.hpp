// The CUDA in a notebook's cells and in Python's strings. No Python is run.
#pragma once

#include "code/source/source.hpp"

namespace threadmap {

struct EmbeddedCode {
    std::string input; ///< what opens it: "course.ipynb#2"
    std::string place; ///< "cell 7", "line 12"
    std::vector<std::string> kernels;
    /// Its lines keep the numbers that they have in their file or cell.
    Source source;

    /// "cell 7: add, scale"
    std::string summary() const { return place + ": " + join(kernels, ", "); }
};

/// Whether it names a .py or .ipynb file, or with #N after that, one piece of it.
bool holds_embedded_code(std::string_view input);
/// Throws a Refusal if there is none.
std::vector<EmbeddedCode> embedded_code_in(const std::string& input);
/// The only piece, or the only one with that kernel. Otherwise it throws a Refusal that lists them.
Source choose_embedded_code(const std::string& input, std::string_view kernel);

} // namespace threadmap
