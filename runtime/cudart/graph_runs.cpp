// The calls that instantiate a graph, change the instance and run it.
#include "arrays.hpp"
#include "graph.hpp"
#include "handles.hpp"
#include "streams.hpp"

#include <algorithm>

struct CUgraphExec_st {
    static constexpr const char* noun = "executable graph";
    std::vector<threadmap::runtime::Step> steps;
};

namespace threadmap::runtime {
namespace {

using Executables = Handles<CUgraphExec_st>;

CUgraphExec_st& executable_at(cudaGraphExec_t handle) {
    return the<Executables>().at(handle, cudaErrorInvalidValue);
}

Step& step_at(cudaGraphExec_t executable, cudaGraphNode_t node) {
    std::vector<Step>& steps = executable_at(executable).steps;
    const auto found = std::ranges::find(steps, node, &Step::original);
    require(found != steps.end(), "The node was not in the graph when it was instantiated.");
    return *found;
}

cudaGraphExecUpdateResult difference(const std::vector<Step>& steps, const std::vector<Step>& wanted) {
    const auto edges = [](const Step& step) { return step.node.follows.size(); };
    const auto type = [](const Step& step) { return step.node.type; };
    if (!std::ranges::equal(steps, wanted, {}, edges, edges)) return cudaGraphExecUpdateErrorTopologyChanged;
    if (!std::ranges::equal(steps, wanted, {}, type, type)) return cudaGraphExecUpdateErrorNodeTypeChanged;
    return cudaGraphExecUpdateSuccess;
}

} // namespace

extern "C" {

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
    return call([&] { given(executable) = the<Executables>().add({steps_of(graph)}); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
    return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    return call([&] { the<Executables>().remove(&executable_at(executable)); });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
    return call([&] {
        executable_at(executable);
        stream_at(stream);
    });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return call([&] { enqueue(stream, cudaGraphNodeTypeGraph, work_of(executable_at(executable).steps)); });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result) {
    return call([&] {
        std::vector<Step>& steps = executable_at(executable).steps;
        const std::vector<Step> wanted = steps_of(graph);
        given(result) = {difference(steps, wanted)};
        if (result->result != cudaGraphExecUpdateSuccess)
            throw Failed{cudaErrorGraphExecUpdateFailure, "The graph has another shape than the one instantiated."};
        for (std::size_t index = 0; index < steps.size(); ++index) steps[index].node = wanted[index].node;
    });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* launch) {
    return call([&] { change_work(step_at(executable, node).node, cudaGraphNodeTypeKernel, work_of(given(launch))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* copy) {
    return call([&] {
        change_work(step_at(executable, node).node, cudaGraphNodeTypeMemcpy, work_of(volume_transfer(given(copy))));
    });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                               const void* from, size_t bytes, cudaMemcpyKind kind) {
    return call([&] {
        change_work(step_at(executable, node).node, cudaGraphNodeTypeMemcpy,
                    work_of(linear_transfer(to, from, bytes, kind)));
    });
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* set) {
    return call([&] { change_work(step_at(executable, node).node, cudaGraphNodeTypeMemset, work_of(given(set))); });
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* host) {
    return call([&] { change_work(step_at(executable, node).node, cudaGraphNodeTypeHost, work_of(given(host))); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned is_enabled) {
    return call([&] { step_at(executable, node).is_enabled = is_enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* is_enabled) {
    return call([&] { given(is_enabled) = step_at(executable, node).is_enabled ? 1 : 0; });
}

} // extern "C"

} // namespace threadmap::runtime
