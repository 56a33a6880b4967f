// Stands in for the header of NVIDIA's samples. Times are milliseconds.
#pragma once

#include <sys/time.h>
#include <time.h>

class StopWatchInterface {
public:
    void start() {
        started_ = now();
        is_running_ = true;
    }
    void stop() {
        total_ = getTime();
        is_running_ = false;
        ++laps_;
    }
    void reset() {
        started_ = now();
        total_ = laps_ = 0;
    }
    float getTime() { return total_ + (is_running_ ? now() - started_ : 0); }
    float getAverageTime() { return laps_ > 0 ? total_ / laps_ : 0; }

private:
    static double now() {
        timespec time;
        clock_gettime(CLOCK_MONOTONIC, &time);
        return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
    }

    double started_ = 0;
    double total_ = 0;
    int laps_ = 0;
    bool is_running_ = false;
};

inline bool sdkCreateTimer(StopWatchInterface** timer) { return (*timer = new StopWatchInterface); }
inline bool sdkDeleteTimer(StopWatchInterface** timer) {
    delete *timer;
    *timer = nullptr;
    return true;
}
#define THREADMAP_TIMER_ACTION(name, action)                                                                           \
    inline bool name(StopWatchInterface** timer) {                                                                     \
        if (*timer) (*timer)->action();                                                                                \
        return true;                                                                                                   \
    }
THREADMAP_TIMER_ACTION(sdkStartTimer, start)
THREADMAP_TIMER_ACTION(sdkStopTimer, stop)
THREADMAP_TIMER_ACTION(sdkResetTimer, reset)
inline float sdkGetTimerValue(StopWatchInterface** timer) { return *timer ? (*timer)->getTime() : 0; }
inline float sdkGetAverageTimerValue(StopWatchInterface** timer) { return *timer ? (*timer)->getAverageTime() : 0; }
