#include "graph.hpp"

#include "allocations.hpp"
#include "handles.hpp"
#include "kernels.hpp"
#include "streams.hpp"

#include <algorithm>
#include <set>

namespace threadmap::runtime {

using Graphs = Handles<CUgraph_st>;
using Nodes = Handles<CUgraphNode_st>;

cudaGraph_t make_graph() {
    return the<Graphs>().add({});
}

void destroy_graph(cudaGraph_t handle) {
    for (const CUgraphNode_st* node : graph_at(handle).nodes) the<Nodes>().remove(node);
    the<Graphs>().remove(handle);
}

CUgraph_st& graph_at(cudaGraph_t handle) {
    return the<Graphs>().at(handle, cudaErrorInvalidValue);
}

CUgraphNode_st& node_at(cudaGraphNode_t handle) {
    return the<Nodes>().at(handle, cudaErrorInvalidValue);
}

cudaGraphNode_t add_node(cudaGraph_t graph, cudaGraphNodeType type, const Work& work,
                         std::span<const cudaGraphNode_t> follows) {
    std::vector<cudaGraphNode_t>& nodes = graph_at(graph).nodes;
    require(follows.empty() || follows.data() != nullptr, "The list of dependencies is null.");
    for (CUgraphNode_st* const other : follows)
        require(node_at(other).graph == graph, "A dependency is in another graph.");
    return nodes.emplace_back(
        the<Nodes>().add({graph, type, work, {follows.begin(), follows.end()}, caller(), current_device()}));
}

void destroy_node(cudaGraphNode_t handle) {
    std::vector<cudaGraphNode_t>& nodes = node_at(handle).graph->nodes;
    std::erase(nodes, handle);
    for (CUgraphNode_st* const other : nodes) std::erase(other->follows, handle);
    the<Nodes>().remove(handle);
}

void change_work(CUgraphNode_st& node, cudaGraphNodeType type, const Work& work) {
    require(node.type == type, "The node is of another type.");
    node.work = work;
}

std::vector<Step> steps_of(cudaGraph_t graph) {
    std::vector<Step> steps;
    std::set<cudaGraphNode_t> placed;
    const auto is_placed = [&](cudaGraphNode_t node) { return placed.contains(node); };
    while (placed.size() < graph_at(graph).nodes.size()) {
        const std::size_t before = placed.size();
        for (CUgraphNode_st* const node : graph->nodes)
            if (std::ranges::all_of(node->follows, is_placed) && placed.insert(node).second)
                steps.push_back({node, *node});
        require(placed.size() > before, "The graph's dependencies form a cycle.");
    }
    return steps;
}

Work work_of(std::vector<Step> steps) {
    return [steps = std::move(steps)] {
        for (const Step& step : steps)
            if (step.is_enabled) run_from(step.node.added_at, step.node.device, step.node.work);
    };
}

Work work_of(const cudaKernelNodeParams& launch) {
    if (launch.extra != nullptr) unsupported("the `extra` parameters of a kernel node");
    return launch_work(launch.func, launch.gridDim, launch.blockDim, launch.kernelParams, launch.sharedMemBytes);
}

Work work_of(const Transfer& transfer) {
    judge(transfer);
    return [=] { carry_out(transfer); };
}

Work work_of(const cudaMemsetParams& set) {
    require(set.elementSize == 1 || set.elementSize == 2 || set.elementSize == 4, "An element has 1, 2 or 4 bytes.");
    const Fill fill{
        {address_of(set.dst), set.pitch}, {set.width * set.elementSize, set.height, 1}, set.value, set.elementSize};
    judge(fill);
    return [=] { carry_out(fill); };
}

Work work_of(const cudaHostNodeParams& host) {
    return host_work(host.fn, host.userData);
}

} // namespace threadmap::runtime
