#include "run/gpu/slices.hpp"

#include <algorithm>

namespace threadmap::gpu {
namespace {

constexpr double seconds_a_slice = 0.03;
/// The next blocks may have more to do.
constexpr double most_growth = 16;

} // namespace

Slice Slicer::next() {
    const Dim3 at = grid_.unflatten(done_);
    const u64 plane = grid_.x * grid_.y;
    Dim3 size{grid_.x, grid_.y, std::min(ceil_div(wanted_, plane), grid_.z - at.z)};
    if (at.x != 0 || wanted_ < grid_.x)
        size = {std::min(wanted_, grid_.x - at.x), 1, 1};
    else if (at.y != 0 || wanted_ < plane)
        size = {grid_.x, std::min(ceil_div(wanted_, grid_.x), grid_.y - at.y), 1};
    done_ += last_ = size.volume();
    return {at, size};
}

void Slicer::last_took(double seconds) {
    const double fitting = static_cast<double>(last_) * seconds_a_slice / std::max(seconds, 1e-9);
    wanted_ = std::max(least_, static_cast<u64>(std::min(fitting, most_growth * static_cast<double>(wanted_))));
}

} // namespace threadmap::gpu
