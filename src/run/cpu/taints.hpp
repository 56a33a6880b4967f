// What each of a warp's registers, and each byte of its stacks, was computed from. Each half of a wide register has a
// taint of its own, as a pair of floats is often copied in one.
#pragma once

#include "run/cpu/program.hpp"

namespace threadmap::cpu {

class Taints {
public:
    explicit Taints(u32 file_bytes) : words_(file_bytes / narrow_register_bytes) {}

    void clear();
    /// Those in which either half has a taint. Most registers hold indices, and have none.
    LaneMask lanes_of(Register place) const;
    Taint get(Register place, u32 half, u32 lane) const;
    /// Of both halves, and of `with`.
    Taint mixed(ValueFollower& follower, Register place, u32 lane, Taint with = 0) const;
    void set(Register place, u32 half, u32 lane, Taint taint);
    void set(Register place, u32 lane, Taint taint);
    void wipe(Register place, LaneMask lanes);
    Taint& on_stack(u64 offset, u32 lane);

    std::array<std::vector<Taint>, warp_size> saved; ///< beside Warp::saved_registers

private:
    struct Word {
        LaneMask lanes = 0; ///< the others' entries mean nothing
        std::array<Taint, warp_size> taints{};
    };
    std::vector<Word> words_;
    std::vector<Taint> stack_;
};

} // namespace threadmap::cpu
