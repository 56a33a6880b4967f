// kernels/recorder, compiled, and taken apart into what is pasted into a kernel and what is linked to it.
#pragma once

#include "base/progress.hpp"
#include "recorder/layout.h"
#include "run/gpu/engine.hpp"

namespace threadmap::gpu {

class RecorderCode {
public:
    /// With `plain_arrays` it serves no T** and no struct of mixed types.
    RecorderCode(const RecorderCompiler& compiler, recorder::Variant variant, bool plain_arrays, Progress& progress);

    recorder::Variant variant() const { return variant_; }
    /// A module of its own, so that the driver compiles it once and keeps it in its cache.
    const std::string& library() const { return library_; }
    /// Of all that the library defines.
    const std::string& declarations() const { return declarations_; }
    /// A scope of PTX, for a function that is marked PASTED.
    const std::string& pasted(std::string_view name) const { return pasted_.at(std::string(name)); }

private:
    void add_function(std::string_view text);

    recorder::Variant variant_;
    std::string library_, declarations_;
    std::map<std::string, std::string> pasted_;
};

/// A whole module, of the kernels that prepare a record and add it up.
std::string compile_totals(const RecorderCompiler& compiler, Progress& progress);

/// The oldest version of PTX that serves a target, so that older drivers take it.
std::string ptx_header(int target, bool has_byte_floats = false);

} // namespace threadmap::gpu
