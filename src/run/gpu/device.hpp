// One GPU: its context, its streams, and buffers that are kept between runs, as making them is slow.
#pragma once

#include "run/gpu/driver.hpp"
#include "run/gpu/engine.hpp"

#include <mutex>
#include <span>

namespace threadmap::gpu {

struct Buffer {
    u64 bytes = 0;
    CUdeviceptr address = 0; ///< of an OpenGL buffer, only while it is mapped
    u32 gl_name = 0;
    CUgraphicsResource resource = nullptr;
};

class Device : public std::enable_shared_from_this<Device> {
public:
    explicit Device(SharedGlContext gl);
    ~Device();
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    /// Makes the context current on this thread.
    void enter() const;
    /// At least this large, with any contents. It keeps the device alive, and any thread may drop it.
    std::shared_ptr<Buffer> take(u64 bytes, bool for_gl = false);
    void map(Buffer& buffer);
    void unmap(Buffer& buffer);
    /// From any thread, once the buffer is unmapped.
    void read(const Buffer& buffer, u64 offset, std::span<std::byte> out);

    /// Waits for the stream. If the work is cancelled or takes over `seconds`, it sets the word at `must_stop`, and
    /// then throws or returns false.
    bool wait(CUdeviceptr must_stop, double seconds, const Progress& progress);
    /// No more can run at once.
    u64 resident_blocks(u64 threads_a_block) const;

    DeviceInfo info;
    CUstream stream = nullptr;
    int processors = 0;
    u64 most_shared_bytes = 0;
    double longest_kernel_seconds = 0; ///< that is safe from a display's watchdog

private:
    void with_gl(const std::function<void()>& work);
    CUdevice choose_device();
    Buffer make(u64 bytes, bool for_gl);
    void free(const Buffer& buffer);

    SharedGlContext gl_;
    std::mutex gl_mutex_;
    CUdevice device_ = 0;
    CUcontext context_ = nullptr;
    CUstream side_stream_ = nullptr;
    bool is_stuck_ = false;
    std::mutex spares_mutex_;
    std::vector<Buffer> spares_;
};

} // namespace threadmap::gpu
