// A graph is work that is kept for later, with what each piece must follow.
#pragma once

#include "transfers.hpp"

#include <vector>

struct CUgraphNode_st {
    static constexpr const char* noun = "graph node";
    cudaGraph_t graph = nullptr;
    cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
    threadmap::runtime::Work work;
    std::vector<cudaGraphNode_t> follows;
    threadmap::wire::Frames added_at{};
    int device = 0;
};

struct CUgraph_st {
    static constexpr const char* noun = "graph";
    std::vector<cudaGraphNode_t> nodes;
};

namespace threadmap::runtime {

cudaGraph_t make_graph();
void destroy_graph(cudaGraph_t handle);
CUgraph_st& graph_at(cudaGraph_t handle);

CUgraphNode_st& node_at(cudaGraphNode_t handle);
cudaGraphNode_t add_node(cudaGraph_t graph, cudaGraphNodeType type, const Work& work,
                         std::span<const cudaGraphNode_t> follows);
void destroy_node(cudaGraphNode_t handle);
void change_work(CUgraphNode_st& node, cudaGraphNodeType type, const Work& work);

/// A node as it was when its graph was instantiated.
struct Step {
    cudaGraphNode_t original = nullptr;
    CUgraphNode_st node;
    bool is_enabled = true;
};

/// In an order in which they can run.
std::vector<Step> steps_of(cudaGraph_t graph);

Work work_of(std::vector<Step> steps);
Work work_of(const cudaKernelNodeParams& launch);
Work work_of(const cudaMemsetParams& set);
Work work_of(const cudaHostNodeParams& host);
Work work_of(const Transfer& transfer);

} // namespace threadmap::runtime
