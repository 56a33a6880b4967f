#include "base/zeroed_memory.hpp"

#include "base/diagnostic.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace threadmap {
namespace {

/// Huge pages fill much faster, but a small or sparse array would pay too much for them.
constexpr u64 least_huge_bytes = u64{1} << 23U;

} // namespace

ZeroedMemory::ZeroedMemory(u64 bytes, bool is_dense) {
    bytes = std::max<u64>(bytes, 1);
    void* const start =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        throw Refusal("the run needs another " + byte_size(bytes) + " of address space, which the system refused",
                      "Try smaller sizes.");
    start_ = {start, Unmap{bytes}};
    madvise(start, bytes, is_dense && bytes >= least_huge_bytes ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void ZeroedMemory::Unmap::operator()(void* start) const {
    munmap(start, bytes);
}

u64 address_space() {
    rlimit all{};
    rlimit writable{};
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &writable);
    return std::min(all.rlim_cur, writable.rlim_cur);
}

u64 usable_memory() {
    return std::min<u64>(address_space(), static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 5 * 4);
}

} // namespace threadmap
