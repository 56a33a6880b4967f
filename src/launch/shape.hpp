// An array's element type and axes, from C++ types and from --array and --fill.
#pragma once

#include "base/npy.hpp"
#include "compile/compiler.hpp"
#include "launch/array.hpp"
#include "launch/sizes.hpp"
#include "launch/slots.hpp"

namespace threadmap {

constexpr std::size_t max_axes = 6;
constexpr u64 max_cells = u64{1} << 36U;

/// Sets the element to this type. If it is an array type, returns its extents.
std::vector<u64> set_element(Array& array, const debug::DebugInfo& debug, debug::TypeId type);
/// "float", "uchar4". Returns whether it knows the name.
bool set_element(Array& array, std::string_view type_name);

struct Pointee {
    std::size_t tables = 0;         ///< 1 for T**
    std::vector<u64> inner_extents; ///< of `float (*)[16]`
};
/// Sets the element to what the slot points to. For an untyped one, the kernel's casts decide.
Pointee set_element(Array& array, const Compiled& code, const Slot& slot);

/// "n:32, c:w of pitch as float". The element must be set; `inner_extents` are added unless they are there.
void set_shape(Array& array, std::string_view text, const std::vector<u64>& inner_extents, const Sizes& sizes);
/// Names the axes that have no name, and refuses an array beyond the limits.
void set_axes(Array& array, std::vector<Axis> axes);
void set_fill(Array& array, const std::string& how);
/// `cells`, converted and laid out as `array` is. Refuses another shape; `path` is for that message.
std::vector<u8> laid_out_like(const Array& array, const Npy& cells, const std::string& path);

} // namespace threadmap
