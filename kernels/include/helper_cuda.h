// The helpers of NVIDIA's samples, whose own are all host code.
#pragma once

#define checkCudaErrors(call) (void)(call)
#define getLastCudaError(message) (void)0
#define findCudaDevice(...) 0
#define checkCmdLineFlag(...) false
#define getCmdLineArgumentInt(...) 0
#define getCmdLineArgumentFloat(...) 0.0f
#define getCmdLineArgumentString(...) false
#define EXIT_WAIVED 2
#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#endif

struct StopWatchInterface;
#define sdkCreateTimer(timer) (void)0
#define sdkDeleteTimer(timer) (void)0
#define sdkStartTimer(timer) (void)0
#define sdkStopTimer(timer) (void)0
#define sdkResetTimer(timer) (void)0
#define sdkGetTimerValue(timer) 1.0f
#define sdkGetAverageTimerValue(timer) 1.0f
