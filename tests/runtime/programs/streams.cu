// Streams, events, callbacks and graphs.
#include "show.h"

#include <thread>
#include <vector>

__global__ void step(int* x, int times, int plus) {
    *x = *x * times + plus;
}

int* cell;
cudaStream_t first, second;
cudaEvent_t start, stop;

int taken() {
    int value = 0;
    cudaDeviceSynchronize();
    cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost);
    cudaMemset(cell, 0, sizeof value);
    cudaDeviceSynchronize();
    return value;
}

void say(void* text) {
    printf("%s\n", (const char*)text);
}

void streams_and_events() {
    int least, greatest, priority;
    cudaStream_t urgent;
    cudaDeviceGetStreamPriorityRange(&least, &greatest);
    SHOW(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, -100));
    cudaStreamGetPriority(urgent, &priority);
    printf("%d to %d: %d\n", least, greatest, priority);
    SHOW(cudaStreamQuery(urgent));
    SHOW(cudaStreamDestroy(urgent));
    SHOW(cudaStreamDestroy(0));
    SHOW(cudaStreamCreateWithFlags(&urgent, 8));
    float elapsed = 0;
    cudaEvent_t untimed;
    cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
    SHOW(cudaEventQuery(start));
    SHOW(cudaEventSynchronize(start));
    SHOW(cudaStreamWaitEvent(first, start));
    SHOW(cudaEventElapsedTime(&elapsed, start, stop));
    SHOW(cudaEventRecord(nullptr));
    SHOW(cudaEventDestroy(nullptr));
    cudaEventRecord(start);
    step<<<1, 1, 0, cudaStreamPerThread>>>(cell, 0, 0);
    cudaEventRecord(stop);
    cudaEventRecord(untimed);
    cudaDeviceSynchronize();
    SHOW(cudaEventElapsedTime(&elapsed, start, untimed));
    SHOW(cudaEventElapsedTime(&elapsed, start, stop));
    VALUE(elapsed > 0);
    cudaStreamAddCallback(first, [](cudaStream_t stream, cudaError_t status, void*) {
        printf("callback: %d %d\n", stream == first, status);
        void* memory;
        VALUE(cudaMalloc(&memory, 4));
    }, nullptr, 0);
    cudaLaunchHostFunc(first, say, (void*)"host function");
    cudaStreamSynchronize(first);
    SHOW(cudaLaunchHostFunc(first, nullptr, nullptr));
}

void threads() {
    std::vector<std::thread> all;
    int results[4] = {};
    for (int t = 0; t < 4; ++t)
        all.emplace_back([&results, t] {
            int* own;
            cudaMalloc(&own, sizeof(int));
            cudaMemcpy(own, &t, sizeof t, cudaMemcpyHostToDevice);
            for (int i = 0; i < 5; ++i) step<<<1, 1>>>(own, 2, 1);
            cudaMemcpy(&results[t], own, sizeof t, cudaMemcpyDeviceToHost);
            cudaFree(own);
        });
    for (std::thread& thread : all) thread.join();
    printf("%d %d %d %d\n", results[0], results[1], results[2], results[3]);
}

void capture() {
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaStreamCaptureStatus status;
    size_t count;
    int* pinned;
    cudaMallocHost(&pinned, sizeof(int));
    SHOW(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    cudaMemcpyAsync(cell, pinned, sizeof(int), cudaMemcpyHostToDevice, first);
    cudaEventRecord(start, first);
    cudaStreamWaitEvent(second, start);
    cudaStreamIsCapturing(second, &status);
    VALUE(status);
    step<<<1, 1, 0, second>>>(cell, 10, 1);
    cudaEventRecord(stop, second);
    cudaStreamWaitEvent(first, stop);
    step<<<1, 1, 0, first>>>(cell, 10, 2);
    cudaLaunchHostFunc(first, say, (void*)"in the graph");
    SHOW(cudaStreamEndCapture(first, &graph));
    cudaGraphGetNodes(graph, nullptr, &count);
    VALUE(count);
    cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count);
    VALUE(count);
    VALUE(taken());
    SHOW(cudaGraphInstantiate(&instance, graph, nullptr, nullptr, 0));
    cudaGraphDestroy(graph);
    for (*pinned = 3; *pinned < 5; ++*pinned) {
        cudaGraphLaunch(instance, first);
        VALUE(taken());
    }
    SHOW(cudaGraphExecDestroy(instance));
    SHOW(cudaGraphLaunch(nullptr, first));
    SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamEndCapture(first, &graph));
}

#define WHILE_CAPTURING(mode, ...)                                                                                     \
    cudaStreamBeginCapture(first, cudaStreamCaptureMode##mode);                                                        \
    SHOW(__VA_ARGS__);                                                                                                 \
    printf("  the end: %s\n", cudaGetErrorName(cudaStreamEndCapture(first, &graph)));                                  \
    cudaGetLastError()

void spoilt_captures() {
    cudaGraph_t graph;
    int host = 0, *memory;
    WHILE_CAPTURING(Global, cudaMalloc(&memory, 4));
    WHILE_CAPTURING(Relaxed, cudaMalloc(&memory, 4));
    WHILE_CAPTURING(Global, cudaFree(memory));
    WHILE_CAPTURING(Global, cudaDeviceSynchronize());
    WHILE_CAPTURING(Relaxed, cudaDeviceSynchronize());
    WHILE_CAPTURING(Global, cudaStreamSynchronize(first));
    WHILE_CAPTURING(Global, cudaStreamSynchronize(second));
    WHILE_CAPTURING(Global, cudaMemcpy(&host, cell, 4, cudaMemcpyDeviceToHost));
    WHILE_CAPTURING(Global, cudaMemcpyAsync(&host, cell, 4, cudaMemcpyDeviceToHost, first));
    WHILE_CAPTURING(Global, cudaMemcpyAsync(&host, cell, 400, cudaMemcpyDeviceToHost, first));
    WHILE_CAPTURING(Global, cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    WHILE_CAPTURING(Global, (step<<<1, 1>>>(cell, 1, 0), cudaPeekAtLastError()));
    WHILE_CAPTURING(Global, (cudaEventRecord(start, first), cudaEventSynchronize(start)));
    WHILE_CAPTURING(Global, (cudaEventRecord(start, first), cudaStreamWaitEvent(second, start)));
    WHILE_CAPTURING(Global, (cudaEventRecord(start, first), cudaStreamWaitEvent(second, start),
                             cudaMemsetAsync(cell, 0, 4, second)));
}

void explicit_nodes() {
    cudaGraph_t graph, clone, outer;
    cudaGraphNode_t late, early, set, copy, child;
    cudaGraphExec_t instance;
    int times = 10, plus = 1, host = 0;
    void* arguments[] = {&cell, &times, &plus};
    const cudaKernelNodeParams launch{(void*)step, 1, 1, 0, arguments};
    const cudaMemsetParams fill{cell, 0, 300, 4, 1, 1};
    cudaGraphCreate(&graph, 0);
    SHOW(cudaGraphAddKernelNode(&late, graph, nullptr, 0, &launch));
    SHOW(cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &fill));
    plus = 2;
    SHOW(cudaGraphAddKernelNode(&early, graph, &set, 1, &launch));
    SHOW(cudaGraphAddDependencies(graph, &early, &late, nullptr, 1));
    SHOW(cudaGraphAddDependencies(graph, &early, &late, nullptr, 1));
    SHOW(cudaGraphAddMemcpyNode1D(&copy, graph, &late, 1, &host, cell, 4, cudaMemcpyDeviceToHost));
    cudaGraphInstantiate(&instance, graph);
    const auto launched = [&] { return cudaGraphLaunch(instance, first), taken(); };
    VALUE(launched());
    VALUE(host);
    plus = 7;
    SHOW(cudaGraphExecKernelNodeSetParams(instance, late, &launch));
    VALUE(launched());
    SHOW(cudaGraphNodeSetEnabled(instance, early, 0));
    VALUE(launched());
    cudaGraphNodeSetEnabled(instance, early, 1);
    cudaGraphKernelNodeSetParams(early, &launch);
    cudaGraphClone(&clone, graph);
    cudaGraphExecUpdateResultInfo update;
    SHOW(cudaGraphExecUpdate(instance, graph, &update));
    VALUE(launched());
    cudaGraphDestroyNode(copy);
    SHOW(cudaGraphExecUpdate(instance, graph, &update));
    VALUE(update.result);
    cudaGraphCreate(&outer, 0);
    SHOW(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, clone));
    cudaGraphInstantiate(&instance, outer);
    VALUE(launched());
    SHOW(cudaGraphAddDependencies(graph, &late, &set, nullptr, 1));
    SHOW(cudaGraphInstantiate(&instance, graph));
}

void memory_in_a_graph() {
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    int* scratch;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    SHOW(cudaMallocAsync(&scratch, 4, first));
    cudaMemsetAsync(scratch, 1, 4, first);
    cudaMemcpyAsync(cell, scratch, 4, cudaMemcpyDeviceToDevice, first);
    SHOW(cudaFreeAsync(scratch, first));
    cudaStreamEndCapture(first, &graph);
    cudaGraphInstantiate(&instance, graph);
    for (int i = 0; i < 2; ++i) {
        SHOW(cudaGraphLaunch(instance, first));
        VALUE(taken());
    }
}

int main() {
    cudaMalloc(&cell, sizeof(int));
    cudaMemset(cell, 0, sizeof(int));
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    streams_and_events();
    threads();
    capture();
    explicit_nodes();
    memory_in_a_graph();
    spoilt_captures();
}
