#include "judge/analysis/ordering.hpp"

#include "code/module/compiled.hpp"

namespace threadmap {
namespace {

constexpr std::array scopes{Scope::Block, Scope::Device};

std::array<Handovers::Node, 3> nodes_of(Ordering::Actor actor) {
    return Handovers::nodes_of(actor, actor / warp_size, actor / Ordering::block_span);
}

u32 warp_of(Ordering::Actor actor) {
    return actor % Ordering::block_span / warp_size;
}

} // namespace

Ordering::Ordering(const Plan& plan, bool sees_every_block)
    : plan_(plan), sees_every_block_(sees_every_block), has_block_scope_(plan.code->module.text.contains(".cta")) {}

void Ordering::begin_launch(u32 launch) {
    launch_ = launch;
    launch_start_ = tick();
    fences_.clear();
    if (!plan_.launches[launch].order.first_beside.empty()) return;
    channels_.clear();
    handovers_ = {};
}

void Ordering::begin_block(u32 launch, u64 block) {
    running_[block] = {};
    running_[block].turn = static_cast<u32>(blocks_.size());
    blocks_.push_back({plan_.thread_at(launch, block, 0), block, launch});
}

void Ordering::meet(Knowledge& knowledge, u32 members) {
    std::array<u32, warp_size> joint{};
    for (const u32 member : cpu::each_lane(members))
        std::ranges::transform(joint, knowledge[member], joint.begin(), [](u32 a, u32 b) { return std::max(a, b); });
    for (const u32 member : cpu::each_lane(members)) joint[member] = now_;
    for (const u32 member : cpu::each_lane(members)) knowledge[member] = joint;
}

void Ordering::barrier(u32 launch, u64 block, std::span<const cpu::LaneMask> arrived) {
    Running& running = running_.at(block);
    tick();
    u64 threads = running.exited;
    u32 warps = 0;
    for (std::size_t warp = 0; warp < arrived.size(); ++warp) {
        if (arrived[warp] == 0) continue;
        threads += std::popcount(arrived[warp]);
        warps |= 1U << warp;
        running.warps[warp].last_barrier = now_;
    }
    running.last_fence_before_meeting = running.last_fence;
    if (threads >= plan_.launches[launch].block.volume())
        blocks_[running.turn].last_barrier = now_;
    else
        meet(running.known_warps ? *running.known_warps : running.known_warps.emplace(), warps);
}

void Ordering::warp_sync(const cpu::WarpStep& step, cpu::LaneMask members) {
    Running& running = running_.at(step.block);
    Warp& warp = running.warps[step.warp];
    warp.last_sync = tick();
    warp.last_fence_before_meeting = warp.last_fence;
    if (members == ~cpu::LaneMask{0})
        warp.last_whole_sync = now_;
    else
        meet(running.lanes[step.warp], members);
}

Handovers::Pasts Ordering::past_of(Actor actor) const {
    const Warp& warp = running_of(actor).warps[warp_of(actor)];
    const auto nodes = nodes_of(actor);
    return {{{nodes[0], now_}, {nodes[1], warp.last_sync}, {nodes[2], warp.last_barrier}}};
}

void Ordering::fence(Actor actor, Scope scope) {
    Running& running = running_of(actor);
    Warp& warp = running.warps[warp_of(actor)];
    tick();
    std::erase_if(running.locks_without_fence, [&](const Lock& lock) {
        const bool is_for_its_warp = lock.taker / warp_size == actor / warp_size && lock.time < warp.last_sync;
        if (lock.scope > scope || (lock.taker != actor && lock.time > warp.last_barrier && !is_for_its_warp))
            return false;
        for (const Handovers::Node heir : nodes_of(actor)) handovers_.pass(lock.past, heir, now_);
        return lock.taker == actor && lock.time > std::max(warp.last_barrier, warp.last_sync);
    });
    for (std::size_t each = 0; each <= std::to_underlying(scope); ++each) {
        fences_[actor][each] = past_of(actor);
        running.last_fence[each] = warp.last_fence[each] = now_;
    }
}

Handovers::Pasts Ordering::fenced_past(Actor actor, Scope scope) const {
    const std::size_t index = std::to_underlying(scope);
    const Running& running = running_of(actor);
    const auto own = fences_.find(actor);
    const Handovers::Pasts fenced = own == fences_.end() ? Handovers::Pasts{} : own->second[index];
    const auto nodes = nodes_of(actor);
    return {{{nodes[0], fenced[0].until},
             {nodes[1], std::max(fenced[1].until, running.warps[warp_of(actor)].last_fence_before_meeting[index])},
             {nodes[2], std::max(fenced[2].until, running.last_fence_before_meeting[index])}}};
}

std::optional<Ordering::ChannelKey> Ordering::channel_key(Actor actor, Place place, Scope own, Scope wanted) const {
    const bool is_shared = plan_.arrays[place.first].space == Space::Shared;
    if (wanted == Scope::Block)
        return is_shared || has_block_scope_ ? std::optional(ChannelKey{place, actor / block_span}) : std::nullopt;
    if (own == Scope::Block || is_shared) return std::nullopt;
    return ChannelKey{sees_every_block_ ? place : Place{no_array, 0}, whole_device};
}

void Ordering::release(Actor actor, Place place, Scope scope) {
    if (fences_.empty()) return;
    for (const Scope each : scopes) {
        const std::optional<ChannelKey> key = channel_key(actor, place, scope, each);
        const Handovers::Pasts fenced = fenced_past(actor, each);
        if (!key || std::ranges::max(fenced, {}, &Handovers::Past::until).until == 0) continue;
        Channel& channel = channels_[*key];
        if (channel.last_release == 0) channel.node = handovers_.new_channel();
        channel.last_release = tick();
        for (const Handovers::Past& past : fenced) handovers_.pass(past, channel.node, now_);
    }
}

void Ordering::acquire(Actor actor, Place place, Scope scope, bool needs_a_fence) {
    if (channels_.empty()) return;
    for (const Scope each : scopes) {
        const std::optional<ChannelKey> key = channel_key(actor, place, scope, each);
        const auto channel = key ? channels_.find(*key) : channels_.end();
        if (channel == channels_.end()) continue;
        const Handovers::Past past{channel->second.node, channel->second.last_release};
        tick();
        if (!needs_a_fence) {
            for (const Handovers::Node heir : nodes_of(actor)) handovers_.pass(past, heir, now_);
            continue;
        }
        std::vector<Lock>& locks = running_of(actor).locks_without_fence;
        std::erase_if(locks, [&](const Lock& lock) {
            return lock.taker == actor && lock.scope == each && lock.past.node == past.node;
        });
        locks.push_back({actor, past, each, now_});
    }
}

void Ordering::overwrite(Place place) {
    // Each block has its own shared memory, and a channel there is not worth telling from the others'.
    if (plan_.arrays[place.first].space != Space::Shared)
        channels_.erase(channels_.lower_bound({place, 0}), channels_.upper_bound({place, whole_device}));
}

bool Ordering::may_run_beside(Actor earlier) const {
    const Launch& launch = plan_.launches[launch_];
    return !launch.order.first_beside.empty() &&
           launch.may_run_beside(plan_.launches[blocks_[earlier / block_span].launch]);
}

bool Ordering::precedes_in_its_block(Actor earlier, u32 time, Actor later) const {
    const Running& running = running_of(later);
    const u32 warp = warp_of(later);
    if (running.known_warps && time < (*running.known_warps)[warp][warp_of(earlier)]) return true;
    if (earlier / warp_size != later / warp_size) return false;
    const auto lanes = running.lanes.find(warp);
    return time < running.warps[warp].last_whole_sync ||
           (lanes != running.lanes.end() && time < lanes->second[later % warp_size][earlier % warp_size]);
}

bool Ordering::is_handed_over(Actor earlier, u32 time, Actor later) const {
    return !handovers_.is_empty() && handovers_.take_in(past_of(later), nodes_of(earlier), time);
}

} // namespace threadmap
