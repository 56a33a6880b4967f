// Which accesses are ordered: by their launches, by a barrier, by __syncwarp, or by fences and atomics as PTX's memory
// model has them. Time counts the events of a replay.
//
// It departs from that model where NVIDIA's own idioms do. Reading a flag needs no fence after it, though taking a
// lock does; and the fence may be another thread's, if a barrier stands between.
#pragma once

#include "judge/analysis/handovers.hpp"
#include "run/cpu/observer.hpp"

#include <map>

namespace threadmap {

enum class Scope : u8 { Block, Device };

class Ordering {
public:
    /// A thread, numbered within the replay: its block's turn times 1,024, plus its place in the block.
    using Actor = u32;
    static constexpr u32 block_span = 1024;
    /// An array, and a byte in it.
    using Place = std::pair<u32, s64>;

    /// A chain of handovers may pass through blocks that are not seen, so then all places count as one.
    Ordering(const Plan& plan, bool sees_every_block);

    void begin_launch(u32 launch);
    void begin_block(u32 launch, u64 block);
    void end_block(u64 block) { running_.erase(block); }
    void exit(const cpu::WarpStep& step) { running_.at(step.block).exited += std::popcount(step.lanes); }
    void barrier(u32 launch, u64 block, std::span<const cpu::LaneMask> arrived);
    void warp_sync(const cpu::WarpStep& step, cpu::LaneMask members);

    void fence(Actor actor, Scope scope);
    bool has_fenced(Actor actor) const {
        return fences_.contains(actor) || running_of(actor).last_fence_before_meeting[0] != 0;
    }
    /// Passes on what the thread's fences cover.
    void release(Actor actor, Place place, Scope scope);
    /// Takes over what was released there; for a lock, only at the next fence.
    void acquire(Actor actor, Place place, Scope scope, bool needs_a_fence);
    /// A store that is no atomic update: those who read it learn nothing of what was released there before.
    void overwrite(Place place);
    bool has_releases() const { return !channels_.empty(); }

    u32 tick() { return ++now_; }
    Actor first_actor(const cpu::WarpStep& step) const {
        return running_.at(step.block).turn * block_span + step.warp * warp_size;
    }
    ThreadId thread_of(Actor actor) const { return blocks_[actor / block_span].first_thread + actor % block_span; }
    bool is_of_an_earlier_launch(u32 time) const { return time < launch_start_; }
    /// Whether what `earlier` did at `time` comes before what `later` does now, with no help from fences.
    bool plainly_precedes(Actor earlier, u32 time, Actor later) const {
        if (is_of_an_earlier_launch(time)) return !may_run_beside(earlier);
        return earlier == later ||
               (earlier / block_span == later / block_span &&
                (time < blocks_[later / block_span].last_barrier || precedes_in_its_block(earlier, time, later)));
    }
    bool is_handed_over(Actor earlier, u32 time, Actor later) const;

private:
    /// For each member, the time up to which it knows of each other member.
    using Knowledge = std::array<std::array<u32, warp_size>, warp_size>;
    using ByScope = std::array<u32, 2>;
    struct Block {
        ThreadId first_thread = 0;
        u64 index = 0;
        u32 launch = 0;
        u32 last_barrier = 0;
    };
    /// A warp or a block.
    struct Team {
        ByScope last_fence{};
        ByScope last_fence_before_meeting{};
    };
    struct Warp : Team {
        u32 last_whole_sync = 0;
        u32 last_sync = 0;    ///< of any of its lanes
        u32 last_barrier = 0; ///< of any warps, itself among them
    };
    struct Channel {
        Handovers::Node node = 0;
        u32 last_release = 0;
    };
    struct Lock {
        Actor taker = 0;
        Handovers::Past past;
        Scope scope = Scope::Block;
        u32 time = 0;
    };
    struct Running : Team {
        u32 turn = 0;
        u64 exited = 0;
        std::array<Warp, warp_size> warps{};
        std::map<u32, Knowledge> lanes;        ///< by warp, after a __syncwarp of some
        std::optional<Knowledge> known_warps;  ///< after a barrier of some
        std::vector<Lock> locks_without_fence; ///< so far
    };
    /// With the turn of the block that it is confined to, or whole_device.
    using ChannelKey = std::pair<Place, u32>;
    static constexpr u32 whole_device = ~u32{0};

    const Running& running_of(Actor actor) const { return running_.at(blocks_[actor / block_span].index); }
    Running& running_of(Actor actor) { return running_.at(blocks_[actor / block_span].index); }
    bool may_run_beside(Actor earlier) const;
    bool precedes_in_its_block(Actor earlier, u32 time, Actor later) const;
    void meet(Knowledge& knowledge, u32 members);
    Handovers::Pasts past_of(Actor actor) const;
    Handovers::Pasts fenced_past(Actor actor, Scope scope) const;
    /// Unset if an access of scope `own` has no part in that place's channel of scope `wanted`.
    std::optional<ChannelKey> channel_key(Actor actor, Place place, Scope own, Scope wanted) const;

    const Plan& plan_;
    bool sees_every_block_;
    bool has_block_scope_; ///< if not, only shared memory needs channels within a block
    u32 now_ = 0;
    u32 launch_ = 0;
    u32 launch_start_ = 0;
    std::vector<Block> blocks_;
    std::map<u64, Running> running_;
    std::unordered_map<Actor, std::array<Handovers::Pasts, 2>> fences_; ///< the last of each scope or a wider one
    std::map<ChannelKey, Channel> channels_;
    Handovers handovers_;
};

} // namespace threadmap
