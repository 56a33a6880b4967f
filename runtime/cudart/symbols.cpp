// __device__, __constant__ and __managed__ variables, which the program names by their doubles on the host.
#include "allocations.hpp"
#include "transfers.hpp"

#include <cstring>
#include <map>

namespace threadmap::runtime {
namespace {

struct Variable {
    const char* name = nullptr;
    void** managed_pointer = nullptr; ///< through which host code reaches a managed one
    std::array<u64, wire::most_devices> addresses{};
};

using Variables = std::map<const void*, Variable>;

const Allocation& memory_of(Variable& variable) {
    const bool is_managed = variable.managed_pointer != nullptr;
    u64& address = variable.addresses[is_managed ? 0 : current_device()];
    if (address == 0) {
        const Answer answer = ask({.op = wire::Op::Variable}, variable.name);
        u64 bytes = 0;
        if (answer.is_refused || answer.payload.size() != sizeof bytes)
            refuse_transfer(sentence("The device code has no variable %s.", variable.name), cudaErrorInvalidSymbol);
        std::memcpy(&bytes, answer.payload.data(), sizeof bytes);
        const Allocation memory{.address = answer.value,
                                .bytes = std::max<u64>(bytes, 1),
                                .kind = is_managed ? Kind::Managed : Kind::Device,
                                .device = current_device(),
                                .is_variable = true};
        address = adopt(memory, answer.descriptor).address;
    }
    return *allocation_at(address);
}

const Allocation& memory_of(const void* symbol) {
    if (const auto found = the<Variables>().find(symbol); found != the<Variables>().end())
        return memory_of(found->second);
    const Allocation* const managed = allocation_at(address_of(symbol));
    if (managed == nullptr || !managed->is_variable || managed->kind != Kind::Managed ||
        managed->address != address_of(symbol))
        refuse_transfer("The symbol is not a __device__ or __constant__ variable. Give the variable itself, with no & "
                        "and no quotes.",
                        cudaErrorInvalidSymbol);
    return *managed;
}

void* part_of(const void* symbol, u64 offset, u64 bytes) {
    const Allocation& memory = memory_of(symbol);
    if (offset > memory.bytes || bytes > memory.bytes - offset)
        refuse_transfer(sentence("It covers %lu bytes from byte %lu on, but the variable has only %lu.", bytes, offset,
                                 memory.bytes));
    return pointer_to(memory.address + offset);
}

Transfer to_symbol(const void* symbol, const void* from, u64 bytes, u64 offset, cudaMemcpyKind kind) {
    if (bytes == 0) return {};
    const void* const to = part_of(symbol, offset, bytes);
    if (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyHostToHost)
        refuse_transfer("The direction ends on the host, but the symbol is on the device.",
                        cudaErrorInvalidMemcpyDirection);
    return linear_transfer(to, from, bytes, kind);
}

Transfer from_symbol(void* to, const void* symbol, u64 bytes, u64 offset, cudaMemcpyKind kind) {
    if (bytes == 0) return {};
    const void* const from = part_of(symbol, offset, bytes);
    if (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyHostToHost)
        refuse_transfer("The direction starts on the host, but the symbol is on the device.",
                        cudaErrorInvalidMemcpyDirection);
    return linear_transfer(to, from, bytes, kind);
}

} // namespace

extern "C" {

void __cudaRegisterVar(void** /*module*/, char* on_host, char* /*address*/, const char* name, int /*is_extern*/,
                       size_t /*bytes*/, int /*is_constant*/, int /*is_global*/) {
    query([&] { the<Variables>()[on_host] = {name}; });
}

void __cudaRegisterManagedVar(void** /*module*/, void** pointer, char* /*address*/, const char* name, int /*is_extern*/,
                              size_t /*bytes*/, int /*is_constant*/, int /*is_global*/) {
    query([&] { the<Variables>()[static_cast<void*>(pointer)] = {name, pointer}; });
}

/// Host code calls this before it first touches a managed variable.
char __cudaInitModule(void** /*module*/) {
    const cudaError_t error = query([] {
        for (auto& [symbol, variable] : the<Variables>())
            if (variable.managed_pointer != nullptr)
                *variable.managed_pointer = pointer_to(memory_of(variable).address);
    });
    return error == cudaSuccess ? 1 : 0;
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
    return call([&] { given(pointer) = pointer_to(memory_of(symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
    return call([&] { given(bytes) = memory_of(symbol).bytes; });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return call([&] { copy_now(to_symbol(symbol, from, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
    return call([&] { copy_in(stream, to_symbol(symbol, from, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return call([&] { copy_now(from_symbol(to, symbol, bytes, offset, kind)); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
    return call([&] { copy_in(stream, from_symbol(to, symbol, bytes, offset, kind)); });
}

} // extern "C"

} // namespace threadmap::runtime
