// An array's element, from a C++ type or from a type's name.
#pragma once

#include "run/launch/array.hpp"
#include "run/launch/slots.hpp"

namespace threadmap {

/// Sets the element to this type. If it is an array type, returns its extents.
std::vector<u64> set_element(Array& array, const debug::DebugInfo& debug, debug::TypeId type);

/// "uint" for "unsigned int": as flags name a type.
std::string short_name_of(const std::string& type);
/// "float", "uchar4". Returns whether it knows the name.
bool set_element(Array& array, std::string_view type_name);

struct Pointee {
    std::size_t tables = 0;         ///< 1 for T**
    std::vector<u64> inner_extents; ///< of `float (*)[16]`
};

/// Sets the element to what the slot points to. For an untyped one, the kernel's casts decide.
Pointee set_element(Array& array, const Compiled& code, const Slot& slot);

} // namespace threadmap
