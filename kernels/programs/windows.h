// Stands in for Windows's header: its clocks, and the habits of its compiler.
#pragma once

#include <errno.h>
#include <stdio.h>
#include <time.h>

#define __int64 long long
typedef unsigned int DWORD;
typedef long long LONGLONG;
typedef struct {
    long long QuadPart;
} LARGE_INTEGER;

static inline int QueryPerformanceFrequency(LARGE_INTEGER* ticks) {
    ticks->QuadPart = 1000000000;
    return 1;
}

static inline int QueryPerformanceCounter(LARGE_INTEGER* ticks) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    ticks->QuadPart = now.tv_sec * 1000000000LL + now.tv_nsec;
    return 1;
}

static inline DWORD GetTickCount(void) {
    LARGE_INTEGER ticks;
    QueryPerformanceCounter(&ticks);
    return (DWORD)(ticks.QuadPart / 1000000);
}

static inline void Sleep(DWORD milliseconds) {
    const struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    nanosleep(&time, NULL);
}

#define scanf_s scanf
#define printf_s printf
#define fopen_s(file, name, mode) ((*(file) = fopen(name, mode)) ? 0 : errno)
