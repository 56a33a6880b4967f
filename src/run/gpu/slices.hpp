// A GPU that drives a display draws nothing while a kernel runs, and has a watchdog that ends one after a few seconds.
// So a launch runs as boxes of blocks, in ascending order, each sized by how long the last one took.
#pragma once

#include "base/dim3.hpp"

namespace threadmap::gpu {

struct Slice {
    Dim3 origin, size;
};

class Slicer {
public:
    /// Only a slice that ends a row or a plane has fewer than `least_blocks`.
    Slicer(Dim3 grid, u64 least_blocks) : grid_(grid), least_(least_blocks), wanted_(least_blocks) {}

    bool is_done() const { return done_ == grid_.volume(); }
    u64 blocks_done() const { return done_; }
    Slice next();
    void last_took(double seconds);

private:
    Dim3 grid_;
    u64 least_;
    u64 wanted_;
    u64 done_ = 0;
    u64 last_ = 0;
};

} // namespace threadmap::gpu
