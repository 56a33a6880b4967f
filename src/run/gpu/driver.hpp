// NVIDIA's driver, opened at run time so that threadmap starts on a machine without one.
#pragma once

#include "base/diagnostic.hpp"

#include <cuda.h>

#include <memory>
#include <string>

// cudaGL.h would bring in the system's OpenGL header, which GLAD replaces.
extern "C" CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource* resource, unsigned buffer, unsigned flags);
extern "C" CUresult cuGLGetDevices_v2(unsigned* count, CUdevice* devices, unsigned room, int list);

namespace threadmap::gpu {

/// Throws a Refusal if there is no driver, or it lacks the function.
void* driver_function(const char* name);
/// Throws a Refusal that names the call and the error.
void check(CUresult result, const char* name);

// cuda.h renames functions to their current versions with macros, which the second level expands.
#define THREADMAP_QUOTED(name) #name
#define CUDA_TRY(function, ...)                                                                                        \
    ([] {                                                                                                              \
        static const auto entry_ =                                                                                     \
            reinterpret_cast<decltype(&(function))>(::threadmap::gpu::driver_function(THREADMAP_QUOTED(function)));    \
        return entry_;                                                                                                 \
    }()(__VA_ARGS__))
#define CUDA_CALL(function, ...) ::threadmap::gpu::check(CUDA_TRY(function, __VA_ARGS__), #function)

class Module {
public:
    /// A context must be current, here and when it is destroyed. `library` is PTX to link to.
    explicit Module(const std::string& ptx, const std::string& library = {}, std::size_t most_registers = 40);

    CUfunction function(const char* name) const;
    CUdeviceptr variable(const char* name) const;

private:
    struct Unload {
        void operator()(CUmodule module) const;
    };
    std::unique_ptr<CUmod_st, Unload> module_;
};

} // namespace threadmap::gpu
