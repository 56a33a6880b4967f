// One warp. Its lanes run in groups that stand at the same op with the same calls behind them.
#pragma once

#include "run/cpu/loop_watch.hpp"
#include "run/cpu/machine.hpp"
#include "run/cpu/taints.hpp"

#include <bit>
#include <unordered_map>

namespace threadmap::cpu {

inline constexpr std::array<LaneMask, warp_size> lane_bits = [] {
    std::array<LaneMask, warp_size> bits{};
    for (u32 lane = 0; lane < warp_size; ++lane) bits[lane] = 1U << lane;
    return bits;
}();

/// A chain of calls. Equal chains are one node, so groups compare quickly.
struct CallNode {
    u32 parent = 0;
    u32 call = 0; ///< the op
    u32 depth = 0;
    u64 frame = 0; ///< where the running function's variables start on the stack, and end
    u64 frame_end = 0;
    u32 entry = 0; ///< the running function's first op
};

/// What the warps of one interpreter share during one launch.
struct Interpreter {
    Machine& machine;
    const Program& program;
    u32 launch_index;
    const Launch& launch;
    Notes& notes;
    std::span<Observer* const> observers;
    std::vector<CallNode> calls;
    std::unordered_map<u64, u32> callees;     ///< by parent and op
    std::unordered_map<u32, LoopSlice> loops; ///< the long ones, by head
    std::vector<std::pair<Register, int>> block_axes;
    std::vector<std::pair<Register, std::vector<u32>>> thread_values; ///< a special register of each thread of a block
    u64 iterations = 0;                                               ///< of loops, since run_blocks last looked
    u32 polls_a_turn = 0;
    bool has_stirred = false; ///< it has changed memory or started a block, in this stretch of a Standstill
    Access seen;
    std::unique_ptr<Cargo> cargo; ///< if values are followed
    /// The last mma's result, by register and lane.
    std::array<std::array<u64, warp_size>, 4> product{};
    std::array<std::array<Taint, warp_size>, 4> product_taints{};
};

/// What a block's usual accesses need to know of an array that it has used. Until then, its limit is 0.
struct FamiliarArray {
    u8* memory = nullptr;
    u64 base = 0;
    u64 limit = 0;
    bool is_shared = false;
    CpuPlane* reads = nullptr; ///< if they are recorded; recorded writes are never familiar
    u32 cell_bytes = 0;
};

struct RunningBlock {
    u64 index = 0;
    ThreadId first_thread = 0;
    bool is_observed = false;
    std::vector<std::vector<u8>> shared; ///< by array; empty unless it is shared, and the kernel can reach it
    std::array<std::vector<FamiliarArray>, 2> familiar; ///< for reads and for writes, by array

    u64 shared_bytes(u32 array) const { return array < shared.size() ? shared[array].size() : 0; }
};

struct Group {
    enum class State : u8 { Ready, Yielded, AtBarrier, AtWarpSync };
    u32 op = 0;
    u32 call = 0; ///< into Interpreter::calls
    LaneMask lanes = 0;
    State state = State::Ready;
    u64 loops = 0;
};

/// The last part of a cell that a lane touched, so that the pieces of one cell count once.
struct Piece {
    u64 address = 0;
    int line = 0;
    u32 bytes = 0; ///< a bit for each
};

class Warp final : public WarpStep {
public:
    enum class Status : u8 { Done, Waiting, Looping, Polling };

    Warp(Interpreter& owner, RunningBlock& place);
    /// Becomes this warp of the block, at the kernel's start.
    void start(u32 index, Dim3 block_index);
    /// Until it is done, waits for other warps, or has had its turn. A longer turn has more loop iterations.
    Status run(u32 turn_length);

    template <typename T> T* file(Register place) {
        return reinterpret_cast<T*>(reinterpret_cast<u8*>(file_.data()) + place.offset);
    }
    u64 get(Register place, u32 lane) const {
        const u8* const start = reinterpret_cast<const u8*>(file_.data()) + place.offset;
        return place.is_wide ? reinterpret_cast<const u64*>(start)[lane] : reinterpret_cast<const u32*>(start)[lane];
    }
    void set(Register place, u32 lane, u64 bits) {
        if (place.is_wide)
            file<u64>(place)[lane] = bits;
        else
            file<u32>(place)[lane] = static_cast<u32>(bits);
    }
    LaneMask active() const { return current_.lanes; }
    LaneMask living() const { return living_; }
    /// No lane waits elsewhere, so results may be written for all.
    bool is_whole() const { return current_.lanes == living_; }
    const CallNode& call() const { return interpreter.calls[current_.call]; }

    /// A hash of all that decides what it does next, but memory.
    u64 fingerprint() const;

    /// Aligned words of the stack lie side by side like registers.
    u8* stack_byte(u64 offset, u32 lane) {
        return reinterpret_cast<u8*>(&stack_[offset / 4 * warp_size + lane]) + offset % 4;
    }
    /// Null unless the lane can read the byte. It is not recorded.
    u8* byte_at(u64 address, u32 lane);
    int line_of(const Op& op) const;
    /// It fills in the kind, line, count and thread of `details`.
    void fault(Fault::Kind kind, const Op& op, LaneMask which, Fault details = {});
    /// Sets the WarpStep, and returns the observers; there are none for a block that is not observed.
    std::span<Observer* const> observe(const Op& op, LaneMask which);
    /// Makes a waiting group the one that the functions above speak of.
    const Op& attend(const Group& group);

    std::vector<Frame> frames() const override;
    u64 read_register(std::size_t frame, int index, u32 lane) const override;
    bool read_variable(std::size_t frame, int index, s64 offset, u32 lane, std::span<u8> out) const override;

    Interpreter& interpreter;
    RunningBlock& running_block;
    std::vector<Group> groups; ///< all but the one that is running
    bool has_polled = false;
    u64 clock = 0;
    std::array<std::vector<u64>, warp_size> saved_registers;
    std::array<std::array<Piece, warp_size>, 2> pieces{}; ///< of reads and of writes
    bool has_pieces = false;
    std::optional<Taints> taints; ///< if values are followed

private:
    struct alignas(64) CacheLine {
        std::array<u8, 64> bytes;
    };

    /// Returns whether the group goes on running.
    bool follow(const Op& op);
    bool branch(const Op& op, LaneMask taken);
    /// Runs the current group until it has to stop, or to let another be chosen.
    void run_group();
    bool enter(const Op& op);
    bool count_iteration(const Op& op, u64 cost);
    /// Ends the turn, and the run too if the loop is endless or over its budget.
    void yield(const Op& op, bool is_endless);
    bool take_next_group();
    bool runs_before(const Group& a, const Group& b) const;
    bool release_warp_syncs(bool even_if_masks_differ = false);
    WarpCall call_of(std::span<Group* const> together) const;
    /// Tells the observers, and returns WarpCall::undefined.
    LaneMask report(const Group& group, WarpCall call);
    void exchange(std::span<Group* const> together, const WarpCall& call);
    std::array<Taint, warp_size> taints_offered(std::span<Group* const> together);
    const CallNode& node_of(std::size_t frame) const;

    std::vector<CacheLine> file_;
    std::vector<u32> stack_;
    Group current_;
    LoopWatch watch_;
    const Op* observed_op_ = nullptr;
    LaneMask living_ = 0;
    u32 iterations_ = 0; ///< in this turn
    u32 turn_length_ = 1;
};

} // namespace threadmap::cpu
