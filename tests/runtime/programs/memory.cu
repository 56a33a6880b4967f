// Allocations, copies, sets and symbols, used rightly and wrongly.
#include "show.h"

#include <cstdint>
#include <cstdlib>

__constant__ int table[4];
__device__ int counter = 5;
__managed__ int shared_total = 7;
int on_host_only[4];

__global__ void add_up(int* mapped, int* managed) {
    counter += table[0] + table[3];
    shared_total += *mapped + *managed;
    *mapped = *managed = counter;
}

void describe(const char* name, const void* pointer) {
    cudaPointerAttributes it{};
    const cudaError_t code = cudaPointerGetAttributes(&it, pointer);
    printf("%s: %s, type %d, device %d, on device %d, on host %d\n", name, cudaGetErrorName(code), it.type, it.device,
           it.devicePointer == pointer, it.hostPointer == pointer);
}

void allocations() {
    int host[64] = {};
    int *device = host, *pinned = host, *managed = host;
    SHOW(cudaMalloc(&device, 0));
    SHOW(cudaMallocHost(&pinned, 0));
    SHOW(cudaMallocManaged(&managed, 0));
    VALUE(!device + 2 * !pinned + 4 * !managed);
    SHOW(cudaMalloc((void**)nullptr, 4));
    device = host;
    SHOW(cudaMalloc(&device, size_t(-8)));
    VALUE(device == nullptr);
    SHOW(cudaMalloc(&device, size_t(1) << 50));
    SHOW(cudaMallocManaged(&managed, 4, 0));
    SHOW(cudaHostAlloc(&pinned, 4, 64));
    cudaMalloc(&device, 100);
    cudaMallocHost(&pinned, 100);
    cudaMallocManaged(&managed, 100);
    VALUE((uintptr_t(device) | uintptr_t(pinned) | uintptr_t(managed)) % 256);
    describe("host", host);
    describe("device", device + 1);
    describe("pinned", pinned);
    describe("managed", managed);
    unsigned flags = 0;
    int* mapped = nullptr;
    SHOW(cudaHostGetFlags(&flags, pinned));
    VALUE(flags);
    SHOW(cudaHostGetDevicePointer(&mapped, pinned + 1, 0));
    VALUE(mapped - pinned);
    SHOW(cudaHostGetDevicePointer(&mapped, host, 0));
    const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0}, missing{cudaMemLocationTypeDevice, 9};
    SHOW(cudaMemPrefetchAsync(managed, 100, gpu, 0));
    SHOW(cudaMemPrefetchAsync(managed, 1 << 24, gpu, 0));
    SHOW(cudaMemPrefetchAsync(managed, 100, missing, 0));
    SHOW(cudaMemPrefetchAsync(device, 100, gpu, 0));
    SHOW(cudaMemAdvise(managed, 100, cudaMemAdviseSetReadMostly, gpu));
    SHOW(cudaMemAdvise(device, 100, cudaMemAdviseSetReadMostly, gpu));
    SHOW(cudaHostRegister(host, sizeof host, 0));
    describe("registered", host);
    SHOW(cudaHostRegister(host, sizeof host, 0));
    SHOW(cudaMemcpy(device, host, 100, cudaMemcpyHostToDevice));
    SHOW(cudaHostUnregister(host));
    SHOW(cudaHostUnregister(host));
    SHOW(cudaHostRegister(pinned, 100, 0));
    SHOW(cudaHostUnregister(pinned));
    SHOW(cudaFree(nullptr));
    SHOW(cudaFreeHost(nullptr));
    SHOW(cudaFree(host));
    SHOW(cudaFree(device + 1));
    SHOW(cudaFree(pinned));
    SHOW(cudaFreeHost(host));
    SHOW(cudaFreeHost(device));
    SHOW(cudaFreeHost(managed));
    SHOW(cudaFreeHost(pinned));
    SHOW(cudaFree(managed));
    SHOW(cudaFree(device));
    SHOW(cudaFree(device));
    describe("freed", device);
    SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemset(device, 0, 4));
    SHOW(cudaMallocAsync(&device, 100, 0));
    SHOW(cudaFreeAsync(device, 0));
    SHOW(cudaFreeAsync(nullptr, 0));
    cudaMemPool_t pool;
    uint64_t threshold = 1 << 20, kept = 0;
    SHOW(cudaDeviceGetDefaultMemPool(&pool, 0));
    SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
    VALUE(kept);
    SHOW(cudaMallocFromPoolAsync(&device, 100, pool, 0));
    SHOW(cudaFree(device));
    SHOW(cudaMemPoolDestroy(pool));
}

void copies() {
    int host[64] = {1, 2, 3}, *device, *other, *pinned;
    cudaMalloc(&device, 100);
    cudaMalloc(&other, 100);
    cudaMallocHost(&pinned, 40);
    SHOW(cudaMemcpy(device, host, 101, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 100, cudaMemcpyDefault));
    SHOW(cudaMemcpy(host, device + 1, 100, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(host, device + 30, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(pinned, device, 44, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(device, pinned, 44, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 4, cudaMemcpyKind(9)));
    SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, device, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpyPeer(other, 0, device, 0, 100));
    SHOW(cudaMemcpyPeer(other, 9, device, 0, 100));
    SHOW(cudaMemset(other + 2, 0x101, 4));
    SHOW(cudaMemset(other, 0, 101));
    SHOW(cudaMemset(host, 0, 4));
    SHOW(cudaMemset(nullptr, 0, 0));
    SHOW(cudaMemset(pinned, 2, 40));
    SHOW(cudaMemcpy(pinned, other, 12, cudaMemcpyDeviceToHost));
    printf("%x %x %x %x\n", pinned[0], pinned[1], pinned[2], pinned[3]);
}

void pitches() {
    size_t pitch;
    char *rows, host[4096];
    for (int i = 0; i < 4096; ++i) host[i] = char(i % 100);
    for (size_t width : {0, 1, 512, 513, 4000}) {
        cudaMallocPitch(&rows, &pitch, width, 3);
        printf("width %zu: pitch %zu, null %d\n", width, pitch, !rows);
    }
    cudaMallocPitch(&rows, &pitch, 10, 3);
    SHOW(cudaMemset(rows, 0, 3 * pitch));
    SHOW(cudaMemcpy2D(rows, pitch, host, 20, 10, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(rows, pitch, host, 5, 10, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(rows, pitch, host, 5, 10, 1, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(rows, pitch, host, 600, 600, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(rows, pitch, host, 20, 10, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(rows, pitch, host, 5, 10, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(host, 20, rows, pitch, 10, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemset2D(rows + 1, pitch, 77, 1, 3));
    SHOW(cudaMemset2D(rows, 4, 0, 10, 2));
    SHOW(cudaMemset2D(rows, pitch, 0, 10, 4));
    char back[12] = {};
    SHOW(cudaMemcpy2D(back, 4, rows, pitch, 3, 3, cudaMemcpyDeviceToHost));
    for (char cell : back) printf("%d ", cell);

    cudaPitchedPtr volume;
    SHOW(cudaMalloc3D(&volume, make_cudaExtent(4, 3, 2)));
    printf("pitch %zu, sizes %zu %zu\n", volume.pitch, volume.xsize, volume.ysize);
    SHOW(cudaMemset3D(volume, 9, make_cudaExtent(4, 3, 2)));
    SHOW(cudaMemset3D(volume, 9, make_cudaExtent(4, 4, 2)));
    SHOW(cudaMemset3D(volume, 9, make_cudaExtent(4, 3, 3)));
    cudaMemcpy3DParms copy{};
    SHOW(cudaMemcpy3D(&copy));
    copy.srcPtr = make_cudaPitchedPtr(host, 10, 10, 5);
    copy.dstPtr = volume;
    copy.kind = cudaMemcpyHostToDevice;
    const auto copied = [&](cudaPos corner, cudaExtent extent) {
        copy.dstPos = corner;
        copy.extent = extent;
        return cudaMemcpy3D(&copy);
    };
    SHOW(copied({1, 1, 0}, {2, 2, 2}));
    SHOW(copied({0, 0, 0}, {11, 2, 2}));
    SHOW(copied({0, 0, 0}, {2, 4, 2}));
    SHOW(copied({0, 2, 0}, {2, 2, 2}));
    SHOW(copied({0, 0, 0}, {2, 2, 3}));
    SHOW(copied({0, 0, 0}, {2, 2, 0}));
    char all[24];
    cudaMemcpy2D(all, 4, volume.ptr, volume.pitch, 4, 6, cudaMemcpyDeviceToHost);
    for (char cell : all) printf("%d ", cell);
    printf("\n");
}

void symbols() {
    int host[8] = {1, 2, 3, 4}, *address, *mapped, *managed;
    size_t size = 0;
    SHOW(cudaMemcpyToSymbol(table, host, 16));
    SHOW(cudaMemcpyToSymbol(table, host, 20));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 16));
    SHOW(cudaMemcpyToSymbol(table, host + 1, 4, 12));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyFromSymbol(host, table, 4, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpyToSymbol(on_host_only, host, 4));
    SHOW(cudaMemcpyToSymbol(on_host_only, host, 0));
    SHOW(cudaMemcpyToSymbol("table", host, 4));
    SHOW(cudaMemcpy(table, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaGetSymbolSize(&size, table));
    VALUE(size);
    SHOW(cudaGetSymbolAddress((void**)&address, counter));
    SHOW(cudaMemcpy(host, address, 8, cudaMemcpyDeviceToHost));
    SHOW(cudaFree(address));
    cudaHostAlloc(&mapped, 4, cudaHostAllocMapped);
    cudaMallocManaged(&managed, 4);
    *mapped = 100;
    *managed = 1000;
    shared_total += 10;
    add_up<<<1, 1>>>(mapped, managed);
    SHOW(cudaMemcpyFromSymbol(host, counter, 4));
    SHOW(cudaMemcpyFromSymbol(host + 1, shared_total, 4));
    printf("%d %d %d %d %d\n", host[0], host[1], shared_total, *mapped, *managed);
}

int main() {
    allocations();
    copies();
    pitches();
    symbols();
}
