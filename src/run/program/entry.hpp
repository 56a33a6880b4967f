// --entry: a main that calls one of the source's host functions, with arguments from the flags.
#pragma once

#include "code/source/source.hpp"
#include "run/launch/array.hpp"
#include "run/launch/launch_spec.hpp"

namespace threadmap {

struct EntryCall {
    std::string main;              ///< for with_entry_as_main
    std::vector<Array> arrays;     ///< with their shapes and starting contents; each becomes managed memory
    std::vector<std::string> args; ///< the names of those that it uses
};

/// The source with the call's main after it, and its own under another name. Every line keeps its number.
std::string with_entry_as_main(const std::string& source, const EntryCall& call);

/// Throws a Refusal that names every flag that is missing.
EntryCall call_of_entry(const Source& source, const std::string& function, const LaunchSpec& spec,
                        const CompileOptions& options);

} // namespace threadmap
