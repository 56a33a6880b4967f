// cudaArrays, textures and surfaces.
#include "show.h"

float* out;
const float cells[12] = {0, 16, 32, 48, 100, 116, 132, 148, 200, 216, 232, 248};

__global__ void along(cudaTextureObject_t texture, float scale, float y, float* out) {
    out[threadIdx.x] = tex2D<float>(texture, (threadIdx.x * 0.75f - 1.25f) * scale, y);
}
__global__ void fetch(cudaTextureObject_t texture, float* out) {
    out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);
}
__global__ void fetch_pairs(cudaTextureObject_t texture, float* out) {
    const float2 pair = tex1Dfetch<float2>(texture, threadIdx.x / 2);
    out[threadIdx.x] = threadIdx.x % 2 ? pair.y : pair.x;
}
__global__ void deep(cudaTextureObject_t texture, float* out) {
    out[threadIdx.x] = tex3D<float>(texture, 1, 0.75f, threadIdx.x * 0.25f);
}
__global__ void layered(cudaTextureObject_t texture, float* out) {
    out[threadIdx.x] = tex2DLayered<float>(texture, 1, 0.75f, threadIdx.x % 3);
}
__global__ void twice(cudaSurfaceObject_t surface) {
    const int x = threadIdx.x % 4 * sizeof(float), y = threadIdx.x / 4;
    surf2Dwrite(2 * surf2Dread<float>(surface, x, y), surface, x, y);
}

void print(const char* name) {
    cudaDeviceSynchronize();
    printf("%s:", name);
    for (int i = 0; i < 12; ++i) printf(" %.3f", out[i]);
    printf("\n");
}

cudaResourceDesc resource_of(cudaArray_t array) {
    cudaResourceDesc resource{cudaResourceTypeArray};
    resource.res.array.array = array;
    return resource;
}

cudaTextureObject_t texture_of(const cudaResourceDesc& resource, const cudaTextureDesc& sampling) {
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    return texture;
}

void planes(const cudaChannelFormatDesc& format) {
    cudaArray_t array;
    const cudaChannelFormatDesc three = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat);
    SHOW(cudaMallocArray(&array, &three, 4, 3));
    SHOW(cudaMallocArray(&array, &format, 0, 3));
    SHOW(cudaMallocArray(&array, &format, 4, 3, cudaArraySurfaceLoadStore));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, cells, 20, 20, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(array, 0, 1, cells, 16, 16, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, cells, 4, 16, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, cells, 16, 16, 3, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, cells, 16, 16, 3, cudaMemcpyHostToDevice));
    const cudaResourceDesc resource = resource_of(array);
    for (int normalised : {0, 1})
        for (auto filter : {cudaFilterModePoint, cudaFilterModeLinear})
            for (auto mode : {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder}) {
                cudaTextureDesc sampling{{mode, mode}, filter};
                sampling.normalizedCoords = normalised;
                const cudaTextureObject_t texture = texture_of(resource, sampling);
                along<<<1, 12>>>(texture, normalised ? 0.25f : 1, normalised ? 0.25f : 0.75f, out);
                printf("normalised %d, filter %d, mode %d", normalised, filter, mode);
                print("");
                cudaDestroyTextureObject(texture);
            }
    cudaSurfaceObject_t surface;
    SHOW(cudaCreateSurfaceObject(&surface, &resource));
    twice<<<1, 12>>>(surface);
    SHOW(cudaMemcpy2DFromArray(out, 16, array, 0, 0, 16, 3, cudaMemcpyDeviceToHost));
    print("doubled");
    SHOW(cudaDestroySurfaceObject(surface));
    SHOW(cudaDestroyTextureObject(0));
    SHOW(cudaFreeArray(array));
    cudaMallocArray(&array, &format, 4, 3);
    const cudaResourceDesc unflagged = resource_of(array);
    SHOW(cudaCreateSurfaceObject(&surface, &unflagged));
}

void volumes(const cudaChannelFormatDesc& format) {
    for (unsigned flags : {cudaArrayDefault, cudaArrayLayered}) {
        cudaMemcpy3DParms copy{};
        copy.extent = make_cudaExtent(2, 2, 3);
        copy.srcPtr = make_cudaPitchedPtr((void*)cells, 8, 2, 2);
        copy.kind = cudaMemcpyHostToDevice;
        SHOW(cudaMalloc3DArray(&copy.dstArray, &format, copy.extent, flags));
        SHOW(cudaMemcpy3D(&copy));
        const cudaTextureObject_t texture = texture_of(resource_of(copy.dstArray), {{}, cudaFilterModeLinear});
        (flags ? layered : deep)<<<1, 12>>>(texture, out);
        print(flags ? "layered" : "deep");
    }
}

void linear_memory(const cudaChannelFormatDesc& format) {
    char* rows;
    size_t pitch;
    cudaMallocPitch(&rows, &pitch, 16, 3);
    cudaMemcpy2D(rows, pitch, cells, 16, 16, 3, cudaMemcpyHostToDevice);
    cudaResourceDesc resource{cudaResourceTypePitch2D};
    cudaTextureDesc sampling{};
    cudaTextureObject_t texture;
    resource.res.pitch2D = {rows, format, 4, 3, 20};
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    resource.res.pitch2D.pitchInBytes = pitch;
    along<<<1, 12>>>(texture_of(resource, sampling), 1, 2.5f, out);
    print("pitched");

    char* line;
    cudaMalloc(&line, sizeof cells);
    cudaMemcpy(line, cells, sizeof cells, cudaMemcpyHostToDevice);
    resource = {cudaResourceTypeLinear};
    resource.res.linear = {line + 4, format, 16};
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    resource.res.linear = {nullptr, format, 16};
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    resource.res.linear = {line, format, 4000};
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    resource.res.linear = {line, format, sizeof cells};
    fetch<<<1, 12>>>(texture_of(resource, sampling), out);
    print("fetched");
    sampling.readMode = cudaReadModeNormalizedFloat;
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    const unsigned char bytes[24] = {0, 1, 51, 127, 128, 129, 200, 255, 7, 8, 9, 10, 0, 128, 255, 127};
    cudaMemcpy(line, bytes, sizeof bytes, cudaMemcpyHostToDevice);
    for (const auto& pair : {cudaCreateChannelDesc<uchar2>(), cudaCreateChannelDesc<char2>(),
                             cudaCreateChannelDesc<ushort2>(), cudaCreateChannelDesc<short2>()}) {
        resource.res.linear.desc = pair;
        fetch_pairs<<<1, 12>>>(texture_of(resource, sampling), out);
        print("as fractions");
    }
    cudaArray_t whole_numbers;
    cudaMallocArray(&whole_numbers, &resource.res.linear.desc, 4, 3);
    resource = resource_of(whole_numbers);
    sampling = {{}, cudaFilterModeLinear};
    SHOW(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
}

int main() {
    cudaMallocManaged(&out, 12 * sizeof(float));
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    planes(format);
    volumes(format);
    linear_memory(format);
}
