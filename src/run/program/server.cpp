#include "run/program/server.hpp"

#include "run/launch/limits.hpp"
#include "run/record/frames.hpp"
#include "run/record/loop_budget.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>

namespace threadmap {
namespace {

using wire::Op;
using Kind = ProgramStep::Kind;

/// The program went away in the middle of a request.
struct Gone : std::exception {};

template <typename T> std::span<u8> bytes_in(T& value) {
    return {reinterpret_cast<u8*>(&value), sizeof value};
}

template <typename T> void append(std::string& payload, T value) {
    payload.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <typename Enum> Enum enumerator(u32 number, Enum last) {
    if (number > static_cast<u32>(last)) throw BadRequest();
    return static_cast<Enum>(number);
}

StreamOrder order_from(const wire::Order& told) {
    StreamOrder order{told.own.stream, told.own.number};
    for (const wire::WorkPlace& place : told.first_beside)
        if (place.number != 0)
            (place.is_a_copy != 0 ? order.first_copies_beside : order.first_beside)
                .push_back({place.stream, place.number});
    return order;
}

/// Of layers with room between them, only the first.
MemoryRows rows_in(const wire::Box& box) {
    const bool has_even_rows = box.layer_pitch == box.pitch * box.rows;
    return {box.address, box.row_bytes, box.rows * (has_even_rows ? box.layers : 1), std::max<u64>(box.pitch, 1)};
}

class Server {
public:
    Server(const Channel& channel, Device& device, bool may_add_devices)
        : channel_(channel), device_(device), may_add_devices_(may_add_devices) {}

    /// Returns whether there may be another.
    bool answer_next() {
        receive(bytes_in(request_));
        device_.begin_call(request_.frames, request_.device);
        if (request_.op != Op::Use && ++calls_ > max_program_calls)
            return stop(Served::End::TooLong, fmt::format("it makes more than {} calls", grouped(max_program_calls)));
        const std::string payload = request_.op == Op::Write ? "" : take_payload();
        switch (request_.op) {
        case Op::Hello: return hello();
        case Op::Allocate: return allocate(payload);
        case Op::Free: device_.free(request_.to.address); return reply();
        case Op::Variable: return variable(payload);
        case Op::Kernel: return kernel(payload);
        case Op::Write: return write();
        case Op::Read: return read();
        case Op::Copy: return copy();
        case Op::Set: return set();
        case Op::Launch: return launch(payload);
        case Op::Report: return report(payload);
        case Op::Unsupported:
            return stop(Served::End::Refused,
                        "it uses " + valid_utf8(payload.substr(0, 200)) + ", which threadmap lacks");
        case Op::Crash: return crash(payload);
        case Op::Exit:
            device_.history().exit_site = device_.site();
            device_.history().has_run_out_of_heap = request_.flag != 0;
            return reply();
        case Op::Use: return use(payload);
        }
        throw BadRequest();
    }

    Served served;

private:
    void receive(std::span<u8> bytes) const {
        if (!channel_.receive(bytes)) throw Gone();
    }

    void send(std::span<const u8> bytes, int descriptor = -1) const {
        if (!bytes.empty() && !channel_.send(bytes, descriptor)) throw Gone();
    }

    std::string take_payload() const {
        if (request_.payload_bytes > wire::longest_text) throw BadRequest();
        std::string payload(request_.payload_bytes, '\0');
        if (!payload.empty()) receive({reinterpret_cast<u8*>(payload.data()), payload.size()});
        return payload;
    }

    bool reply(wire::Reply head = {}, std::string_view payload = {}, const Descriptor& shared = Descriptor()) const {
        head.payload_bytes = payload.size();
        send(bytes_in(head), shared.get());
        send({reinterpret_cast<const u8*>(payload.data()), payload.size()});
        return true;
    }

    bool stop(Served::End end, std::string why = {}) {
        served = {end, {.message = std::move(why), .line = device_.site()}};
        return false;
    }

    wire::Purpose purpose() const { return enumerator(request_.flag, wire::Purpose::Own); }

    bool hello() const {
        std::string facts;
        append(facts, device_.setup().facts);
        return reply({}, facts);
    }

    bool allocate(const std::string& name) {
        wire::Box sizes = request_.to;
        sizes.pitch = std::max(sizes.pitch, sizes.row_bytes);
        const bool is_known = name.empty() || std::ranges::contains(device_.setup().entry_arrays, name, &Array::name);
        if (sizes.row_bytes == 0 || sizes.rows == 0 || sizes.layers == 0 || !is_known) throw BadRequest();
        Descriptor shared;
        const std::optional<u32> array = device_.allocate(
            {.kind = enumerator(request_.flag, wire::Memory::Descriptor), .sizes = sizes, .name = name}, shared);
        return array ? reply({.value = device_.plan().arrays[*array].base}, {}, shared)
                     : reply({wire::Status::Refused});
    }

    bool variable(const std::string& name) {
        Descriptor shared;
        const u32 index = device_.variable(name, shared);
        const Array& array = device_.plan().arrays[index];
        std::string size;
        append(size, array.bytes());
        return reply({.value = array.base}, size, shared);
    }

    bool kernel(const std::string& name) const {
        const Compiled& code = *device_.plan().code;
        const int index = device_.kernel(name);
        const ptx::Function& function = code.module.functions[code.kernels[index].function];
        std::string facts;
        append(facts, wire::KernelFacts{static_shared_bytes(code, index), frame_layout(function).bytes,
                                        function.max_threads == 0 ? max_block_threads : function.max_threads});
        for (const int parameter : function.parameters)
            append(facts, static_cast<u32>(function.variables[parameter].size));
        return reply({.value = static_cast<u64>(index)}, facts);
    }

    bool write() {
        const Device::Rows to = device_.rows_of(request_.to);
        if (request_.payload_bytes != to.bytes()) throw BadRequest();
        device_.write(to, purpose(), {.kind = Kind::ToDevice}, [&](std::span<u8> row) { receive(row); });
        return reply();
    }

    bool read() {
        const Device::Rows from = device_.rows_of(request_.from);
        device_.note_copy_to_host(from, purpose());
        wire::Reply head{.payload_bytes = from.bytes()};
        send(bytes_in(head));
        device_.read(from, [&](std::span<const u8> row) { send(row); });
        return true;
    }

    bool copy() {
        const Device::Rows to = device_.rows_of(request_.to);
        const Device::Rows from = device_.rows_of(request_.from);
        if (to.bytes() != from.bytes()) throw BadRequest();
        const bool needs_gathering = from.array == to.array || from.bytes() != from.range.size() ||
                                     device_.memory().allocation_of(to.array) == nullptr;
        std::vector<u8> gathered;
        std::span<const u8> left;
        device_.read(from, [&](std::span<const u8> row) {
            if (needs_gathering) gathered.insert(gathered.end(), row.begin(), row.end());
            left = needs_gathering ? gathered : row;
        });
        device_.write(to, purpose(), {.kind = Kind::WithinDevice, .source = from.array}, [&](std::span<u8> row) {
            std::ranges::copy(left.first(row.size()), row.begin());
            left = left.subspan(row.size());
        });
        return reply();
    }

    bool set() {
        device_.write(device_.rows_of(request_.to), purpose(), {.kind = Kind::Set},
                      [&](std::span<u8> row) { std::memset(row.data(), static_cast<u8>(request_.value), row.size()); });
        return reply();
    }

    Launch launch_in(std::string_view payload) const {
        const Compiled& code = *device_.plan().code;
        wire::LaunchShape shape;
        if (request_.value >= code.kernels.size() || payload.size() < sizeof shape) throw BadRequest();
        std::memcpy(&shape, payload.data(), sizeof shape);
        payload.remove_prefix(sizeof shape);
        const int kernel = static_cast<int>(request_.value);
        const auto is_it = [&](const auto& named) { return named.second == kernel; };
        if (std::ranges::none_of(device_.setup().code.kernels, is_it) || shape.allowed_shared_bytes > most_shared_bytes)
            throw BadRequest();
        Launch launch{.kernel = kernel,
                      .grid = {shape.grid[0], shape.grid[1], shape.grid[2]},
                      .block = {shape.block[0], shape.block[1], shape.block[2]},
                      .dynamic_shared_bytes = std::min<u64>(shape.dynamic_shared_bytes, u64{1} << 62U),
                      .most_dynamic_shared_bytes = shape.allowed_shared_bytes,
                      .order = order_from(shape.order)};
        const ptx::Function& function = code.module.functions[code.kernels[kernel].function];
        for (const int parameter : function.parameters) {
            const u64 size = function.variables[parameter].size;
            if (payload.size() < size) throw BadRequest();
            launch.arguments.emplace_back(payload.begin(), payload.begin() + size);
            payload.remove_prefix(size);
        }
        if (!payload.empty()) throw BadRequest();
        return launch;
    }

    bool launch(const std::string& payload) {
        if (device_.history().run.launches == max_program_launches)
            return stop(Served::End::TooLong,
                        fmt::format("it makes more than {} launches", grouped(max_program_launches)));
        const Device::Launched launched = device_.launch(launch_in(payload));
        if (device_.is_stuck()) return stop(Served::End::Stuck);
        std::string uses;
        append(uses, u64{launched.mapped_uses.size()});
        for (const wire::MappedUse& use : launched.mapped_uses) append(uses, use);
        return reply(
            {launched.is_refused ? wire::Status::Refused : wire::Status::Done, static_cast<u64>(launched.failure)},
            uses + launched.printed);
    }

    bool use(const std::string& payload) {
        wire::Order order;
        if (payload.size() != sizeof order) throw BadRequest();
        std::memcpy(&order, payload.data(), sizeof order);
        static_assert(std::to_underlying(wire::User::Host) == std::to_underlying(MemoryUse::User::Host));
        device_.history().add_memory_use({.user = enumerator(request_.flag, MemoryUse::User::Host),
                                          .line = device_.site(),
                                          .device = static_cast<u32>(request_.device),
                                          .order = order_from(order),
                                          .written = rows_in(request_.to),
                                          .read = rows_in(request_.from)});
        return reply();
    }

    bool report(const std::string& message) {
        const wire::Mistake mistake = enumerator(request_.flag, wire::Mistake::MissingFile);
        if (mistake == wire::Mistake::NoSuchDevice && may_add_devices_ && request_.value < wire::most_devices &&
            request_.value >= device_.setup().facts.devices) {
            served = {.end = Served::End::WantsDevices, .devices = static_cast<u32>(request_.value) + 1};
            return false;
        }
        if (mistake == wire::Mistake::MissingFile)
            return miss_a_file(message.empty() ? "a file with no name" : printable(valid_utf8(message.substr(0, 300))));
        HostFault fault{.kind = HostFault::Kind::Expectable,
                        .line = device_.site(),
                        .message = valid_utf8(message.substr(0, 1000))};
        if (mistake == wire::Mistake::Refused) fault.kind = HostFault::Kind::Refused;
        if (mistake == wire::Mistake::UseAfterFree) fault.kind = HostFault::Kind::UseAfterFree;
        if (mistake == wire::Mistake::HostOverrun) fault.kind = HostFault::Kind::HostAccess;
        device_.history().add_fault(fault);
        return reply();
    }

    bool miss_a_file(const std::string& path) {
        History& history = device_.history();
        if (!history.missing_file || history.missing_file->launches_before < history.run.launches)
            history.missing_file = {path, device_.site(), history.run.launches};
        history.add_fault({HostFault::Kind::Expectable, device_.site(), {}, "The program cannot open " + path + "."});
        return reply();
    }

    /// CUDA maps managed and pinned memory in large pages, so a host that overruns it a little goes on there too.
    bool is_a_near_miss(u64 address) {
        const u32 index = device_.plan().array_at(address);
        if (index == no_array || !device_.memory().is_shared_with_host(index)) return false;
        const Array& array = device_.plan().arrays[index];
        if (address - array.base < array.bytes() || address - array.base >= round_up(array.bytes(), large_page_bytes))
            return false;
        std::optional<CallSite>& first = device_.history().uses[index].overrun_by_the_host_at;
        first = first.value_or(device_.site());
        return true;
    }

    bool crash(const std::string& payload) {
        std::vector<u64> words(payload.size() / sizeof(u64));
        std::copy_n(payload.begin(), words.size() * sizeof(u64), reinterpret_cast<char*>(words.data()));
        if (request_.value == SIGSEGV && !words.empty() && is_a_near_miss(words.front())) return reply({.value = 1});
        device_.history().crash = {static_cast<int>(request_.value % 128), device_.site(), std::move(words)};
        device_.history().has_run_out_of_heap = request_.flag != 0;
        return reply();
    }

    const Channel& channel_;
    Device& device_;
    bool may_add_devices_;
    wire::Request request_;
    u64 calls_ = 0;
};

} // namespace

Served serve(const Channel& channel, Device& device, bool may_add_devices, Progress& progress) {
    Server server(channel, device, may_add_devices);
    try {
        while (server.answer_next()) progress.throw_if_cancelled();
        return server.served;
    } catch (const Gone&) {
        return {};
    } catch (const BadRequest&) {
        return {Served::End::Garbled, {.line = device.site()}};
    } catch (const Refusal& refusal) {
        Served served{Served::End::Refused, refusal.diagnostics().front()};
        served.is_in_a_kernel = served.why.line != 0;
        if (!served.is_in_a_kernel) served.why.line = device.site();
        return served;
    }
}

} // namespace threadmap
