// A kernel's parameters, flattened into the single values that a launch must give.
#pragma once

#include "code/module/compiled.hpp"

namespace threadmap {

struct Slot {
    enum class Kind : u8 {
        Scalar,
        Pointer,
        Image,     ///< a texture or a surface object
        Pitched,   ///< a cudaPitchedPtr
        TensorMap, ///< a CUtensorMap, which starts with its array's address
    };
    Kind kind = Kind::Scalar;
    std::string name;     ///< "n", "dims.x", "p.size[1]"
    std::string position; ///< "#2", "#3.x"
    std::size_t parameter = 0;
    u64 offset = 0; ///< within the parameter
    debug::TypeId type = 0;
    Scalar scalar = Scalar::S32;

    bool is_array() const { return kind != Kind::Scalar; }
    bool is_integer() const { return kind == Kind::Scalar && !is_float(scalar) && scalar != Scalar::Bool; }
    /// The setting that names it either way, or null.
    const std::string* given_in(const std::vector<Setting>& settings) const;
    u64 bits_in(const std::vector<std::vector<u8>>& arguments) const;
};

bool is_a_tensor_map(const debug::Type& type);
std::vector<Slot> slots_of(const Compiled& code, const Kernel& kernel);

} // namespace threadmap
