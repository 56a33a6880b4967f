#include "run/launch/slots.hpp"

#include "code/ptx/tensor_map.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

using TypeKind = debug::Type::Kind;

void flatten(const Compiled& code, Slot slot, std::vector<Slot>& slots) {
    const debug::Type& type = code.debug.types[slot.type];
    const auto part = [&](const std::string& suffix, debug::TypeId id, u64 offset) {
        flatten(code,
                {.name = slot.name + suffix,
                 .position = slot.position + suffix,
                 .parameter = slot.parameter,
                 .offset = slot.offset + offset,
                 .type = id},
                slots);
    };
    slot.scalar = type.scalar;
    if (type.name.ends_with("cudaPitchedPtr")) {
        slot.kind = Slot::Kind::Pitched;
    } else if (type.name.ends_with("cudaTextureObject_t") || type.name.ends_with("cudaSurfaceObject_t")) {
        slot.kind = Slot::Kind::Image;
    } else if (is_a_tensor_map(type)) {
        slot.kind = Slot::Kind::TensorMap;
    } else if (type.kind == TypeKind::Pointer) {
        slot.kind = Slot::Kind::Pointer;
    } else if (type.kind != TypeKind::Scalar) {
        for (u64 i = 0; type.kind == TypeKind::Array && i < type.count; ++i)
            part(fmt::format("[{}]", i), type.element, i * code.debug.types[type.element].size);
        for (const debug::Member& member : type.members) {
            part(member.name.empty() ? "" : "." + member.name, member.type, member.offset);
            if (type.kind == TypeKind::Union) break;
        }
        return;
    }
    slots.push_back(std::move(slot));
}

} // namespace

const std::string* Slot::given_in(const std::vector<Setting>& settings) const {
    const std::string* by_name = find_setting(settings, name);
    return by_name != nullptr ? by_name : find_setting(settings, position);
}

u64 Slot::bits_in(const std::vector<std::vector<u8>>& arguments) const {
    return load_bits(is_array() ? Scalar::Pointer : scalar, &arguments[parameter][offset]);
}

bool is_a_tensor_map(const debug::Type& type) {
    return type.size == sizeof(ptx::TensorMap) && type.members.size() == 1 && type.members.front().name == "opaque";
}

std::vector<Slot> slots_of(const Compiled& code, const Kernel& kernel) {
    std::vector<Slot> slots;
    const ptx::Function& function = code.module.functions[kernel.function];
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
        if (code.debug.types[kernel.parameters[i].type].size > function.variables[function.parameters[i]].size)
            throw Refusal(fmt::format("the debug information does not fit the parameter {} of {}",
                                      kernel.parameters[i].name, kernel.name));
        flatten(code,
                {.name = kernel.parameters[i].name,
                 .position = fmt::format("#{}", i + 1),
                 .parameter = i,
                 .type = kernel.parameters[i].type},
                slots);
    }
    return slots;
}

} // namespace threadmap
