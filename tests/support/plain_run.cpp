#include "support/plain_run.hpp"

#include "run/gpu/device.hpp"
#include "run/launch/address.hpp"
#include "run/launch/slots.hpp"

#include <chrono>
#include <cstring>

namespace threadmap::test {

PlainRun run_plain(const Plan& plan, bool wants_contents) {
    const auto device = std::make_shared<gpu::Device>(gpu::SharedGlContext{});
    device->enter();
    const gpu::Module module(plan.code->module.text);
    PlainRun result{std::vector<std::vector<u8>>(plan.arrays.size())};
    std::vector<std::shared_ptr<gpu::Buffer>> buffers;
    for (std::size_t i = 0; i < plan.arrays.size(); ++i) {
        buffers.push_back(device->take(plan.arrays[i].bytes() + 1));
        if (!wants_contents) continue;
        result.contents[i].resize(plan.arrays[i].bytes());
        plan.arrays[i].starting_bytes(0, result.contents[i]);
        CUDA_CALL(cuMemcpyHtoD, buffers[i]->address, result.contents[i].data(), result.contents[i].size());
    }
    for (const Launch& launch : plan.launches) {
        const Kernel& kernel = plan.code->kernels[launch.kernel];
        std::vector<std::vector<u8>> arguments = launch.arguments;
        for (const Slot& slot : slots_of(*plan.code, kernel))
            if (slot.is_array())
                std::memcpy(&arguments[slot.parameter][slot.offset],
                            &buffers[plan.array_at(slot.bits_in(arguments))]->address, sizeof(CUdeviceptr));
        std::vector<void*> pointers(arguments.size());
        std::ranges::transform(arguments, pointers.begin(), [](std::vector<u8>& bytes) { return bytes.data(); });
        CUfunction function = module.function(plan.code->module.functions[kernel.function].name.c_str());
        CUDA_CALL(cuCtxSynchronize);
        const auto start = std::chrono::steady_clock::now();
        CUDA_CALL(cuLaunchKernel, function, launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y,
                  launch.block.z, launch.dynamic_shared_bytes, nullptr, pointers.data(), nullptr);
        CUDA_CALL(cuCtxSynchronize);
        result.milliseconds +=
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    }
    for (std::size_t i = 0; i < plan.arrays.size() && wants_contents; ++i)
        CUDA_CALL(cuMemcpyDtoH, result.contents[i].data(), buffers[i]->address, result.contents[i].size());
    return result;
}

} // namespace threadmap::test
