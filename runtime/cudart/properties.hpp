// The device that a program sees: a typical one of the compute capability that threadmap was asked for.
#pragma once

#include "calls.hpp"

namespace threadmap::runtime {

cudaDeviceProp properties_of(int device);

} // namespace threadmap::runtime
