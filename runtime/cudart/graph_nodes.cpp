// The calls that build a graph and look into it.
#include "arrays.hpp"
#include "events.hpp"
#include "graph.hpp"

#include <algorithm>
#include <map>

namespace threadmap::runtime {
namespace {

cudaGraph_t clone_of(cudaGraph_t graph) {
    const std::vector<Step> steps = steps_of(graph);
    CUgraph_st* const clone = make_graph();
    std::map<cudaGraphNode_t, cudaGraphNode_t> twins;
    for (const Step& step : steps) {
        CUgraphNode_st* const twin = twins[step.original] = add_node(clone, step.node.type, {}, {});
        *twin = step.node;
        twin->graph = clone;
        for (cudaGraphNode_t& other : twin->follows) other = twins[other];
    }
    return clone;
}

bool has_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to) {
    require(node_at(from).graph == graph && node_at(to).graph == graph && from != to,
            "A dependency joins two nodes of the graph.");
    return std::ranges::contains(to->follows, from);
}

/// With no room given, the program asks only how many there are.
void hand_over(const std::vector<cudaGraphNode_t>& nodes, cudaGraphNode_t* room, size_t* count,
               cudaGraphEdgeData* data = nullptr) {
    if (room == nullptr) {
        given(count) = nodes.size();
        return;
    }
    std::fill_n(room, given(count), nullptr);
    *count = std::min(*count, nodes.size());
    std::copy_n(nodes.begin(), *count, room);
    if (data != nullptr) std::fill_n(data, *count, cudaGraphEdgeData{});
}

} // namespace

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
    return call([&] {
        require(flags == 0, "The flags must be 0.");
        given(graph) = make_graph();
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return call([&] { destroy_graph(graph); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
    return call([&] { given(clone) = clone_of(graph); });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* follows,
                                   size_t count, const cudaKernelNodeParams* launch) {
    return call(
        [&] { given(node) = add_node(graph, cudaGraphNodeTypeKernel, work_of(given(launch)), {follows, count}); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* follows,
                                   size_t count, const cudaMemcpy3DParms* copy) {
    return call([&] {
        given(node) = add_node(graph, cudaGraphNodeTypeMemcpy, work_of(volume_transfer(given(copy))), {follows, count});
    });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* follows,
                                     size_t count, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    return call([&] {
        given(node) =
            add_node(graph, cudaGraphNodeTypeMemcpy, work_of(linear_transfer(to, from, bytes, kind)), {follows, count});
    });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* follows,
                                   size_t count, const cudaMemsetParams* set) {
    return call([&] { given(node) = add_node(graph, cudaGraphNodeTypeMemset, work_of(given(set)), {follows, count}); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* follows, size_t count,
                                 const cudaHostNodeParams* host) {
    return call([&] { given(node) = add_node(graph, cudaGraphNodeTypeHost, work_of(given(host)), {follows, count}); });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* follows,
                                       size_t count, cudaGraph_t child) {
    return call(
        [&] { given(node) = add_node(graph, cudaGraphNodeTypeGraph, work_of(steps_of(child)), {follows, count}); });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* follows,
                                        size_t count, cudaEvent_t event) {
    return call(
        [&] { given(node) = add_node(graph, cudaGraphNodeTypeEventRecord, record_work(event), {follows, count}); });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* follows,
                                      size_t count, cudaEvent_t /*event*/) {
    return call([&] { given(node) = add_node(graph, cudaGraphNodeTypeWaitEvent, [] {}, {follows, count}); });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* follows,
                                  size_t count) {
    return call([&] { given(node) = add_node(graph, cudaGraphNodeTypeEmpty, [] {}, {follows, count}); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* launch) {
    return call([&] { change_work(node_at(node), cudaGraphNodeTypeKernel, work_of(given(launch))); });
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* copy) {
    return call([&] { change_work(node_at(node), cudaGraphNodeTypeMemcpy, work_of(volume_transfer(given(copy)))); });
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, size_t bytes,
                                           cudaMemcpyKind kind) {
    return call(
        [&] { change_work(node_at(node), cudaGraphNodeTypeMemcpy, work_of(linear_transfer(to, from, bytes, kind))); });
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* set) {
    return call([&] { change_work(node_at(node), cudaGraphNodeTypeMemset, work_of(given(set))); });
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* host) {
    return call([&] { change_work(node_at(node), cudaGraphNodeTypeHost, work_of(given(host))); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
    return call([&] { destroy_node(node); });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* /*data*/, size_t count) {
    return call([&] {
        for (size_t edge = 0; edge < count; ++edge) {
            require(!has_edge(graph, from[edge], to[edge]), "The dependency is already there.");
            to[edge]->follows.push_back(from[edge]);
        }
    });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        const cudaGraphEdgeData* /*data*/, size_t count) {
    return call([&] {
        for (size_t edge = 0; edge < count; ++edge) {
            require(has_edge(graph, from[edge], to[edge]), "There is no such dependency.");
            std::erase(to[edge]->follows, from[edge]);
        }
    });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
    return call([&] { given(type) = node_at(node).type; });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
    return call([&] { hand_over(graph_at(graph).nodes, nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
    return call([&] {
        std::vector<cudaGraphNode_t> roots = graph_at(graph).nodes;
        std::erase_if(roots, [](cudaGraphNode_t node) { return !node->follows.empty(); });
        hand_over(roots, nodes, count);
    });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* data,
                                         size_t* count) {
    return call([&] { hand_over(node_at(node).follows, nodes, count, data); });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* data,
                              size_t* count) {
    return call([&] {
        std::vector<cudaGraphNode_t> starts;
        std::vector<cudaGraphNode_t> ends;
        for (CUgraphNode_st* const node : graph_at(graph).nodes) {
            starts.insert(starts.end(), node->follows.begin(), node->follows.end());
            ends.resize(starts.size(), node);
        }
        hand_over(starts, from, count, data);
        hand_over(ends, to, count);
    });
}

} // extern "C"

} // namespace threadmap::runtime
