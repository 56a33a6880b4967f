// What the runtime exports for libraries that stand on it and compute on the host.
#pragma once

#include "transfers.hpp"

namespace threadmap::runtime {

/// Runs of device memory, which a library holds packed.
struct Operand {
    const char* name = "";
    const void* address = nullptr;
    u64 run_bytes = 0;
    u64 runs = 1;
    u64 pitch = 0;
};

extern "C" {

/// Does the work as if it were a kernel in the stream. So a bad operand fails not this call but the next wait.
cudaError_t threadmapLibraryWork(const char* function, cudaStream_t stream, const Work& work);
/// These two are for use within such work.
void threadmapLibraryRead(const Operand& from, void* to);
void threadmapLibraryWrite(const Operand& to, const void* from);

/// With no stream, it waits.
cudaError_t threadmapLibraryCopy(const char* function, const Transfer& transfer, const cudaStream_t* stream);
void threadmapLibraryRefused(const char* why);
[[noreturn]] void threadmapUnsupported(const char* what);

} // extern "C"

} // namespace threadmap::runtime
