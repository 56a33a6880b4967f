#include "heap_blocks.hpp"

#include "allocations.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>

namespace threadmap::runtime {
namespace {

/// A block takes the place of any other with its hash, so that malloc stays quick and takes no lock. One word holds its
/// size and what the hash leaves of its address. The allocator's own size is rounded up, and an overrun can damage it.
constinit std::array<std::atomic<u64>, 16'381> blocks{};
constexpr u64 alignment = 8;
constexpr u64 size_limit = u64{1} << 33U;

std::atomic<u64>& place_of(u64 address) {
    return blocks[address / alignment % blocks.size()];
}

u64 tag_of(u64 address) {
    return address / alignment / blocks.size() + 1;
}

constinit std::atomic<bool> has_failed = false;

void* remembered(void* block, u64 bytes) {
    if (block == nullptr && bytes > 0) has_failed = true;
    if (const u64 address = address_of(block); address != 0 && bytes < size_limit)
        place_of(address).store(tag_of(address) * size_limit + bytes, std::memory_order_relaxed);
    return block;
}

void forget(void* block) {
    if (room_in_the_heap_at(address_of(block))) place_of(address_of(block)).store(0, std::memory_order_relaxed);
}

[[gnu::tls_model("initial-exec")]] thread_local bool is_looking_up = false;

/// The allocator that the program would have had. Null within dlsym, which in older C libraries allocates.
template <auto& own> auto* next(const char* name) {
    using Function = std::remove_reference_t<decltype(own)>;
    static constinit std::atomic<Function*> found = nullptr;
    if (found == nullptr && !is_looking_up) {
        is_looking_up = true;
        found = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
        is_looking_up = false;
    }
    return found.load();
}

} // namespace

std::optional<u64> room_in_the_heap_at(u64 address) {
    const u64 word = place_of(address).load(std::memory_order_relaxed);
    if (address % alignment != 0 || word / size_limit != tag_of(address)) return std::nullopt;
    return word % size_limit;
}

bool has_run_out_of_heap() {
    return has_failed;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" {

void* malloc(size_t bytes) noexcept {
    auto* const allocate = next<::malloc>("malloc");
    return allocate == nullptr ? nullptr : remembered(allocate(bytes), bytes);
}

void* calloc(size_t count, size_t bytes) noexcept {
    auto* const allocate = next<::calloc>("calloc");
    return allocate == nullptr ? nullptr : remembered(allocate(count, bytes), count * bytes);
}

void* realloc(void* block, size_t bytes) noexcept {
    forget(block);
    return remembered(next<::realloc>("realloc")(block, bytes), bytes);
}

void free(void* block) noexcept {
    forget(block);
    if (auto* const release = next<::free>("free")) release(block);
}

} // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

} // namespace threadmap::runtime
