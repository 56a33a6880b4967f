// Splits a 4D array along its slowest axis, t, between however many GPUs there are. Try it with --devices 3.
#include <cstdio>

constexpr int nt = 6, nz = 4, ny = 8, nx = 8;

__global__ void fill(float* field, int t) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z;
    if (x < nx && y < ny)
        field[((t * nz + z) * ny + y) * nx + x] = t;
}

int main() {
    int devices = 0;
    cudaGetDeviceCount(&devices);

    // Managed memory is one array that every device can reach.
    float* field;
    cudaMallocManaged(&field, nt * nz * ny * nx * sizeof(float));

    dim3 block(8, 4), grid((nx + 7) / 8, (ny + 3) / 4, nz);
    for (int device = 0; device < devices; ++device) {
        int first_t = nt * device / devices, end_t = nt * (device + 1) / devices;
        cudaSetDevice(device);
        for (int t = first_t; t < end_t; ++t) fill<<<grid, block>>>(field, t);
        printf("device %d fills t from %d up to %d\n", device, first_t, end_t);
    }
    for (int device = 0; device < devices; ++device) {
        cudaSetDevice(device);
        cudaDeviceSynchronize();
    }

    int wrong = 0;
    for (int i = 0; i < nt * nz * ny * nx; ++i) wrong += field[i] != i / (nz * ny * nx);
    printf(wrong == 0 ? "PASSED\n" : "FAILED\n");
    cudaFree(field);
    return wrong != 0;
}
