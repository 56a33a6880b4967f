// __syncwarp, shuffles, votes, matches and reductions: the lanes of a member mask wait for one another.
#include "run/cpu/warp.hpp"

namespace threadmap::cpu {
namespace {

using ptx::Opcode;
using Values = std::array<u64, warp_size>;

/// The lane to read, or nothing if it is out of range.
std::optional<u32> shuffled_lane(const Warp& warp, const Op& op, u32 reader) {
    const std::vector<std::string>& modifiers = op.instruction->modifiers;
    const char mode = (modifiers.front() == "sync" ? modifiers.back() : modifiers.front()).front();
    const auto lane = static_cast<s32>(reader);
    const u64 control = warp.get(op.inputs[2], reader);
    const auto step = static_cast<s32>(warp.get(op.inputs[1], reader) & 31U);
    const auto segment = static_cast<s32>(control >> 8U & 31U);
    const s32 bound = (lane & segment) | (static_cast<s32>(control & 31U) & ~segment);
    const s32 from =
        mode == 'u' ? lane - step
                    : (mode == 'd' ? lane + step : (mode == 'b' ? lane ^ step : (lane & segment) | (step & ~segment)));
    return (mode == 'u' ? from >= bound : from <= bound) ? std::optional<u32>(from) : std::nullopt;
}

template <typename Test> LaneMask lanes_where(LaneMask members, const Test& test) {
    LaneMask found = 0;
    for (const u32 lane : each_lane(members)) found |= test(lane) ? lane_bits[lane] : 0;
    return found;
}

u64 reduced(const ptx::Instruction& instruction, LaneMask members, const Values& values) {
    Calculation calculation{Opcode::Add, instruction.type()};
    for (const std::string& modifier : instruction.modifiers)
        if (ptx::opcode_named(modifier) != Opcode::Unknown) calculation.opcode = ptx::opcode_named(modifier);
    std::optional<u64> result;
    for (const u32 lane : each_lane(members))
        result = result ? evaluate(calculation, {*result, values[lane]}).first : values[lane];
    return result.value_or(0);
}

Outputs agreed(const ptx::Instruction& instruction, u32 lane, LaneMask members, const Values& values) {
    if (instruction.opcode == Opcode::Redux) return {reduced(instruction, members, values)};
    if (instruction.opcode == Opcode::Match) {
        const LaneMask same = lanes_where(members, [&](u32 other) { return values[other] == values[lane]; });
        return {instruction.has("any") || same == members ? same : 0, same == members};
    }
    const LaneMask ayes = lanes_where(members, [&](u32 other) { return values[other] != 0; });
    if (instruction.has("ballot")) return {ayes};
    return {instruction.has("any") ? ayes != 0 : ayes == members || (instruction.has("uni") && ayes == 0)};
}

} // namespace

std::optional<std::pair<u32, u32>> WarpCall::first_disagreement() const {
    for (LaneMask unseen = present; unseen != 0;) {
        const u32 lane = std::countr_zero(unseen);
        for (const u32 other : each_lane(masks[lane] & present))
            if (masks[other] != masks[lane]) return std::pair(lane, other);
        unseen &= ~(masks[lane] | lane_bits[lane]);
    }
    return std::nullopt;
}

std::array<Taint, warp_size> Warp::taints_offered(std::span<Group* const> together) {
    std::array<Taint, warp_size> offered{};
    for (const Group* const group : together) {
        const Op& op = attend(*group);
        const bool is_seen = !observe(op, group->lanes).empty();
        for (const u32 lane : each_lane(is_seen ? group->lanes : 0)) {
            ValueFollower& follower = *interpreter.machine.follower;
            offered[lane] = taints->mixed(follower, op.inputs[0], lane);
            if (op.instruction->opcode == Opcode::Shfl && offered[lane] != 0)
                offered[lane] = follower.shuffled(*this, lane, offered[lane], get(op.inputs[0], lane));
        }
    }
    return offered;
}

WarpCall Warp::call_of(std::span<Group* const> together) const {
    WarpCall call;
    for (const Group* const group : together) {
        call.present |= group->lanes;
        for (const u32 lane : each_lane(group->lanes))
            call.masks[lane] = static_cast<LaneMask>(get(interpreter.program.ops[group->op].inputs[3], lane));
    }
    return call;
}

LaneMask Warp::report(const Group& group, WarpCall call) {
    if (!running_block.is_observed) return 0;
    const Op& op = attend(group);
    if (op.instruction->opcode == Opcode::Shfl)
        call.undefined = lanes_where(group.lanes, [&](u32 lane) {
            return (call.masks[lane] & call.present & lane_bits[shuffled_lane(*this, op, lane).value_or(lane)]) == 0;
        });
    for (Observer* const observer : observe(op, group.lanes)) observer->warp_call(*this, call);
    return call.undefined;
}

void Warp::exchange(std::span<Group* const> together, const WarpCall& call) {
    Values values{};
    for (const Group* const group : together)
        for (const u32 lane : each_lane(group->lanes))
            values[lane] = get(interpreter.program.ops[group->op].inputs[0], lane);
    std::optional<std::array<Taint, warp_size>> offered;
    if (taints) offered = taints_offered(together);
    std::map<LaneMask, Taint> pooled;
    for (Group* const group : together) {
        const LaneMask undefined = report(*group, call);
        const Op& op = interpreter.program.ops[group->op++];
        const ptx::Instruction& sync = *op.instruction;
        group->state = Group::State::Ready;
        if (sync.operands.size() == 1) continue;
        for (const u32 lane : each_lane(group->lanes)) {
            Outputs out;
            if (sync.opcode == Opcode::Shfl) {
                const std::optional<u32> from = shuffled_lane(*this, op, lane);
                out = {values[from.value_or(lane)], from.has_value()};
                if (offered)
                    taints->set(op.result, lane,
                                (undefined & lane_bits[lane]) != 0
                                    ? interpreter.machine.follower->undefined(*this, lane, from.value_or(lane))
                                    : (*offered)[from.value_or(lane)]);
            } else {
                const LaneMask members = call.masks[lane] & call.present;
                out = agreed(sync, lane, members, values);
                if (offered && !pooled.contains(members))
                    for (const u32 other : each_lane(members))
                        pooled[members] = interpreter.machine.follower->mixed(pooled[members], (*offered)[other]);
                if (offered) taints->set(op.result, lane, pooled[members]);
            }
            set(op.result, lane, out.first);
            set(op.second_result, lane, out.second);
        }
    }
}

bool Warp::release_warp_syncs(bool even_if_masks_differ) {
    const auto op_of = [&](const Group* group) -> const Op& { return interpreter.program.ops[group->op]; };
    std::vector<Group*> together;
    for (Group& first : groups) {
        if (first.state != Group::State::AtWarpSync) continue;
        together.assign(1, &first);
        LaneMask present = 0;
        LaneMask awaited = 0;
        for (std::size_t i = 0; i < together.size(); ++i) {
            present |= together[i]->lanes;
            for (const u32 lane : each_lane(together[i]->lanes))
                awaited |= static_cast<LaneMask>(get(op_of(together[i]).inputs[3], lane));
            for (Group& other : groups)
                if (other.state == Group::State::AtWarpSync && (other.lanes & awaited) != 0 &&
                    !std::ranges::contains(together, &other) &&
                    op_of(&other).instruction->opcode == op_of(&first).instruction->opcode)
                    together.push_back(&other);
        }
        if ((awaited & living_ & ~present) != 0) continue;
        const WarpCall call = call_of(together);
        // Some of these lanes may be at a smaller call of their own, and come to this one next.
        if (together.size() > 1 && !even_if_masks_differ && call.first_disagreement()) continue;
        exchange(together, call);
        return true;
    }
    return !even_if_masks_differ && groups.size() > 1 && release_warp_syncs(true);
}

} // namespace threadmap::cpu
