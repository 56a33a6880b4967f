// Parts of the standard library that CUDA has too. They are slow to compile, so they come only when asked for:
// a name is asked for when the compiler misses it and it stands in a using declaration below.
#pragma once

#include <cuda/std/array>
#include <cuda/std/limits>
#include <cuda/std/tuple>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

namespace std {
using cuda::std::array, cuda::std::pair, cuda::std::make_pair, cuda::std::numeric_limits;
using cuda::std::bool_constant, cuda::std::false_type, cuda::std::integral_constant, cuda::std::true_type;
using cuda::std::conditional, cuda::std::conditional_t, cuda::std::enable_if, cuda::std::enable_if_t;
using cuda::std::is_floating_point, cuda::std::is_integral, cuda::std::is_same, cuda::std::is_same_v;
using cuda::std::is_floating_point_v, cuda::std::is_integral_v, cuda::std::is_arithmetic, cuda::std::is_arithmetic_v;
using cuda::std::is_signed, cuda::std::is_signed_v, cuda::std::is_unsigned, cuda::std::is_unsigned_v;
using cuda::std::is_pointer, cuda::std::is_pointer_v, cuda::std::remove_pointer, cuda::std::remove_pointer_t;
using cuda::std::decay, cuda::std::decay_t, cuda::std::remove_cv_t, cuda::std::remove_const_t, cuda::std::common_type_t;
using cuda::std::make_signed_t, cuda::std::make_unsigned, cuda::std::make_unsigned_t, cuda::std::declval;
using cuda::std::tuple, cuda::std::make_tuple, cuda::std::tie, cuda::std::get, cuda::std::byte;
using cuda::std::index_sequence, cuda::std::integer_sequence, cuda::std::make_index_sequence;
} // namespace std
