// Detail comes from replay: the plan runs again on the CPU, from its starting contents, and analyses watch.
// A replay is deterministic and calls its observers from one thread. Blocks run one after another in
// ascending order, except that a block which spins on memory lets later ones start.
#pragma once

#include "base/progress.hpp"
#include "code/ptx/module.hpp"
#include "run/record/record.hpp"

#include <array>
#include <bit>
#include <functional>
#include <span>

namespace threadmap::cpu {

using LaneMask = u32;

/// `for (const u32 lane : each_lane(mask))`
struct each_lane {
    LaneMask left;

    explicit each_lane(LaneMask lanes) : left(lanes) {}
    each_lane begin() const { return *this; }
    std::default_sentinel_t end() const { return {}; }
    bool operator==(std::default_sentinel_t /*end*/) const { return left == 0; }
    void operator++() { left &= left - 1; }
    u32 operator*() const { return std::countr_zero(left); }
};

/// A function being run, and the instruction that it is at.
struct Frame {
    int function = 0;
    int instruction = 0;
};

/// The lanes of one warp that execute one instruction together. Valid only during the call.
class WarpStep {
public:
    u32 launch = 0;
    u64 block = 0;
    u32 warp = 0;
    ThreadId first_thread = 0; ///< of lane 0
    LaneMask lanes = 0;
    int line = 0; ///< the innermost calling frame's that has one
    const ptx::Instruction* instruction = nullptr;
    u32 call_chain = 0; ///< within a launch, the same calls from the same places give the same number

    /// The kernel first.
    virtual std::vector<Frame> frames() const = 0;
    /// `frame` indexes frames(); `index` is into that function's registers or variables.
    virtual u64 read_register(std::size_t frame, int index, u32 lane) const = 0;
    virtual bool read_variable(std::size_t frame, int index, s64 offset, u32 lane, std::span<u8> out) const = 0;

protected:
    ~WarpStep() = default;
};

enum class AccessKind : u8 { Read, Write, Atomic };

/// What a value was computed from, as a ValueFollower numbers it; 0 for nothing.
using Taint = u32;
/// A follower may set this bit in what is loaded. Copies keep it, and any calculation clears it.
constexpr Taint unmixed = 1U << 31U;

/// The taints that go with an access: of what is stored, and to be set for what is loaded. An atomic has both.
struct Cargo {
    u32 part_bytes = 4;
    bool replaces = false;                                ///< an atomic whose operand takes the old value's place
    std::array<std::array<Taint, 32>, warp_size> parts{}; ///< by lane, and then in the order of their bytes
};

/// The lanes of one instruction that go to one array, in bounds or not. Local memory, parameters and
/// internal arrays are not reported. It is reported after the access, but before a register changes.
struct Access {
    AccessKind kind = AccessKind::Read;
    u32 array = 0;
    u32 bytes = 0; ///< of one lane, a whole vector
    LaneMask lanes = 0;
    LaneMask strays = 0; ///< those not wholly in bounds
    /// From cell 0, as Array::cell_at takes them; a stray of a T** is relative to its own segment's place.
    std::array<s64, warp_size> offsets{};
    /// The first eight bytes read or written; what an atomic found.
    std::array<u64, warp_size> values{};
    /// The array's bytes there, after the access; null for a stray.
    std::array<const u8*, warp_size> memory{};
    Cargo* cargo = nullptr; ///< only with ReplayOptions::follower
};

/// A __syncwarp, a shuffle, a vote or the like, once the lanes that it waits for have come or have exited.
struct WarpCall {
    LaneMask present = 0; ///< more than WarpStep::lanes if they came by several instructions
    std::array<LaneMask, warp_size> masks{};
    LaneMask undefined = 0; ///< of a shuffle: the lanes that read one which takes no part

    /// A lane, and one in its mask that has another mask.
    std::optional<std::pair<u32, u32>> first_disagreement() const;
};

class Observer {
public:
    virtual ~Observer() = default;

    virtual void begin_launch(u32 /*launch*/) {}
    virtual void begin_block(u32 /*launch*/, u64 /*block*/) {}
    virtual void end_block(u32 /*launch*/, u64 /*block*/) {}
    virtual void access(const WarpStep& /*step*/, const Access& /*access*/) {}
    /// A block's barrier opens; `arrived` has a mask for each warp, without the threads that have exited.
    virtual void barrier(u32 /*launch*/, u64 /*block*/, std::span<const LaneMask> /*arrived*/, int /*line*/) {}
    virtual void warp_call(const WarpStep& /*step*/, const WarpCall& /*call*/) {}
    virtual void fence(const WarpStep& /*step*/) {}
    /// Of cp.async: a commit, a wait, or a signal to an mbarrier.
    virtual void copy_step(const WarpStep& /*step*/) {}
    /// A conditional branch, which the lanes `taken` took.
    virtual void branch(const WarpStep& /*step*/, LaneMask /*taken*/) {}
    virtual void exit(const WarpStep& /*step*/) {}
    /// Before every instruction, and only if ReplayOptions::every_instruction is set.
    virtual void instruction(const WarpStep& /*step*/) {}
    /// Whether it calls WarpStep::read_register or read_variable, which makes a replay slower.
    virtual bool reads_variables() const { return false; }
    /// Asked between blocks; the replay ends when every observer has seen enough.
    virtual bool has_seen_enough() const { return false; }
};

/// One element of an mma's matrices, and the register that holds it.
struct HeldElement {
    u32 row = 0, column = 0, lane = 0;
    u32 word = 0;            ///< which of the lane's registers for this matrix
    u32 part = 0;            ///< of that register, from its lowest bits
    u32 parts = 1;           ///< that it has
    u64 bits = 0;            ///< of a factor
    Taint taint = 0;         ///< of a factor's whole register
    Taint* result = nullptr; ///< of the result's whole register, which a follower may replace
};
/// The two factors and the result.
using Product = std::array<std::vector<HeldElement>, 3>;

/// The engine carries taints through registers, stacks and shuffles; this carries them through arrays, in access().
/// Addresses and conditions pass none on.
class ValueFollower : public Observer {
public:
    /// They differ, and neither is 0 or `unmixed`.
    virtual Taint joined(Taint first, Taint second) = 0;
    /// What the other lanes get when this one hands `bits` to a shuffle.
    virtual Taint shuffled(const WarpStep& step, u32 lane, Taint taint, u64 bits) = 0;
    /// What this lane gets from a shuffle that reads a lane which takes no part.
    virtual Taint undefined(const WarpStep& /*step*/, u32 /*lane*/, u32 /*source*/) { return 0; }
    /// A value with a taint is compared, or is an address. An optimised replay hides some: ask for every instruction.
    virtual void steered() {}
    /// Asked before each mma.
    virtual bool wants_product(const WarpStep& /*step*/) { return false; }
    virtual void multiplied(const WarpStep& /*step*/, const Product& /*product*/) {}

    Taint mixed(Taint first, Taint second) {
        first &= ~unmixed;
        second &= ~unmixed;
        return first == 0 || second == 0 || first == second ? first | second : joined(first, second);
    }
};

enum class BlockRole : u8 {
    Skip,    ///< not run: later blocks see memory as if it had not
    Run,     ///< run for its effect on memory
    Observe, ///< run and reported
};

/// [begin, end) of one launch's flat block numbers.
struct BlockRun {
    u64 begin = 0;
    u64 end = 0;
    BlockRole role = BlockRole::Observe;
};

struct ReplayOptions {
    /// Ascending runs for a launch; blocks in none of them are skipped. Unset, every block is observed.
    std::function<std::vector<BlockRun>(u32 launch)> blocks;
    bool every_instruction = false;
    bool is_reversed = false;          ///< the last block starts first, and so does a block's last warp
    ValueFollower* follower = nullptr; ///< one of the observers
    RunLimits limits;
};

/// Returns the faults of the blocks that ran.
std::vector<Fault> replay(const Plan& plan, std::span<Observer* const> observers, const ReplayOptions& options,
                          Progress& progress);

} // namespace threadmap::cpu
