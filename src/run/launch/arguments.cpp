#include "run/launch/arguments.hpp"

#include "run/launch/address.hpp"
#include "run/launch/element.hpp"
#include "run/launch/fill.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace threadmap {
namespace {

constexpr u64 pitch_alignment = 512;
constexpr u64 most_segments = 1 << 20;

std::string_view name_within(std::string_view place) {
    return trim(place.substr(1, place.find_first_of("+-") - 1));
}

/// Returns the address of the outermost table.
u64 add_pointer_tables(Plan& plan, u32 index, std::size_t tables) {
    const Array array = plan.arrays[index];
    if (array.axes.size() <= tables)
        throw Refusal(
            fmt::format("--array {} needs at least {} axes: it points to pointers, and the first axis is their table",
                        array.name, tables + 1));
    u64 count = 1;
    for (std::size_t i = 0; i < tables; ++i) count *= array.axes[i].extent;
    if (count > most_segments)
        throw Refusal(
            fmt::format("--array {} has more than the limit of {}", array.name, counted(most_segments, "pointer")));
    u64 stride = plan.arrays[index].segment_stride = (u64{1} << 53U) / std::bit_ceil(count);
    plan.arrays[index].segments = count;
    u64 target = array.base;
    while (tables-- > 0) {
        std::vector<u64> pointers(count);
        for (u64 i = 0; i < count; ++i) pointers[i] = target + i * stride;
        target = add_table(plan, array.name, pointers);
        stride = array.axes[tables].extent * sizeof(u64);
        count /= array.axes[tables].extent;
    }
    return target;
}

u64 extent_from_end(const Array& array, std::size_t place) {
    return place < array.axes.size() ? array.axes[array.axes.size() - 1 - place].extent : 1;
}

/// The other windows of a program are kept for shared arrays, which can lie nowhere else.
constexpr u32 windows_for_allocations = 160;

u32 free_place(const Plan& plan, const Array& array, bool needs_a_plot) {
    const auto first_free = [&](u32 place) {
        while (place < plan.array_in_place.size() && plan.array_in_place[place] != no_array) ++place;
        return place;
    };
    const bool may_take_a_plot = plan.program && array.space != Space::Shared;
    if (const u32 window = first_free(0);
        !needs_a_plot && window < (may_take_a_plot ? windows_for_allocations : max_arrays))
        return window;
    if (!may_take_a_plot) throw Refusal(fmt::format("the launch has more than the limit of {} arrays", max_arrays));

    // Small arrays leave some large plots to those that need one.
    constexpr u32 large_plots_for_any = first_large_plot + (first_small_plot - first_large_plot) / 4;
    const bool is_small = array.bytes() <= small_plot_bytes / 2;
    const u32 large = first_free(first_large_plot);
    if (large < (is_small ? large_plots_for_any : first_small_plot) && array.bytes() <= large_plot_bytes / 2)
        return large;
    const u32 small = first_free(std::max<u32>(first_small_plot, plan.array_in_place.size()));
    if (!is_small || small >= place_count)
        throw Refusal("there is no address left for another " + byte_size(array.bytes()));
    return small;
}

} // namespace

Sizes sizes_of(const Compiled& code, const Kernel& kernel, const LaunchSpec& spec) {
    const std::vector<Slot> slots = slots_of(code, kernel);
    std::vector<Setting> definitions = code.request.options.defines;
    std::vector<Setting> aliases;
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
        const Slot whole{.name = kernel.parameters[i].name, .position = fmt::format("#{}", i + 1)};
        const std::string* given = whole.given_in(spec.args);
        const std::vector<std::string> list =
            split_list(given == nullptr ? "" : replace_all(replace_all(*given, "{", ""), "}", ""));
        std::size_t next = 0;
        for (const Slot& slot : slots) {
            if (slot.parameter != i) continue;
            aliases.push_back({slot.name, slot.position});
            if (given != nullptr && slot.name != whole.name && !slot.is_array())
                definitions.push_back({slot.name, next < list.size() ? list[next++] : "0"});
        }
    }
    definitions.insert(definitions.end(), spec.args.begin(), spec.args.end());
    return {std::move(definitions), std::move(aliases)};
}

u32 add_array(Plan& plan, Array array, bool needs_a_plot) {
    const std::string name = array.name;
    for (int copy = 2; !array.is_internal && !name.empty() && plan.find_array(array.name); ++copy)
        array.name = fmt::format("{}_{}", name, copy);
    array.base = base_of_place(free_place(plan, array, needs_a_plot));
    return keep_array(plan, std::move(array));
}

u32 keep_array(Plan& plan, Array array) {
    const u32 place = place_at(array.base);
    if (plan.array_in_place.size() <= place) plan.array_in_place.resize(place + 1, no_array);
    plan.array_in_place[place] = plan.arrays.size();
    plan.arrays.push_back(std::move(array));
    return plan.array_in_place[place];
}

u64 add_table(Plan& plan, const std::string& name, const std::vector<u64>& words) {
    const auto* const bytes = reinterpret_cast<const u8*>(words.data());
    Array table{.name = name, .axes = {{"x", words.size()}}, .is_internal = true};
    set_element(table, "ulong");
    table.contents = {Contents::Kind::Bytes,
                      std::make_shared<const std::vector<u8>>(bytes, bytes + words.size() * sizeof(u64))};
    return plan.arrays[add_array(plan, std::move(table))].base;
}

u64 scalar_argument(const Slot& slot, Number value) {
    if (is_float(slot.scalar)) return from_double(slot.scalar, to_double(value));
    const double real = to_double(value);
    const s64 whole =
        std::holds_alternative<s64>(value) ? std::get<s64>(value) : static_cast<s64>(from_double(Scalar::S64, real));
    const u64 bits = from_integer(slot.scalar, whole);
    if (to_double(slot.scalar, bits) != real)
        throw Refusal(fmt::format("--arg {}: {} does not fit its type, {}", slot.name,
                                  real == std::trunc(real) ? std::to_string(whole) : fmt::format("{}", real),
                                  name_of(slot.scalar)));
    return bits;
}

ArgumentBinder::ArgumentBinder(Plan& plan, const Kernel& kernel, const LaunchSpec& spec, const Sizes& sizes)
    : plan_(plan), kernel_(kernel), spec_(spec), slots_(slots_of(*plan.code, kernel)), words_(slots_.size()) {
    std::vector<std::string> missing;
    if (spec.grid.empty()) missing.emplace_back("--grid X[,Y[,Z]]");
    if (spec.block.empty()) missing.emplace_back("--block X[,Y[,Z]]");
    for (const Slot& slot : slots_) {
        if (slot.kind == Slot::Kind::TensorMap)
            throw Refusal(
                fmt::format("{} is a tensor map, which only a whole program's host code can make", slot.name));
        if (slot.is_array() && slot.given_in(spec.arrays) == nullptr)
            missing.push_back(fmt::format("--array {}=SHAPE", slot.name));
        if (!slot.is_array() && !sizes.find(slot.name)) missing.push_back(fmt::format("--arg {}=VALUE", slot.name));
    }
    if (!missing.empty())
        throw Refusal(
            Diagnostic{.message = fmt::format("to launch {}, give {}", kernel.name, join(missing, " ")),
                       .file = plan.code->request.source.path,
                       .hint = "Or let threadmap read them from a launch in the text, or choose them: --guess"});

    for (std::size_t i = 0; i < slots_.size(); ++i) {
        const std::string* shape = slots_[i].is_array() ? slots_[i].given_in(spec.arrays) : nullptr;
        if (shape != nullptr && !shape->starts_with('@') && *shape != "null")
            words_[i] = add(slots_[i], slots_[i].name, *shape, sizes);
    }
    for (const Slot& slot : slots_) { // an array that is no parameter takes the type of the first pointer into it
        const std::string* place = slot.is_array() ? slot.given_in(spec.arrays) : nullptr;
        if (place == nullptr || !place->starts_with('@')) continue;
        const std::string name(name_within(*place));
        const std::string* shape = find_setting(spec.arrays, name);
        if (shape != nullptr && !shape->starts_with('@') && !name.starts_with('#') && !plan.find_array(name))
            add(slot, name, *shape, sizes);
    }
}

std::vector<u64> ArgumentBinder::add(const Slot& slot, const std::string& name, const std::string& shape,
                                     const Sizes& sizes) {
    Array array{.name = name};
    const Pointee pointee = set_element(array, *plan_.code, slot);
    const std::vector<Field> declared = array.fields;
    set_shape(array, shape, pointee.inner_extents, sizes);
    if (array.is_a_view() && (slot.kind != Slot::Kind::Pointer || pointee.tables > 0))
        throw Refusal(fmt::format("--array {}: only a plain pointer can have strides", name));
    const u64 width = array.used_row_length != 0 ? array.used_row_length : array.axes.back().extent;
    if (slot.kind == Slot::Kind::Pitched && !shape.contains(" of ")) {
        while (array.axes.back().extent * array.element_size % pitch_alignment != 0) ++array.axes.back().extent;
        array.used_row_length = array.axes.back().extent == width ? 0 : width;
    }
    const std::string* fill = name == slot.name ? slot.given_in(spec_.fills) : find_setting(spec_.fills, name);
    if (fill != nullptr) set_fill(array, *fill);
    // Raw bytes are not converted, so the kernel would take them for other numbers.
    if (const Scalar taken = declared.front().type, held = array.fields.front().type;
        array.contents.kind == Contents::Kind::File && declared.size() == 1 && size_of(taken) > 1 &&
        plan_.code->debug.types[slot.type].element != 0 &&
        (is_float(taken) || is_float(held) ? taken != held : size_of(taken) != size_of(held)))
        throw Refusal(fmt::format("{} holds {}, but {} takes a pointer to {}", name, name_of(held), kernel_.name,
                                  name_of(taken)));
    const u32 index = add_array(plan_, array);
    const u64 base = plan_.arrays[index].base;
    if (slot.kind == Slot::Kind::Pitched)
        return {base, array.axes.back().extent * array.element_size, width * array.element_size,
                extent_from_end(array, 1)};
    if (slot.kind == Slot::Kind::Image)
        return {add_table(plan_, name,
                          {base, array.element_size, extent_from_end(array, 0), extent_from_end(array, 1),
                           extent_from_end(array, 2), extent_from_end(array, 0) * array.element_size, 0})};
    return {pointee.tables > 0 ? add_pointer_tables(plan_, index, pointee.tables) : base + array.byte_offset_of(0)};
}

u64 ArgumentBinder::address_within(const Slot& slot, std::string_view place, const Sizes& sizes) const {
    const std::string flag = "--array " + slot.name;
    const auto owner = std::ranges::find(slots_, name_within(place), &Slot::position);
    const std::optional<u32> index = plan_.find_array(owner == slots_.end() ? name_within(place) : owner->name);
    if (!index || slot.kind != Slot::Kind::Pointer || plan_.arrays[*index].segments > 1)
        throw Refusal(fmt::format("{}: '{}' is no plain array to point into", flag, name_within(place)));
    const std::size_t sign = place.find_first_of("+-");
    const s64 offset = sign == std::string_view::npos ? 0 : sizes.integer(place.substr(sign), flag);
    if (offset > static_cast<s64>(max_cells) || offset < -static_cast<s64>(max_cells))
        throw Refusal(flag + ": the offset is larger than any array");
    plan_.arrays[*index].is_read_only &= plan_.code->debug.types[plan_.code->debug.types[slot.type].element].is_const;
    return plan_.arrays[*index].base + plan_.arrays[*index].byte_offset_of(0) +
           static_cast<u64>(offset) * plan_.arrays[*index].element_size;
}

std::vector<std::vector<u8>> ArgumentBinder::arguments(const Sizes& sizes) const {
    const ptx::Function& function = plan_.code->module.functions[kernel_.function];
    std::vector<std::vector<u8>> arguments;
    arguments.reserve(function.parameters.size());
    for (const int parameter : function.parameters) arguments.emplace_back(function.variables[parameter].size);
    for (std::size_t i = 0; i < slots_.size(); ++i) {
        const Slot& slot = slots_[i];
        std::vector<u64> words = words_[i];
        if (!slot.is_array())
            words.push_back(scalar_argument(slot, *sizes.find(slot.name)));
        else if (const std::string& place = *slot.given_in(spec_.arrays); words.empty())
            words.push_back(place == "null" ? 0 : address_within(slot, place, sizes));
        std::memcpy(&arguments[slot.parameter][slot.offset], words.data(),
                    slot.is_array() ? words.size() * sizeof(u64) : size_of(slot.scalar));
    }
    return arguments;
}

} // namespace threadmap
