// Follows a program's last line: the kernel that calls its main.
#pragma once

template <class Result> __device__ void threadmap_call(Result (*entry)()) { entry(); }
template <class Result, class Arguments> __device__ void threadmap_call(Result (*entry)(int, Arguments)) {
    const char* arguments[] = {"program", nullptr};
    entry(1, (Arguments)arguments);
}

extern "C" __global__ void threadmap_start() { threadmap_call(threadmap_main); }
