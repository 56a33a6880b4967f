// A Device's memory.
#include "run/program/device.hpp"

#include "code/compile/link.hpp"
#include "code/debug/symbols.hpp"
#include "run/launch/variables.hpp"

#include <algorithm>

namespace threadmap {
namespace {

using Kind = ProgramStep::Kind;

/// Calls `visit(offset, size)` for each run of bytes, from the first row's start.
void each_row(const Device::Rows& rows, const std::function<void(u64, u64)>& visit) {
    if (rows.bytes() == rows.range.size()) return visit(0, rows.bytes());
    for (u64 layer = 0; layer < rows.box.layers; ++layer)
        for (u64 row = 0; row < rows.box.rows; ++row)
            visit(layer * rows.box.layer_pitch + row * rows.box.pitch, rows.box.row_bytes);
}

} // namespace

Device::Device(DeviceSetup setup, Progress& progress)
    : setup_(std::move(setup)), plan_{.code = setup_.code.code, .program = std::make_shared<ProgramRun>()},
      memory_(plan_, setup_.gpu, setup_.limits, progress), history_(memory_), repeats_(plan_, memory_),
      reads_a_clock_(plan_.code->module.text.contains("%clock") || plan_.code->module.text.contains("%globaltimer")) {
    memory_.on_host_change = [this](u32 array, ByteRange range) { note_change(array, range); };
}

void Device::begin_call(const wire::Frames& frames, u64 device) {
    if (device >= std::min<u64>(setup_.facts.devices, wire::most_devices)) throw BadRequest();
    site_ = history_.site_of(frames);
    device_ = device;
}

void Device::note_change(u32 array, ByteRange range) {
    const std::span<const u8> bytes = memory_.last_known_bytes(array);
    const u64 earlier = range.size() == bytes.size() ? 0 : hash_of({repeats_.state_of(array), range.begin});
    repeats_.set_state(array, hash_of(bytes.subspan(range.begin, range.size()), earlier));
    history_.note_write(array, range);
}

std::optional<u32> Device::allocate(Allocation allocation, Descriptor& shared) {
    allocation.device = device_;
    allocation.site = site_;
    const std::optional<u32> array = memory_.allocate(allocation);
    if (!array) return std::nullopt;
    const u64 bytes = plan_.arrays[*array].bytes();
    history_.uses[*array].launches_before = history_.launches.size();
    if (allocation.kind == wire::Memory::Managed || allocation.kind == wire::Memory::Pinned)
        shared = memory_.share(*array);
    if (allocation.kind != wire::Memory::Descriptor && allocation.kind != wire::Memory::Pinned)
        history_.add_step({.kind = Kind::Allocate, .line = site_, .device = device_, .array = array, .bytes = bytes});

    const auto given = std::ranges::find(setup_.entry_arrays, allocation.name, &Array::name);
    if (given != setup_.entry_arrays.end() && given->bytes() == bytes && given->contents.kind != Contents::Kind::Zeros)
        write(rows_of({plan_.arrays[*array].base, bytes, 1, 1, bytes}), wire::Purpose::Own, {},
              [&](std::span<u8> out) { given->starting_bytes(0, out); });
    return array;
}

void Device::free(u64 address) {
    const u32 array = plan_.array_at(address);
    const Allocation* const allocation = memory_.allocation_of(array);
    if (allocation == nullptr || allocation->freed_at || plan_.arrays[array].base != address) throw BadRequest();
    history_.settle();
    history_.forget_writes_to(array);
    history_.uses[array].launches_at_free = history_.launches.size();
    if (allocation->kind != wire::Memory::Descriptor && allocation->kind != wire::Memory::Pinned)
        history_.add_step({.kind = Kind::Free,
                           .line = site_,
                           .device = device_,
                           .array = array,
                           .bytes = plan_.arrays[array].bytes()});
    memory_.free(array, site_);
    repeats_.set_state(array, hash_of({address, repeats_.state_of(array)}));
}

u32 Device::variable(const std::string& name, Descriptor& shared) {
    const std::map<std::string, int>& variables = setup_.code.variables;
    const auto found = variables.find(name);
    if (found == variables.end())
        throw Refusal("it uses the variable " + printable(debug::demangled(name)) + ", which its device code lacks");
    const auto is_a_namesake = [&](const auto& other) {
        return other.first.starts_with(name + std::string(repeated_name_mark));
    };
    if (std::ranges::any_of(variables, is_a_namesake))
        throw Refusal("it uses the variable " + debug::demangled(name) + ", of which several sources have their own");
    plan_.launches.clear();
    add_variables(plan_, {}, {found->second});
    const u32 array = plan_.array_at(plan_.variable_addresses[found->second]);
    if (plan_.code->module.variables[found->second].is_managed) {
        if (memory_.is_shared_with_host(array)) throw BadRequest();
        shared = memory_.share(array);
    }
    return array;
}

int Device::kernel(const std::string& name) const {
    const auto found = setup_.code.kernels.find(name);
    if (found == setup_.code.kernels.end())
        throw Refusal("it uses the kernel " + printable(debug::qualified_name(name)) +
                      ", whose PTX is not in the executable");
    return found->second;
}

/// Each device has its own copy of every variable, and one array shows whichever is in use.
void Device::swap_variables(u32 device) {
    if (device == device_of_variables_) return;
    for (u32 index = 0; index < plan_.arrays.size(); ++index) {
        const Array& array = plan_.arrays[index];
        if (array.symbol.empty() || array.space == Space::Shared || place_at(array.base) >= first_large_plot) continue;
        const ByteRange whole{0, array.bytes()};
        const std::span<u8> bytes = memory_.bytes(index, whole);
        other_variables_[{device_of_variables_, index}].assign(bytes.begin(), bytes.end());
        if (const auto kept = other_variables_.extract({device, index}))
            std::ranges::copy(kept.mapped(), bytes.begin());
        else
            array.starting_bytes(0, bytes);
        memory_.changed(index, whole);
        note_change(index, whole);
    }
    device_of_variables_ = device;
}

Device::Rows Device::rows_of(const wire::Box& box) const {
    const u32 index = plan_.array_at(box.address);
    if (index == no_array || plan_.arrays[index].space == Space::Shared) throw BadRequest();
    const Allocation* const allocation = memory_.allocation_of(index);
    const u64 size = plan_.arrays[index].bytes();
    const u64 begin = box.address - plan_.arrays[index].base;
    if ((allocation != nullptr && allocation->freed_at) || begin >= size) throw BadRequest();

    u64 span = box.row_bytes;
    for (const auto& [count, pitch] : {std::pair{box.rows, box.pitch}, {box.layers, box.layer_pitch}}) {
        if (count == 0 || span == 0 || span > size || (count > 1 && (pitch < span || count - 1 > size / pitch)))
            throw BadRequest();
        span += (count - 1) * pitch;
    }
    if (span > size - begin) throw BadRequest();
    return {index, {begin, begin + span}, box};
}

void Device::write(const Rows& to, wire::Purpose purpose, ProgramStep step,
                   const std::function<void(std::span<u8>)>& fill) {
    if (memory_.allocation_of(to.array) == nullptr) swap_variables(device_);
    const std::span<u8> bytes = memory_.bytes(to.array, to.range, to.bytes() == to.range.size());
    each_row(to, [&](u64 offset, u64 size) { fill(bytes.subspan(offset, size)); });
    memory_.changed(to.array, to.range);
    note_change(to.array, to.range);
    if (const Allocation* const made = memory_.allocation_of(to.array); made != nullptr && made->sizes.pitch > 0)
        history_.uses[to.array].has_set_padding |=
            to.range.begin % made->sizes.pitch + to.box.row_bytes > made->sizes.row_bytes ||
            (to.box.rows > 1 && to.box.pitch % made->sizes.pitch != 0);
    if (step.source) history_.flow.note_copy(*step.source, to.array);
    if (memory_.is_shared_with_host(to.array)) history_.flow.note_seen(to.array);
    if (purpose == wire::Purpose::Own) return;

    ArrayUse& use = history_.uses[to.array];
    const bool is_a_copy = purpose == wire::Purpose::Program && step.kind == Kind::ToDevice;
    use.copied_in = {std::max(use.copied_in.end, is_a_copy ? to.range.end : plan_.arrays[to.array].bytes()), site_};
    use.result_replaced_at.reset();
    if (is_a_copy && use.unread_result_of && to.range.size() == plan_.arrays[to.array].bytes())
        use.result_replaced_at = site_;
    if (purpose == wire::Purpose::Library) {
        use.has_unrecorded_writes = true;
        step.kind = Kind::Library;
    }
    step.line = site_;
    step.device = device_;
    step.array = to.array;
    step.bytes = to.bytes();
    history_.add_step(step);
}

void Device::read(const Rows& from, const std::function<void(std::span<const u8>)>& take) {
    if (memory_.allocation_of(from.array) == nullptr) swap_variables(device_);
    const std::span<const u8> bytes = memory_.bytes(from.array, from.range);
    each_row(from, [&](u64 offset, u64 size) { take(bytes.subspan(offset, size)); });
    ArrayUse& use = history_.uses[from.array];
    use.unread_result_of.reset();
    use.result_replaced_at.reset();
}

void Device::note_copy_to_host(const Rows& from, wire::Purpose purpose) {
    history_.flow.note_seen(from.array);
    if (purpose != wire::Purpose::Program) return;
    ArrayUse::Copies& copies = history_.uses[from.array].copied_out;
    copies = {std::max(copies.end, from.range.end), site_};
    history_.add_step(
        {.kind = Kind::ToHost, .line = site_, .device = device_, .array = from.array, .bytes = from.bytes()});
}

} // namespace threadmap
