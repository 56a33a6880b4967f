#include "streams.hpp"

#include "handles.hpp"
#include "order.hpp"

#include <algorithm>

namespace threadmap::runtime {
namespace {

using Streams = Handles<CUstream_st>;

constexpr int greatest_priority = -5;
bool is_default_per_thread = false;

CUstream_st* make_stream(unsigned flags, int priority) {
    static u64 made = 0;
    require(flags <= cudaStreamNonBlocking, "It has no such flags.");
    return the<Streams>().add({flags, std::clamp(priority, greatest_priority, 0), current_device(), ++made});
}

void wait_for(cudaStream_t handle, const Work& look) {
    if (is_capturing(handle))
        spoil(*stream_at(handle).point.capture, cudaErrorStreamCaptureUnsupported,
              "A stream cannot be waited for while it is captured.");
    forbid_during_capture();
    note_that_the_host_waited_for(stream_at(handle));
    on_device(stream_at(handle).device, look);
}

} // namespace

CUstream_st& stream_at(cudaStream_t handle) {
    if (handle == cudaStreamPerThread || (handle == nullptr && is_default_per_thread)) {
        thread_local CUstream_st* const own = make_stream(cudaStreamDefault, 0);
        own->device = current_device();
        return *own;
    }
    if (handle != nullptr && handle != cudaStreamLegacy) return the<Streams>().at(handle);
    the<CUstream_st>().device = current_device();
    return the<CUstream_st>();
}

bool is_legacy(const CUstream_st& stream) {
    return &stream == &the<CUstream_st>();
}

void make_default_stream_per_thread() {
    is_default_per_thread = true;
}

Work host_work(cudaHostFn_t function, void* data) {
    require(function != nullptr, "The function is null.");
    return [=] {
        show_printed();
        if (!outcome().has_failed()) call_back([&] { function(data); });
    };
}

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
    return call([&] { given(stream) = make_stream(cudaStreamDefault, 0); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    return call([&] { given(stream) = make_stream(flags, 0); });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
    return call([&] { given(stream) = make_stream(flags, priority); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return call([&] { the<Streams>().remove(stream); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    return call([&] {
        if (least != nullptr) *least = 0;
        if (greatest != nullptr) *greatest = greatest_priority;
    });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
    return call([&] { given(priority) = stream_at(stream).priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
    return call([&] { given(flags) = stream_at(stream).flags; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
    return call([&] { given(id) = stream_at(stream).id; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
    return call([&] { given(device) = stream_at(stream).device; });
}

/// Every attribute of a stream is a hint about speed.
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID /*attribute*/,
                                   const cudaStreamAttrValue* value) {
    return call([&] {
        stream_at(stream);
        given(value);
    });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return call([&] { wait_for(stream, wait_for_device); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return call([&] { wait_for(stream, look_at_device); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    return call([&] { enqueue(stream, cudaGraphNodeTypeHost, host_work(function, data)); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
    return call([&] {
        require(callback != nullptr && flags == 0, "It needs a function, and flags of 0.");
        if (is_capturing(stream))
            spoil(*stream_at(stream).point.capture, cudaErrorStreamCaptureUnsupported,
                  "It cannot be captured; cudaLaunchHostFunc can.");
        show_printed();
        note_that_all_work_has_ended();
        const cudaError_t status = outcome().unseen_failure;
        call_back([&] { callback(stream, status, data); });
    });
}

} // extern "C"

} // namespace threadmap::runtime
