// cuBLAS's first interface, and its rotations. With an argument, it goes on to a routine that the runtime lacks.
#include <cublas.h>

#include <cstdio>

int main(int count, char**) {
    const float host[4] = {1, -5, 3, 4};
    float *a, *c, back[4];
    printf("%d\n", cublasInit());
    cublasAlloc(4, sizeof(float), (void**)&a);
    cublasAlloc(4, sizeof(float), (void**)&c);
    cublasSetVector(4, sizeof(float), host, 1, a, 1);
    cublasSgemm('n', 'T', 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
    cublasSaxpy(4, 2, a, 1, c, 1);
    cublasGetVector(4, sizeof(float), c, 1, back, 1);
    printf("%g %g %g %g\n", back[0], back[1], back[2], back[3]);
    printf("%g %d %d\n", cublasSdot(4, a, 1, a, 1), cublasIsamax(4, a, 1), cublasGetError());
    cublasHandle_t handle;
    cublasCreate_v2(&handle);
    float x = 3, y = 4, cosine, sine, first = 1, second = 1, rotation[5] = {-1, 1, 2, 3, 4};
    cublasSrotg_v2(handle, &x, &y, &cosine, &sine);
    cublasSrotm_v2(handle, 1, a, 1, a + 1, 1, rotation);
    cublasGetVector(2, sizeof(float), a, 1, back, 1);
    y = 2.5f;
    cublasSrotmg_v2(handle, &first, &second, &x, &y, rotation);
    printf("%g %g, %g %g, %g %g\n", cosine, sine, back[0], back[1], first, x);
    if (count > 1) cublasHgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    cublasFree(a);
    cublasShutdown();
}
