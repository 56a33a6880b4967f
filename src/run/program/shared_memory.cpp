#include "run/program/shared_memory.hpp"

#include "base/diagnostic.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace threadmap {

SharedMemory::SharedMemory(u64 bytes, Descriptor& file) {
    const auto require = [&](bool has_worked) {
        if (!has_worked)
            throw Refusal("the system refused " + byte_size(bytes) +
                          " of memory to share with it: " + std::strerror(errno));
    };
    file = Descriptor(memfd_create("threadmap-managed", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    require(file.get() >= 0);
    require(ftruncate(file.get(), static_cast<off_t>(round_up<u64>(bytes, sysconf(_SC_PAGESIZE)))) == 0);
    require(fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0);
    void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    require(start != MAP_FAILED);
    start_ = {static_cast<u8*>(start), Unmap{bytes}};
}

void SharedMemory::Unmap::operator()(u8* start) const {
    munmap(start, bytes);
}

} // namespace threadmap
