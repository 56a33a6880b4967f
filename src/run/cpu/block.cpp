#include "run/cpu/block.hpp"

#include "code/ptx/marks.hpp"
#include "run/cpu/engine.hpp"

#include <list>

namespace threadmap::cpu {
namespace {

using Status = Warp::Status;
using State = Group::State;

/// A barrier counts as this many loop iterations, as every warp has to reach it.
constexpr u64 cost_of_barrier = 16;
/// One warp has longer turns, so that an endless loop uses up its budget soon.
constexpr u32 first_warps_turn = 32;
constexpr u64 polls_before_another_block = 1 << 12;
constexpr u64 polls_a_stretch = 4 * polls_before_another_block;
/// A loop that polls soon lets others go on, and sooner still when many blocks are waiting.
constexpr u32 polls_a_turn = 64;
constexpr u32 polls_a_turn_in_a_crowd = 4;
constexpr u64 blocks_of_a_crowd = 16;

u32 barrier_of(const Warp& warp, const Group& group) {
    const Op& op = warp.interpreter.program.ops[group.op];
    const u32 number = warp.get(op.inputs[0], std::countr_zero(group.lanes)) % ptx::barriers_of_ptx;
    return op.instruction->has(ptx::mark::warpgroup) ? ptx::barriers_of_ptx + number : number;
}

} // namespace

Block::Block(Interpreter& interpreter)
    : interpreter_(interpreter), warp_count_(ceil_div<u64>(interpreter.launch.block.volume(), warp_size)) {
    for (const u32 index : interpreter.program.shared_arrays) {
        const Storage& storage = interpreter.machine.arrays[index];
        place_.shared.resize(index + 1);
        place_.shared[index].resize(storage.array.is_dynamic ? interpreter.launch.dynamic_shared_bytes : storage.bytes);
    }
}

void Block::start(u64 index, bool is_observed) {
    place_.index = index;
    place_.first_thread = interpreter_.launch.first_thread + index * interpreter_.launch.block.volume();
    place_.is_observed = is_observed;
    if (index == 0) place_.familiar = {};
    for (const u32 array : interpreter_.program.shared_arrays) std::ranges::fill(place_.shared[array], 0);
    for (std::vector<LaneMask>& passed : passed_) passed.clear();
    block_index_ = interpreter_.launch.grid.unflatten(index);
    started_ = 0;
    if (is_observed)
        for (Observer* const observer : interpreter_.observers) observer->begin_block(interpreter_.launch_index, index);
}

Status Block::run() {
    bool has_looped = false;
    bool has_polled = false;
    const std::size_t unfinished = running_.size() + warp_count_ - started_;
    for (std::size_t i = 0; (i < running_.size() || started_ < warp_count_) && !interpreter_.machine.has_ended;) {
        if (i == running_.size()) {
            if (idle_.empty()) idle_.push_back(std::make_unique<Warp>(interpreter_, place_));
            running_.push_back(std::move(idle_.back()));
            idle_.pop_back();
            running_.back()->start(interpreter_.machine.is_reversed ? warp_count_ - 1 - started_ : started_,
                                   block_index_);
            ++started_;
            ++interpreter_.iterations;
        }
        const Status status = running_[i]->run(has_looped ? 1 : first_warps_turn);
        has_looped |= status == Status::Looping;
        has_polled |= status == Status::Polling;
        if (status != Status::Done) {
            ++i;
            continue;
        }
        idle_.push_back(std::move(running_[i]));
        running_.erase(running_.begin() + static_cast<std::ptrdiff_t>(i));
    }
    if (running_.empty() || interpreter_.machine.has_ended) {
        if (place_.is_observed)
            for (Observer* const observer : interpreter_.observers)
                observer->end_block(interpreter_.launch_index, place_.index);
        return Status::Done;
    }
    if (open_the_usual_barrier() || open_barriers() || has_looped || running_.size() != unfinished)
        return Status::Looping;
    if (!has_polled) give_up(Fault::Kind::Deadlock);
    return Status::Polling;
}

u64 Block::fingerprint() const {
    u64 sum = 0;
    for (const auto& warp : running_) sum += warp->fingerprint();
    return sum;
}

void Block::give_up(Fault::Kind kind, Fault::Loop loop) {
    for (const State state : {State::Ready, State::AtWarpSync, State::AtBarrier})
        for (const auto& warp : running_)
            if (const auto group = std::ranges::find(warp->groups, state, &Group::state); group != warp->groups.end())
                return warp->fault(
                    kind, warp->attend(*group), group->lanes,
                    {.text = state == State::AtWarpSync ? "lanes of its mask" : "threads of its block", .loop = loop});
}

template <typename Visit> void Block::each_waiting(u32 barrier, const Visit& visit) {
    for (const auto& warp : running_)
        for (Group& group : warp->groups)
            if (group.state == State::AtBarrier && barrier_of(*warp, group) == barrier)
                visit(*warp, group, interpreter_.program.ops[group.op]);
}

bool Block::open_the_usual_barrier() {
    const Group& first = running_.front()->groups.front();
    const Op& op = interpreter_.program.ops[first.op];
    for (const auto& warp : running_)
        if (const Group& group = warp->groups.front(); warp->groups.size() != 1 || group.state != State::AtBarrier ||
                                                       group.op != first.op || group.call != first.call)
            return false;
    if (!op.is_syncthreads || !passed_[0].empty()) return false;
    if (place_.is_observed) {
        std::array<LaneMask, warp_size> arrived{};
        for (const auto& warp : running_) arrived[warp->warp] = warp->groups.front().lanes;
        const int line = running_.front()->line_of(running_.front()->attend(first));
        for (Observer* const observer : interpreter_.observers)
            observer->barrier(interpreter_.launch_index, place_.index, std::span(arrived).first(warp_count_), line);
    }
    for (const auto& warp : running_) {
        Group& group = warp->groups.front();
        group = {group.op + 1, group.call, group.lanes, State::Ready, group.loops + cost_of_barrier};
    }
    return true;
}

bool Block::open_barriers() {
    u64 living = 0;
    u32 in_use = 0;
    for (const auto& warp : running_) {
        living += std::popcount(warp->living());
        for (const Group& group : warp->groups)
            if (group.state == State::AtBarrier) in_use |= 1U << barrier_of(*warp, group);
    }
    bool has_moved = false;
    for (const u32 barrier : each_lane(in_use)) {
        std::vector<LaneMask>& passed = passed_[barrier];
        passed.resize(warp_count_);
        u64 waiting = 0;
        u64 expected = 0;
        each_waiting(barrier, [&](Warp& warp, Group& group, const Op& op) {
            expected = warp.get(op.inputs[1], std::countr_zero(group.lanes));
            if (expected == 0 || !op.instruction->has("arrive")) {
                waiting += std::popcount(group.lanes);
                return;
            }
            passed[warp.warp] |= group.lanes;
            group.state = State::Ready;
            ++group.op;
            has_moved = true;
        });
        u64 arrived = waiting;
        for (const LaneMask lanes : passed) arrived += std::popcount(lanes);
        if (expected == 0 ? waiting < living : arrived < expected) continue;
        open(barrier);
        has_moved = true;
    }
    return has_moved;
}

void Block::open(u32 barrier) {
    std::vector<LaneMask>& arrived = passed_[barrier];
    std::optional<Group> first;
    int line = 0;
    u64 ayes = 0;
    u64 votes = 0;
    Taint of_votes = 0;
    each_waiting(barrier, [&](Warp& warp, Group& group, const Op& op) {
        arrived[warp.warp] |= group.lanes;
        warp.attend(group);
        if (!first) std::tie(first, line) = std::pair(group, warp.line_of(op));
        // __syncthreads() must be the same call for all; barrier.sync and counted barriers need not be.
        if ((group.op != first->op || group.call != first->call) && op.instruction->opcode == ptx::Opcode::Bar &&
            warp.get(op.inputs[1], 0) == 0)
            warp.fault(Fault::Kind::BarrierDivergence, op, group.lanes, {.text = std::to_string(line)});
        group.loops += cost_of_barrier;
        if (op.result.offset == 0) return;
        for (const u32 lane : each_lane(group.lanes)) {
            ayes += warp.get(op.inputs[2], lane);
            if (warp.taints)
                of_votes = warp.taints->mixed(*interpreter_.machine.follower, op.inputs[2], lane, of_votes);
        }
        votes += std::popcount(group.lanes);
    });
    each_waiting(barrier, [&](Warp& warp, Group& group, const Op& op) {
        if (op.result.offset != 0)
            for (const u32 lane : each_lane(group.lanes))
                warp.set(op.result, lane,
                         op.instruction->has("popc") ? ayes : (op.instruction->has("and") ? ayes == votes : ayes != 0));
        if (warp.taints)
            for (const u32 lane : each_lane(group.lanes)) warp.taints->set(op.result, lane, of_votes);
        group.state = State::Ready;
        ++group.op;
    });
    if (place_.is_observed)
        for (Observer* const observer : interpreter_.observers)
            observer->barrier(interpreter_.launch_index, place_.index, arrived, line);
    arrived.clear();
}

void run_blocks(Interpreter& interpreter, const std::function<std::optional<std::pair<u64, bool>>()>& next) {
    Machine& machine = interpreter.machine;
    std::list<Block> running;
    std::list<Block> idle;
    u64 polls = 0;      // since this interpreter's blocks last got anywhere
    u64 vain_polls = 0; // since anyone's did
    u64 seen_advances = 0;
    u64 unchecked = 0;
    u64 stretch = 0;
    Standstill::Core core(machine.standstill);
    const u64 most_blocks = most_resident_threads / interpreter.launch.block.volume();
    while (!machine.has_ended) {
        // All waiting blocks poll in every round, so adding them singly would take quadratic time.
        const u64 wanted = polls > polls_before_another_block ? std::min(running.size() * 5 / 4 + 1, most_blocks) : 1;
        while (running.size() < wanted) {
            const auto block = next();
            if (!block) break;
            if (idle.empty()) idle.emplace_back(interpreter);
            running.splice(running.end(), idle, idle.begin());
            running.back().start(block->first, block->second);
            interpreter.has_stirred = true;
        }
        if (running.empty()) return;
        interpreter.polls_a_turn = running.size() < blocks_of_a_crowd ? polls_a_turn : polls_a_turn_in_a_crowd;
        bool only_polled = true;
        for (auto block = running.begin(); block != running.end();) {
            const Status status = block->run();
            only_polled &= status == Status::Polling;
            if (status == Status::Done)
                idle.splice(idle.end(), running, block++);
            else
                ++block;
        }
        const u64 work = std::exchange(interpreter.iterations, 0) + 1;
        if (unchecked += work; unchecked > polls_before_another_block) {
            unchecked = 0;
            machine.check();
            if (!only_polled) ++machine.advances;
        }
        const u64 advances = only_polled ? machine.advances.load() : seen_advances;
        vain_polls = only_polled && advances == std::exchange(seen_advances, advances) ? vain_polls + work : 0;
        polls = only_polled ? polls + work : 0;
        if (vain_polls > machine.loop_budget) running.front().give_up(Fault::Kind::LoopBudget);
        interpreter.has_stirred |= !only_polled;
        stretch = only_polled ? stretch + work : 0;
        if (stretch < polls_a_stretch || machine.has_ended) continue;
        stretch = 0;
        u64 fingerprint = 0;
        for (const Block& block : running) fingerprint += block.fingerprint();
        if (core.ends_stretch(fingerprint, std::exchange(interpreter.has_stirred, false)))
            running.front().give_up(Fault::Kind::LoopBudget, Fault::Loop::WaitsInVain);
    }
}

} // namespace threadmap::cpu
