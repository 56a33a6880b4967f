// Parts of the standard library that CUDA has too. They are slow to compile, so they come only when asked for.
#pragma once

#include <cuda/std/array>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

namespace std {
using cuda::std::array, cuda::std::pair, cuda::std::make_pair, cuda::std::numeric_limits;
using cuda::std::bool_constant, cuda::std::false_type, cuda::std::integral_constant, cuda::std::true_type;
using cuda::std::conditional, cuda::std::conditional_t, cuda::std::enable_if, cuda::std::enable_if_t;
using cuda::std::is_floating_point, cuda::std::is_integral, cuda::std::is_same, cuda::std::is_same_v;
} // namespace std
