// Textures and surfaces as ordinary arrays, so that both engines record them like any other memory.
// A handle is the address of a threadmap_image; src/run/launch/arguments.cpp and runtime/cudart/textures.cpp write
// one in the same layout.
#pragma once

struct threadmap_image {
    char* cells;
    long long element_size, width, height, depth, pitch;
    long long sampling; // two bits of threadmap_edge for each axis, then threadmap_sampling; mostly 0
};
enum threadmap_edge { threadmap_clamp, threadmap_border, threadmap_wrap, threadmap_mirror };
enum threadmap_sampling {
    threadmap_normalised = 64,
    threadmap_filtered = 128,
    threadmap_bytes_as_fractions = 256,
    threadmap_shorts_as_fractions = 512,
    threadmap_signed = 1024
};

// A surface's x counts bytes. What is outside on any axis lands well past the end.
inline __device__ char* threadmap_pixel(unsigned long long handle, long long x, long long y, long long z, bool clamps) {
    const threadmap_image& image = *(const threadmap_image*)handle;
    const long long row = image.width * image.element_size;
    if (clamps) {
        x = max(0LL, min(x, row - image.element_size));
        y = max(0LL, min(y, image.height - 1));
        z = max(0LL, min(z, image.depth - 1));
    }
    const bool is_inside = x >= 0 && x < row && y >= 0 && y < image.height && z >= 0 && z < image.depth;
    return image.cells + (is_inside ? (z * image.height + y) * image.pitch + x : image.depth * image.height * image.pitch * 16 + 65536);
}

// Reads whole numbers as fractions of their range, if the texture says so.
template <class T> __device__ T threadmap_texel(const char* cell, long long sampling) {
    if (!(sampling & (threadmap_bytes_as_fractions | threadmap_shorts_as_fractions))) return *(const T*)cell;
    T texel = T();
    const bool is_signed = sampling & threadmap_signed;
    for (int channel = 0; channel < (int)(sizeof(T) / sizeof(float)); ++channel) {
        float& value = ((float*)&texel)[channel];
        if (sampling & threadmap_bytes_as_fractions)
            value = is_signed ? ((const signed char*)cell)[channel] / 127.f : ((const unsigned char*)cell)[channel] / 255.f;
        else
            value = is_signed ? ((const short*)cell)[channel] / 32767.f : ((const unsigned short*)cell)[channel] / 65535.f;
        if (value < -1) value = -1;
    }
    return texel;
}

// Brings an index onto an axis of the texture, or gives -1 for the border.
inline __device__ long long threadmap_onto(long long index, long long size, long long edge) {
    if (index >= 0 && index < size) return index;
    if (edge == threadmap_clamp) return index < 0 ? 0 : size - 1;
    if (edge == threadmap_border) return -1;
    const long long period = edge == threadmap_wrap ? size : 2 * size;
    index = (index % period + period) % period;
    return index < size ? index : period - 1 - index;
}

// The first `axes` coordinates are filtered, if the texture is, and a layer's number is not.
template <class T> __device__ T threadmap_sample(const threadmap_image& image, int axes, float x, float y, float z) {
    const long long sampling = image.sampling, sizes[] = {image.width, image.height, image.depth};
    const int blended = sampling & threadmap_filtered ? axes : 0;
    float place[] = {x, y, z};
    for (int axis = 0; axis < axes; ++axis) {
        if (sampling & threadmap_normalised) place[axis] *= sizes[axis];
        // A GPU keeps 8 bits of the fraction.
        if (blended) place[axis] = rintf((place[axis] - 0.5f) * 256) / 256;
    }
    T sum = T();
    for (int corner = 0; corner < 1 << blended; ++corner) {
        long long at[3];
        float weight = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const int below = __float2int_rd(place[axis]), is_above = corner >> axis & 1;
            at[axis] = threadmap_onto((long long)below + is_above, sizes[axis], axis < axes ? sampling >> 2 * axis & 3 : 0);
            if (axis < blended) weight *= is_above ? place[axis] - below : 1 - (place[axis] - below);
            if (at[axis] < 0) weight = 0;
        }
        if (weight == 0) continue;
        const char* const cell = image.cells + (at[2] * sizes[1] + at[1]) * image.pitch + at[0] * image.element_size;
        const T texel = threadmap_texel<T>(cell, sampling);
        if (!blended) return texel;
        for (int channel = 0; channel < (int)(sizeof(T) / sizeof(float)); ++channel)
            ((float*)&sum)[channel] += weight * ((const float*)&texel)[channel];
    }
    return sum;
}

template <class T> __device__ T threadmap_tex(unsigned long long handle, int axes, float x, float y, float z) {
    if (((const threadmap_image*)handle)->sampling) return threadmap_sample<T>(*(const threadmap_image*)handle, axes, x, y, z);
    return *(const T*)threadmap_pixel(handle, __float2int_rd(x) * (long long)sizeof(T), __float2int_rd(y), __float2int_rd(z), true);
}
template <class T> __device__ T threadmap_fetch(unsigned long long handle, int x) {
    const threadmap_image& image = *(const threadmap_image*)handle;
    if (image.sampling) return threadmap_texel<T>(threadmap_pixel(handle, x * image.element_size, 0, 0, false), image.sampling);
    return *(const T*)threadmap_pixel(handle, x * (long long)sizeof(T), 0, 0, false);
}
template <class T> __device__ void threadmap_fetch(T* out, unsigned long long handle, int x) {
    *out = threadmap_fetch<T>(handle, x);
}

#define THREADMAP_TEXTURE(name, axes, x, y, z, ...)                                                                    \
    template <class T> __device__ T threadmap_##name(unsigned long long handle, __VA_ARGS__) {                         \
        return threadmap_tex<T>(handle, axes, x, y, z);                                                                \
    }                                                                                                                  \
    template <class T> __device__ void threadmap_##name(T* out, unsigned long long handle, __VA_ARGS__) {              \
        *out = threadmap_tex<T>(handle, axes, x, y, z);                                                                \
    }
THREADMAP_TEXTURE(tex1D, 1, x, 0, 0, float x)
THREADMAP_TEXTURE(tex2D, 2, x, y, 0, float x, float y)
THREADMAP_TEXTURE(tex3D, 3, x, y, z, float x, float y, float z)
THREADMAP_TEXTURE(tex1DLayered, 1, x, 0, layer, float x, int layer)
THREADMAP_TEXTURE(tex2DLayered, 2, x, y, layer, float x, float y, int layer)

template <class T> __device__ T* threadmap_surface(unsigned long long handle, int x, int y, int z, cudaSurfaceBoundaryMode mode) {
    const threadmap_image& image = *(const threadmap_image*)handle;
    char* const cell = threadmap_pixel(handle, x, y, z, mode == cudaBoundaryModeClamp);
    const bool is_outside = cell >= image.cells + image.depth * image.height * image.pitch;
    return is_outside && mode == cudaBoundaryModeZero ? nullptr : (T*)cell;
}

#define THREADMAP_SURFACE(rank, coordinates, x, y, z)                                                                  \
    template <class T>                                                                                                 \
    __device__ T threadmap_surf##rank##read(unsigned long long handle, coordinates,                                    \
                                            cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                     \
        const T* const cell = threadmap_surface<T>(handle, x, y, z, mode);                                             \
        return cell ? *cell : T();                                                                                     \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    __device__ void threadmap_surf##rank##read(T* out, unsigned long long handle, coordinates,                         \
                                               cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                  \
        const T* const cell = threadmap_surface<T>(handle, x, y, z, mode);                                             \
        *out = cell ? *cell : T();                                                                                     \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    __device__ void threadmap_surf##rank##write(T value, unsigned long long handle, coordinates,                       \
                                                cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                 \
        if (T* const cell = threadmap_surface<T>(handle, x, y, z, mode)) *cell = value;                                \
    }
#define THREADMAP_XY int x, int y
#define THREADMAP_XYZ int x, int y, int z
THREADMAP_SURFACE(1D, int x, x, 0, 0)
THREADMAP_SURFACE(2D, THREADMAP_XY, x, y, 0)
THREADMAP_SURFACE(3D, THREADMAP_XYZ, x, y, z)

#define tex1Dfetch threadmap_fetch
#define tex1D threadmap_tex1D
#define tex2D threadmap_tex2D
#define tex3D threadmap_tex3D
#define tex1DLayered threadmap_tex1DLayered
#define tex2DLayered threadmap_tex2DLayered
#define surf1Dread threadmap_surf1Dread
#define surf2Dread threadmap_surf2Dread
#define surf3Dread threadmap_surf3Dread
#define surf1Dwrite threadmap_surf1Dwrite
#define surf2Dwrite threadmap_surf2Dwrite
#define surf3Dwrite threadmap_surf3Dwrite
