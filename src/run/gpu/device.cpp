#include "run/gpu/device.hpp"

#include "run/gpu/interop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <thread>

namespace threadmap::gpu {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_spares = 24;
constexpr int all_gl_devices = 1; ///< CU_GL_DEVICE_LIST_ALL

/// One of eight sizes for each power of two, so that a slightly larger array finds the same buffer.
u64 size_class(u64 bytes) {
    return round_up(bytes + 1, std::max<u64>(std::bit_floor(bytes) / 8, 1 << 16));
}

} // namespace

Device::Device(SharedGlContext gl) : gl_(std::move(gl)) {
    CUDA_CALL(cuInit, 0);
    device_ = choose_device();
    const auto attribute = [&](CUdevice_attribute which) {
        int value = 0;
        CUDA_CALL(cuDeviceGetAttribute, &value, which, device_);
        return value;
    };
    std::array<char, 256> name{};
    int version = 0;
    std::size_t memory = 0;
    CUDA_CALL(cuDeviceGetName, name.data(), name.size(), device_);
    CUDA_CALL(cuDriverGetVersion, &version);
    CUDA_CALL(cuDeviceTotalMem, &memory, device_);
    info = {name.data(), fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10),
            10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
            memory};
    if (info.compute_capability < 75)
        throw Refusal(fmt::format("the {} is older than compute capability 7.5", info.name));
    if (version < 11080) throw Refusal("the NVIDIA driver is too old: it has " + info.driver + ", and 11.8 is needed");
    processors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    most_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    // Windows allows two seconds, and X11 a few more.
    longest_kernel_seconds =
        attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0 ? 1.5 : std::numeric_limits<double>::infinity();
    CUDA_CALL(cuDevicePrimaryCtxRetain, &context_, device_);
    enter();
    CUDA_CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    CUDA_CALL(cuStreamCreate, &side_stream_, CU_STREAM_NON_BLOCKING);
    try {
        if (!gl_.make_current) throw Refusal("there is no OpenGL context");
        with_gl(require_nvidia_gl);
        spares_.push_back(make(size_class(1), true));
        info.has_interop = true;
    } catch (const Refusal& refusal) {
        info.why_no_interop = refusal.diagnostics().front().message;
    }
}

/// Of those that CUDA_VISIBLE_DEVICES leaves: the one that draws, as only it can share buffers, or else the first.
CUdevice Device::choose_device() {
    CUdevice chosen = 0;
    CUDA_CALL(cuDeviceGet, &chosen, 0);
    try {
        if (!gl_.make_current) return chosen;
        with_gl([&] {
            require_nvidia_gl();
            unsigned count = 0;
            CUdevice drawing = 0;
            if (CUDA_TRY(cuGLGetDevices_v2, &count, &drawing, 1, all_gl_devices) == CUDA_SUCCESS && count > 0)
                chosen = drawing;
        });
    } catch (const Refusal&) { // NOLINT(bugprone-empty-catch): why_no_interop will say it
    }
    return chosen;
}

u64 Device::resident_blocks(u64 threads_a_block) const {
    constexpr u64 warps_a_processor = 64, blocks_a_processor = 32;
    return processors * std::min(blocks_a_processor, warps_a_processor / ceil_div<u64>(threads_a_block, warp_size));
}

Device::~Device() {
    if (is_stuck_) return; // every call would wait for the kernel
    CUDA_TRY(cuCtxSetCurrent, context_);
    for (const Buffer& buffer : spares_) free(buffer);
    CUDA_TRY(cuStreamDestroy, stream);
    CUDA_TRY(cuStreamDestroy, side_stream_);
    CUDA_TRY(cuDevicePrimaryCtxRelease, device_);
}

void Device::enter() const {
    if (is_stuck_) throw Refusal("the GPU is still busy with a kernel that does not end");
    CUDA_CALL(cuCtxSetCurrent, context_);
}

void Device::with_gl(const std::function<void()>& work) {
    if (gl_.has_current()) return work();
    const std::scoped_lock lock(gl_mutex_);
    gl_.make_current();
    const std::shared_ptr<void> release(nullptr, [&](void*) { gl_.release(); });
    work();
}

Buffer Device::make(u64 bytes, bool for_gl) {
    Buffer buffer{bytes};
    CUresult result = CUDA_SUCCESS;
    if (!for_gl)
        result = CUDA_TRY(cuMemAlloc, &buffer.address, bytes);
    else
        with_gl([&] {
            buffer.gl_name = create_gl_buffer(bytes);
            result = buffer.gl_name == 0 ? CUDA_ERROR_OUT_OF_MEMORY
                                         : CUDA_TRY(cuGraphicsGLRegisterBuffer, &buffer.resource, buffer.gl_name,
                                                    CU_GRAPHICS_REGISTER_FLAGS_NONE);
            if (result != CUDA_SUCCESS) delete_gl_buffer(buffer.gl_name);
        });
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        throw Refusal(fmt::format("the GPU has no room for another {}", byte_size(bytes)), "Try smaller sizes.");
    if (result != CUDA_SUCCESS && for_gl) throw Refusal("the driver does not share buffers with this OpenGL context");
    check(result, "cuMemAlloc");
    return buffer;
}

void Device::free(const Buffer& buffer) {
    if (buffer.gl_name == 0)
        CUDA_TRY(cuMemFree, buffer.address);
    else
        with_gl([&] {
            CUDA_TRY(cuGraphicsUnregisterResource, buffer.resource);
            delete_gl_buffer(buffer.gl_name);
        });
}

std::shared_ptr<Buffer> Device::take(u64 bytes, bool for_gl) {
    const auto lend = [self = shared_from_this()](const Buffer& buffer) {
        return std::shared_ptr<Buffer>(new Buffer(buffer), [self](const Buffer* returned) {
            const std::unique_ptr<const Buffer> owned(returned);
            const std::scoped_lock lock(self->spares_mutex_);
            self->spares_.push_back(*owned);
        });
    };
    bytes = size_class(bytes);
    std::unique_lock lock(spares_mutex_);
    const auto spare = std::ranges::find_if(spares_, [&](const Buffer& b) {
        return (b.gl_name != 0) == for_gl && b.bytes >= bytes && b.bytes <= 2 * bytes;
    });
    if (spare != spares_.end()) {
        const Buffer buffer = *spare;
        spares_.erase(spare);
        return lend(buffer);
    }
    std::size_t room = 0, total = 0;
    CUDA_CALL(cuMemGetInfo, &room, &total);
    const std::size_t kept = room < bytes + total / 4 ? 0 : std::min(spares_.size(), most_spares);
    const std::vector<Buffer> unwanted(spares_.begin(), spares_.end() - static_cast<std::ptrdiff_t>(kept));
    spares_.erase(spares_.begin(), spares_.begin() + std::ssize(unwanted));
    lock.unlock();
    for (const Buffer& buffer : unwanted) free(buffer);
    return lend(make(bytes, for_gl));
}

void Device::map(Buffer& buffer) {
    if (buffer.gl_name == 0) return;
    with_gl([&] {
        std::size_t bytes = 0;
        CUDA_CALL(cuGraphicsMapResources, 1, &buffer.resource, stream);
        CUDA_CALL(cuGraphicsResourceGetMappedPointer, &buffer.address, &bytes, buffer.resource);
    });
}

void Device::unmap(Buffer& buffer) {
    if (buffer.gl_name == 0 || is_stuck_) return;
    with_gl([&] {
        CUDA_TRY(cuGraphicsUnmapResources, 1, &buffer.resource, stream);
        finish_gl(); // the context that draws is another
    });
}

void Device::read(const Buffer& buffer, u64 offset, std::span<std::byte> out) {
    if (out.empty()) return;
    if (buffer.gl_name != 0) return with_gl([&] { read_gl_buffer(buffer.gl_name, offset, out); });
    enter();
    CUDA_CALL(cuMemcpyDtoH, out.data(), buffer.address + offset, out.size());
}

bool Device::wait(CUdeviceptr must_stop, double seconds, const Progress& progress) {
    const auto start = std::chrono::steady_clock::now();
    std::optional<std::chrono::steady_clock::time_point> told_to_stop;
    for (CUresult state{}; (state = CUDA_TRY(cuStreamQuery, stream)) != CUDA_SUCCESS;) {
        if (state != CUDA_ERROR_NOT_READY) check(state, "the kernel");
        const auto now = std::chrono::steady_clock::now();
        if (now - start > 20ms) std::this_thread::sleep_for(1ms);
        if ((progress.cancelled() || now - start > std::chrono::duration<double>(seconds)) && !told_to_stop) {
            constexpr u32 yes = 1;
            CUDA_CALL(cuMemcpyHtoDAsync, must_stop, &yes, sizeof yes, side_stream_);
            told_to_stop = now;
        }
        if (told_to_stop && now - *told_to_stop > 5s) {
            is_stuck_ = true;
            break;
        }
    }
    if (told_to_stop && !is_stuck_) CUDA_CALL(cuStreamSynchronize, side_stream_);
    progress.throw_if_cancelled();
    return !told_to_stop;
}

} // namespace threadmap::gpu
