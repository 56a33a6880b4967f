#include "run/gpu/driver.hpp"

#include <dlfcn.h>

#include <array>

namespace threadmap::gpu {

void* driver_function(const char* name) {
    static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library == nullptr) throw Refusal("no NVIDIA driver is installed");
    void* const function = dlsym(library, name);
    if (function == nullptr) throw Refusal(std::string("the NVIDIA driver is too old: it has no ") + name);
    return function;
}

void check(CUresult result, const char* name) {
    if (result == CUDA_SUCCESS) return;
    if (result == CUDA_ERROR_NO_DEVICE) throw Refusal("the NVIDIA driver finds no GPU");
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        throw Refusal("the NVIDIA driver is too old for this PTX", "Update the driver, or choose a lower --arch.");
    const char* text = nullptr;
    CUDA_TRY(cuGetErrorString, result, &text);
    throw Refusal(std::string(name) + " failed: " + (text != nullptr ? text : "unknown error"));
}

Module::Module(const std::string& ptx, const std::string& library, std::size_t most_registers) {
    std::array<char, 2048> log{};
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_MAX_REGISTERS};
    std::array<void*, 3> values{log.data(), reinterpret_cast<void*>(log.size() - 1),
                                reinterpret_cast<void*>(most_registers)};
    const auto check_compiled = [&](CUresult result, const char* name) {
        if (result == CUDA_ERROR_INVALID_PTX)
            throw Refusal("the NVIDIA driver cannot compile the kernel for this GPU: " +
                          std::string(trim(line_text(log.data(), 1))));
        check(result, name);
    };
    CUmodule module = nullptr;
    if (library.empty()) {
        check_compiled(
            CUDA_TRY(cuModuleLoadDataEx, &module, ptx.c_str(), options.size(), options.data(), values.data()),
            "cuModuleLoadDataEx");
    } else {
        CUlinkState link = nullptr;
        CUDA_CALL(cuLinkCreate, options.size(), options.data(), values.data(), &link);
        const std::shared_ptr<void> destroy(nullptr, [&](void*) { CUDA_TRY(cuLinkDestroy, link); });
        for (std::string part : {library, ptx})
            check_compiled(CUDA_TRY(cuLinkAddData, link, CU_JIT_INPUT_PTX, part.data(), part.size() + 1, nullptr, 0,
                                    nullptr, nullptr),
                           "cuLinkAddData");
        void* image = nullptr;
        std::size_t bytes = 0;
        check_compiled(CUDA_TRY(cuLinkComplete, link, &image, &bytes), "cuLinkComplete");
        CUDA_CALL(cuModuleLoadData, &module, image);
    }
    module_.reset(module);
}

void Module::Unload::operator()(CUmodule module) const {
    CUDA_TRY(cuModuleUnload, module);
}

CUfunction Module::function(const char* name) const {
    CUfunction found = nullptr;
    CUDA_CALL(cuModuleGetFunction, &found, module_.get(), name);
    return found;
}

CUdeviceptr Module::variable(const char* name) const {
    CUdeviceptr found = 0;
    CUDA_CALL(cuModuleGetGlobal, &found, nullptr, module_.get(), name);
    return found;
}

} // namespace threadmap::gpu
