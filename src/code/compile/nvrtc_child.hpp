// What passes between threadmap and the process in which NVRTC compiles.
#pragma once

#include "code/compile/nvrtc.hpp"

namespace threadmap::nvrtc_child {

constexpr const char* flag = "--serve-compiler";

std::vector<Strings> request_for(const NvrtcJob& job);
NvrtcResult result_in(Strings reply);

} // namespace threadmap::nvrtc_child
