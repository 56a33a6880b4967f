// Work is done at once and in the order of the calls, which is one of the orders that streams allow. While a
// stream is captured, its work goes into a graph instead.
#pragma once

#include "calls.hpp"

#include <pthread.h>

#include <memory>
#include <vector>

namespace threadmap::runtime {

struct Capture {
    cudaGraph_t graph = nullptr; ///< null once it has ended
    cudaStream_t origin = nullptr;
    cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    pthread_t thread{};
    u64 id = 0;
    bool is_invalid = false;
};

/// A place in a capture: what the next node will follow.
struct CapturePoint {
    std::shared_ptr<Capture> capture;
    std::vector<cudaGraphNode_t> last_nodes;

    bool is_active() const { return capture && capture->graph != nullptr; }
};

} // namespace threadmap::runtime

struct CUstream_st {
    static constexpr const char* noun = "stream";
    unsigned flags = 0;
    int priority = 0;
    int device = 0;
    std::uint64_t id = 0;
    threadmap::runtime::CapturePoint point;
};

namespace threadmap::runtime {

/// Takes the default streams' handles too.
CUstream_st& stream_at(cudaStream_t handle);
bool is_legacy(const CUstream_st& stream);
void make_default_stream_per_thread();

/// Does the work, or adds it to the graph that the stream is captured into.
void enqueue(cudaStream_t stream, cudaGraphNodeType type, const Work& work);
bool is_capturing(cudaStream_t stream);
/// For the calls that spoil a capture in any stream.
void forbid_during_capture();
/// Likewise, even if the capture is relaxed.
void forbid_during_any_capture();
[[noreturn]] void spoil(Capture& capture, cudaError_t code, const char* why);

/// The work of calling the program back.
Work host_work(cudaHostFn_t function, void* data);

} // namespace threadmap::runtime
