// Capturing streams into a graph, and the calls that CUDA forbids meanwhile.
#include "graph.hpp"
#include "order.hpp"
#include "streams.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace threadmap::runtime {
namespace {

using Captures = std::vector<std::shared_ptr<Capture>>;

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

void forbid_legacy_stream() {
    for (const auto& capture : the<Captures>())
        if (stream_at(capture->origin).flags != cudaStreamNonBlocking)
            spoil(*capture, cudaErrorStreamCaptureImplicit,
                  "It uses the default stream, which would wait for a stream that is being captured.");
}

void begin_capture(cudaStream_t handle, cudaStreamCaptureMode mode) {
    static u64 begun = 0;
    CUstream_st& stream = stream_at(handle);
    if (is_legacy(stream))
        throw Failed{cudaErrorStreamCaptureUnsupported, "The default stream cannot be captured. Create a stream."};
    if (stream.point.is_active()) throw Failed{cudaErrorIllegalState, "The stream is already being captured."};
    stream.point = {std::make_shared<Capture>(make_graph(), &stream, mode, pthread_self(), ++begun)};
    the<Captures>().push_back(stream.point.capture);
}

/// Whether all the work leads to the origin's last nodes.
bool is_joined(const CapturePoint& end) {
    std::set<cudaGraphNode_t> followed(end.last_nodes.begin(), end.last_nodes.end());
    const std::vector<cudaGraphNode_t>& nodes = end.capture->graph->nodes;
    for (const CUgraphNode_st* node : nodes) followed.insert(node->follows.begin(), node->follows.end());
    return followed.size() == nodes.size();
}

cudaGraph_t end_capture(CUstream_st& stream) {
    if (!stream.point.is_active()) throw Failed{cudaErrorIllegalState, "The stream is not being captured."};
    Capture& capture = *stream.point.capture;
    if (capture.origin != &stream)
        spoil(capture, cudaErrorStreamCaptureUnmatched, "The capture began in another stream.");
    const bool is_whole = is_joined(stream.point);
    std::erase(the<Captures>(), stream.point.capture);
    CUgraph_st* const graph = std::exchange(capture.graph, nullptr);
    if (is_whole && !capture.is_invalid) return graph;
    destroy_graph(graph);
    if (capture.is_invalid) throw Failed{cudaErrorStreamCaptureInvalidated};
    throw Failed{cudaErrorStreamCaptureUnjoined,
                 "Work in another stream was not joined back to this one with an event.", wire::Mistake::Refused};
}

cudaStreamCaptureStatus status_of(const CapturePoint& point) {
    if (!point.is_active()) return cudaStreamCaptureStatusNone;
    return point.capture->is_invalid ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

} // namespace

void enqueue(cudaStream_t handle, cudaGraphNodeType type, const Work& work) {
    CUstream_st& stream = stream_at(handle);
    if (is_legacy(stream)) forbid_legacy_stream();
    CapturePoint& point = stream.point;
    if (!point.is_active()) {
        // A graph has an order of its own, and a callback may tell the host anything.
        const bool orders_all = type == cudaGraphNodeTypeGraph || type == cudaGraphNodeTypeHost;
        if (orders_all) note_that_all_work_has_ended();
        begin_work_in(stream);
        work();
        return orders_all ? note_that_all_work_has_ended() : end_work();
    }
    if (point.capture->is_invalid) throw Failed{cudaErrorStreamCaptureInvalidated};
    point.last_nodes = {add_node(point.capture->graph, type, work, point.last_nodes)};
}

bool is_capturing(cudaStream_t stream) {
    return stream_at(stream).point.is_active();
}

void forbid_during_capture() {
    if (thread_mode == cudaStreamCaptureModeRelaxed) return;
    for (const auto& capture : the<Captures>()) {
        const bool is_own = pthread_equal(capture->thread, pthread_self()) != 0;
        const bool is_global = capture->mode == cudaStreamCaptureModeGlobal && thread_mode == capture->mode;
        if (is_global || (is_own && capture->mode != cudaStreamCaptureModeRelaxed))
            spoil(*capture, cudaErrorStreamCaptureUnsupported, "It is not allowed while a stream is being captured.");
    }
}

void forbid_during_any_capture() {
    for (const auto& capture : the<Captures>())
        if (stream_at(capture->origin).device == current_device())
            spoil(*capture, cudaErrorStreamCaptureUnsupported, "It would wait for a stream that is being captured.");
}

void spoil(Capture& capture, cudaError_t code, const char* why) {
    capture.is_invalid = true;
    throw Failed{code, why, wire::Mistake::Refused};
}

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    return call([&] { begin_capture(stream, mode); });
}

/// Only here does it matter that the program was built with --default-stream per-thread.
cudaError_t cudaStreamBeginCapture_ptsz(cudaStream_t stream, cudaStreamCaptureMode mode) {
    query(make_default_stream_per_thread);
    return cudaStreamBeginCapture(stream, mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    return call([&] {
        given(graph) = nullptr;
        *graph = end_capture(stream_at(stream));
    });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    return call([&] { given(status) = status_of(stream_at(stream).point); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** last_nodes,
                                     const cudaGraphEdgeData** edges, size_t* count) {
    return call([&] {
        const CapturePoint& point = stream_at(stream).point;
        given(status) = status_of(point);
        if (!point.is_active()) return;
        if (edges != nullptr) unsupported("the data of a graph's edges");
        if (id != nullptr) *id = point.capture->id;
        if (graph != nullptr) *graph = point.capture->graph;
        if (last_nodes != nullptr) *last_nodes = point.last_nodes.data();
        if (count != nullptr) *count = point.last_nodes.size();
    });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
    return query([&] { std::swap(given(mode), thread_mode); });
}

} // extern "C"

} // namespace threadmap::runtime
