#include "launch/slots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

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

bool answers_to(const Kernel& kernel, const std::string& name, bool exactly) {
    if (replace_all(kernel.name, " ", "") == name || replace_all(kernel.asked_as, " ", "") == name) return true;
    const std::string plain = kernel.name.substr(0, kernel.name.find('<'));
    return !exactly && (plain == name || plain.ends_with("::" + name));
}

} // namespace

const std::string* Slot::given_in(const std::vector<Setting>& settings) const {
    const std::string* by_name = find_setting(settings, name);
    return by_name != nullptr ? by_name : find_setting(settings, position);
}

u64 Slot::bits_in(const std::vector<std::vector<u8>>& arguments) const {
    u64 bits = 0;
    std::memcpy(&bits, &arguments[parameter][offset], is_array() ? sizeof bits : size_of(scalar));
    return bits;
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

int choose_kernel(const Compiled& code, std::string_view name) {
    const std::string wanted = replace_all(std::string(name), " ", "");
    std::vector<std::string> names;
    std::ranges::transform(code.kernels, std::back_inserter(names), &Kernel::name);
    for (const bool exactly : {true, false}) {
        std::vector<int> found;
        for (int i = 0; i < std::ssize(code.kernels); ++i) {
            const Kernel& kernel = code.kernels[i];
            const bool is_symbol = code.module.functions[kernel.function].name == wanted;
            if (is_symbol ||
                ((exactly || !kernel.is_guess) && (wanted.empty() ? !exactly : answers_to(kernel, wanted, exactly))))
                found.push_back(i);
        }
        if (found.size() == 1) return found.front();
    }
    for (std::size_t i = 0; i < names.size(); ++i) // overloads differ only in their symbols
        if (std::ranges::count(code.kernels, code.kernels[i].name, &Kernel::name) > 1)
            names[i] = code.module.functions[code.kernels[i].function].name;
    const bool is_template = names.empty() || (names.size() == 1 && code.kernels[0].is_guess);
    const std::string message = is_template      ? "the kernel is a template: give its arguments with --kernel"
                                : wanted.empty() ? "there are several kernels: choose one with --kernel"
                                                 : fmt::format("--kernel: no single kernel is called '{}'", name);
    throw Refusal(Diagnostic{.message = message,
                             .file = code.request.source.path,
                             .hint = "For example: " + (names.empty() ? "name<float>" : join(names, ", ")),
                             .remedy = {.kind = Remedy::Kind::Kernel, .choices = names}});
}

} // namespace threadmap
