#include "run/cpu/warp.hpp"

#include "run/cpu/specials.hpp"
#include "run/launch/address.hpp"
#include "run/record/loop_budget.hpp"

#include <xxhash.h>

#include <cstring>

namespace threadmap::cpu {
namespace {

using State = Group::State;

/// Lanes wait at a loop's end for this many iterations of the others.
constexpr u32 iterations_a_turn = 1 << 14;
constexpr u64 cost_of_recursion = 16;
constexpr u64 iterations_unwatched = 1 << 14;

/// A program's loop that has left its array far behind would soon meet an unmapped page on a GPU.
bool has_run_away(const Interpreter& interpreter) {
    if (!interpreter.machine.plan.program) return false;
    for (u32 i = 0; const Tally& tally : interpreter.notes.tallies) {
        const Array& array = interpreter.machine.arrays[i++].array;
        if (strays_beyond(array, tally.stray_reads, large_page_bytes) ||
            strays_beyond(array, tally.stray_writes, large_page_bytes))
            return true;
    }
    return false;
}

} // namespace

Warp::Warp(Interpreter& owner, RunningBlock& place)
    : interpreter(owner), running_block(place), file_(owner.program.file_bytes / sizeof(CacheLine)) {
    const Program& program = interpreter.program;
    const auto set_all = [&](Register at, u64 bits) {
        for (u32 lane = 0; lane < warp_size; ++lane) set(at, lane, bits);
    };
    launch = interpreter.launch_index;
    for (const auto& [at, bits] : program.constants) set_all(at, bits);
    const FunctionLayout& kernel = program.functions.at(program.kernel);
    for (std::size_t i = 0; i < interpreter.launch.arguments.size(); ++i) {
        const std::vector<u8>& argument = interpreter.launch.arguments[i];
        const std::vector<Register>& words = kernel.words[program.module->functions[program.kernel].parameters[i]];
        for (std::size_t word = 0; word < words.size() && 4 * word < argument.size(); ++word) {
            u32 bits = 0;
            std::memcpy(&bits, &argument[4 * word], std::min<std::size_t>(4, argument.size() - 4 * word));
            set_all(words[word], bits);
        }
    }
    for (const Special& special : program.specials)
        if (special.is_the_same_for_all)
            set_all(special.place, special_value(special.name, interpreter.machine.plan, interpreter.launch, 0));
    current_.lanes = living_ = ~LaneMask{0};
    for (const Op& op : program.once_a_launch) op.run(op, *this);
    if (interpreter.machine.follower != nullptr) taints.emplace(program.file_bytes);
    stack_.resize(kernel.frame.bytes / 4 * warp_size);
    if (!interpreter.calls.empty()) return;
    interpreter.calls.push_back({.frame_end = kernel.frame.bytes});
    if (taints) interpreter.cargo = std::make_unique<Cargo>();
    interpreter.seen.cargo = interpreter.cargo.get();
    for (const Special& special : program.specials) {
        if (special.is_the_same_for_all) continue;
        if (special.name.starts_with("%ctaid")) {
            interpreter.block_axes.emplace_back(special.place, special.name.back() - 'x');
            continue;
        }
        std::vector<u32>& values =
            interpreter.thread_values
                .emplace_back(special.place, round_up<u64>(interpreter.launch.block.volume(), warp_size))
                .second;
        for (u32 thread = 0; thread < values.size(); ++thread)
            values[thread] = special_value(special.name, interpreter.machine.plan, interpreter.launch, thread);
    }
}

void Warp::start(u32 index, Dim3 block_index) {
    const u64 threads = std::min<u64>(interpreter.launch.block.volume() - index * warp_size, warp_size);
    block = running_block.index;
    warp = index;
    first_thread = running_block.first_thread + index * warp_size;
    living_ = static_cast<LaneMask>((u64{1} << threads) - 1);
    groups.assign(1, {.lanes = living_});
    clock = 0;
    watch_ = {};
    for (const auto& [place, axis] : interpreter.block_axes)
        std::fill_n(file<u32>(place), warp_size, static_cast<u32>(block_index[axis]));
    for (const auto& [place, values] : interpreter.thread_values)
        std::memcpy(file<u32>(place), &values[index * warp_size], warp_size * sizeof(u32));
    current_.lanes = living_;
    for (const Op& op : interpreter.program.once_a_warp) op.run(op, *this);
    std::ranges::fill(stack_, 0);
    if (taints) taints->clear();
    if (std::exchange(has_pieces, false)) pieces = {};
}

void Warp::run_group() {
    const Op* const ops = interpreter.program.ops.data();
    const bool is_alone = groups.empty();
    for (const Op* op = ops + current_.op;;) {
        for (; op->run != nullptr; ++op) op->run(*op, *this);
        const bool is_a_branch = op->control == Control::Branch;
        const LaneMask taken = is_a_branch ? (op->test(*op, *this) ^ (op->is_negated ? ~0U : 0)) & active() : active();
        // Mostly the whole warp goes one way, forwards, and nobody is told.
        if (is_alone && !op->loops && (is_a_branch ? !running_block.is_observed : op->control == Control::Jump)) {
            if (taken == 0) {
                ++op;
                continue;
            }
            if (taken == active()) {
                op = ops + op->target;
                continue;
            }
        }
        current_.op = op - ops;
        if (!(is_a_branch ? branch(*op, taken) : follow(*op)) || !groups.empty()) return;
        op = ops + current_.op;
    }
}

Warp::Status Warp::run(u32 turn_length) {
    turn_length_ = turn_length;
    bool only_polled = true;
    while (take_next_group() || (!groups.empty() && release_warp_syncs() && take_next_group())) {
        run_group();
        if (current_.lanes != 0) groups.push_back(current_);
        if (current_.state == State::Yielded) only_polled &= std::exchange(has_polled, false);
        if (interpreter.machine.has_ended) return Status::Done;
        if (current_.state == State::AtBarrier && groups.size() == 1) return Status::Waiting;
    }
    Status status = groups.empty() ? Status::Done : Status::Waiting;
    for (Group& group : groups)
        if (group.state == State::Yielded) {
            group.state = State::Ready;
            status = only_polled ? Status::Polling : Status::Looping;
        }
    return status;
}

bool Warp::follow(const Op& op) {
    switch (op.control) {
    case Control::Jump: current_.op = op.target; return !op.loops || count_iteration(op, 1);
    case Control::Call: return enter(op);
    case Control::Return:
        current_.op = call().call + 1;
        current_.call = call().parent;
        return true;
    case Control::Barrier: current_.state = State::AtBarrier; return false;
    case Control::WarpSync: current_.state = State::AtWarpSync; return false;
    default:
        for (Observer* const observer : observe(op, active())) observer->exit(*this);
        living_ &= ~std::exchange(current_.lanes, 0);
        return false;
    }
}

bool Warp::branch(const Op& op, LaneMask taken) {
    if (!op.is_silent)
        for (Observer* const observer : observe(op, active())) observer->branch(*this, taken);
    const u32 next = current_.op + 1;
    current_.op = taken == 0 ? next : op.target;
    if (taken != 0 && taken != active()) {
        Group& rest = groups.emplace_back(current_);
        rest.op = next;
        rest.lanes &= ~taken;
        current_.lanes = taken;
        if (op.loops && interpreter.program.ops[next].rank <= op.rank)
            std::swap(rest, current_); // count the looping lanes
        if (op.loops && interpreter.program.ops[rest.op].rank <= op.rank) watch_.lose_track();
    }
    return !op.loops || interpreter.program.ops[current_.op].rank > op.rank || count_iteration(op, 1);
}

bool Warp::enter(const Op& op) {
    const auto [entry, is_new] =
        interpreter.callees.try_emplace(u64{current_.call} << 32U | current_.op, interpreter.calls.size());
    if (is_new)
        interpreter.calls.push_back(
            {current_.call, current_.op, call().depth + 1, call().frame_end,
             call().frame_end + interpreter.program.functions.at(static_cast<int>(op.target)).frame.bytes,
             interpreter.program.functions.at(static_cast<int>(op.target)).entry});
    const CallNode& callee = interpreter.calls[entry->second];
    if (callee.depth > interpreter.machine.limits.call_depth || callee.frame_end > max_stack_bytes) {
        fault(Fault::Kind::CallDepth, op, active());
        return false;
    }
    if (stack_.size() < callee.frame_end / 4 * warp_size) stack_.resize(callee.frame_end / 4 * warp_size);
    const bool goes_on = !op.loops || count_iteration(op, cost_of_recursion);
    current_.call = entry->second;
    current_.op = callee.entry;
    return goes_on;
}

bool Warp::count_iteration(const Op& op, u64 cost) {
    current_.loops += cost;
    const bool is_endless = current_.loops > iterations_unwatched && op.control != Control::Call &&
                            watch_.is_endless(*this, current_.op, current_.call, current_.loops);
    if (++iterations_ < (has_polled ? interpreter.polls_a_turn : iterations_a_turn * turn_length_) && !is_endless &&
        current_.loops <= interpreter.machine.loop_budget + watch_.forgiven())
        return true;
    yield(op, is_endless);
    return false;
}

void Warp::yield(const Op& op, bool is_endless) {
    if (current_.loops >= iterations_a_turn &&
        (would_have_died(interpreter.machine.plan, interpreter.notes.faults) || has_run_away(interpreter)))
        interpreter.machine.has_ended = true;
    else if (is_endless)
        fault(Fault::Kind::LoopBudget, op, lane_bits[watch_.lane()], {.loop = Fault::Loop::Repeats});
    else if (current_.loops > interpreter.machine.loop_budget + watch_.forgiven())
        fault(Fault::Kind::LoopBudget, op, active(), {.iterations_needed = watch_.far_end()});
    interpreter.iterations += std::exchange(iterations_, 0);
    current_.state = State::Yielded;
}

bool Warp::runs_before(const Group& a, const Group& b) const {
    const std::vector<CallNode>& calls = interpreter.calls;
    u32 a_op = a.op, a_call = a.call, b_op = b.op, b_call = b.call;
    while (a_call != b_call) {
        const bool a_is_deeper = calls[a_call].depth >= calls[b_call].depth;
        u32& deeper = a_is_deeper ? a_call : b_call;
        (a_is_deeper ? a_op : b_op) = calls[deeper].call;
        deeper = calls[deeper].parent;
    }
    return std::pair(interpreter.program.ops[a_op].rank, calls[a.call].depth) <
           std::pair(interpreter.program.ops[b_op].rank, calls[b.call].depth);
}

bool Warp::take_next_group() {
    if (groups.size() == 1 && groups.front().state == State::Ready) {
        current_ = groups.front();
        groups.clear();
        return true;
    }
    const Group* first = nullptr;
    for (const Group& group : groups)
        if (group.state == State::Ready && (first == nullptr || runs_before(group, *first))) first = &group;
    if (first == nullptr) return false;
    current_ = *first;
    std::erase_if(groups, [&](const Group& group) {
        if (group.op != current_.op || group.call != current_.call || group.state != State::Ready) return false;
        current_.lanes |= group.lanes;
        current_.loops = std::max(current_.loops, group.loops);
        return true;
    });
    return true;
}

u64 Warp::fingerprint() const {
    const auto hash = [](const auto& words) { return XXH3_64bits(words.data(), std::span(words).size_bytes()); };
    std::vector<u64> parts{first_thread, hash(file_), hash(stack_)};
    for (const Group& group : groups) parts.insert(parts.end(), {group.op, group.call, group.lanes});
    return hash(parts);
}

const Op& Warp::attend(const Group& group) {
    current_ = group;
    return interpreter.program.ops[group.op];
}

u8* Warp::byte_at(u64 address, u32 lane) {
    if (address - local_base < call().frame_end) return stack_byte(address - local_base, lane);
    const u32 index = interpreter.machine.plan.array_at(address);
    if (index >= interpreter.machine.arrays.size()) return nullptr;
    const Storage& storage = interpreter.machine.arrays[index];
    const u64 offset = address - storage.array.base;
    if (offset >= (storage.contents ? storage.bytes : running_block.shared_bytes(index))) return nullptr;
    return storage.contents ? storage.contents->at(offset, 1) : &running_block.shared[index][offset];
}

int Warp::line_of(const Op& op) const {
    int found = op.instruction->line;
    for (const CallNode* node = &call(); found == 0 && node->depth > 0; node = &interpreter.calls[node->parent])
        found = interpreter.program.ops[node->call].instruction->line;
    return found;
}

void Warp::fault(Fault::Kind kind, const Op& op, LaneMask which, Fault details) {
    details.kind = kind;
    details.line = line_of(op);
    details.count = std::popcount(which);
    details.thread = first_thread + std::countr_zero(which);
    add_fault(interpreter.notes.faults, std::move(details));
    if (kind == Fault::Kind::LoopBudget || kind == Fault::Kind::Deadlock || kind == Fault::Kind::CallDepth)
        interpreter.machine.has_ended = true;
}

std::span<Observer* const> Warp::observe(const Op& op, LaneMask which) {
    if (!running_block.is_observed) return {};
    lanes = which;
    line = line_of(op);
    instruction = op.instruction;
    call_chain = current_.call;
    observed_op_ = &op;
    return interpreter.observers;
}

const CallNode& Warp::node_of(std::size_t frame) const {
    const CallNode* node = &call();
    while (node->depth > frame) node = &interpreter.calls[node->parent];
    return *node;
}

std::vector<Frame> Warp::frames() const {
    std::vector<Frame> stack(call().depth + 1);
    for (std::size_t i = 0; i < stack.size(); ++i) {
        const Op& op = i + 1 == stack.size() ? *observed_op_ : interpreter.program.ops[node_of(i + 1).call];
        const std::vector<ptx::Instruction>& body = interpreter.program.module->functions[op.function].body;
        stack[i] = {op.function, body.empty() ? 0 : static_cast<int>(op.instruction - body.data())};
    }
    return stack;
}

u64 Warp::read_register(std::size_t frame, int index, u32 lane) const {
    return get(
        interpreter.program.functions.at(interpreter.program.ops[node_of(frame).entry].function).registers[index],
        lane);
}

bool Warp::read_variable(std::size_t frame, int index, s64 offset, u32 lane, std::span<u8> out) const {
    const CallNode& node = node_of(frame);
    const FunctionLayout& places = interpreter.program.functions.at(interpreter.program.ops[node.entry].function);
    const std::optional<u64> start = places.frame.offsets[index];
    if (offset < 0 || offset + out.size() > (start ? places.frame.bytes - *start : 4 * places.words[index].size()))
        return false;
    for (u64 i = 0; i < out.size(); ++i) {
        const u64 byte = (start ? node.frame + *start : 0) + offset + i;
        out[i] = static_cast<u8>(
            (start ? stack_[byte / 4 * warp_size + lane] : get(places.words[index][byte / 4], lane)) >> (byte % 4 * 8));
    }
    return true;
}

} // namespace threadmap::cpu
