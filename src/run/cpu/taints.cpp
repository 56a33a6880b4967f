#include "run/cpu/taints.hpp"

#include "run/cpu/matrix_product.hpp"
#include "run/cpu/warp.hpp"

namespace threadmap::cpu {
namespace {

using ptx::Opcode;

u32 word_of(Register place, u32 half) {
    return place.offset / narrow_register_bytes + (place.is_wide ? half : 0);
}

class Carrier {
public:
    Carrier(const Op& op, Warp& warp)
        : op_(op), warp_(warp), taints_(*warp.taints), follower_(*warp.interpreter.machine.follower) {}

    void through_calculation() {
        LaneMask lanes = 0;
        for (const Register input : op_.inputs) lanes |= taints_.lanes_of(input);
        lanes &= warp_.active();
        if (lanes != 0 && (op_.calculation.opcode == Opcode::Setp || op_.calculation.opcode == Opcode::Testp))
            follower_.steered();
        for (const u32 lane : each_lane(lanes)) {
            const auto [low, high] = result_of(lane);
            const bool splits = op_.followed == split_words;
            taints_.set(op_.result, 0, lane, low);
            if (op_.result.is_wide) taints_.set(op_.result, 1, lane, high);
            taints_.set(op_.second_result, lane, splits ? high : low);
        }
        taints_.wipe(op_.result, warp_.active() & ~lanes);
        taints_.wipe(op_.second_result, warp_.active() & ~lanes);
        op_.followed(op_, warp_);
    }

    void through_memory() {
        if ((taints_.lanes_of(op_.inputs[0]) & warp_.active()) != 0) follower_.steered();
        Cargo& cargo = *warp_.interpreter.cargo;
        cargo.part_bytes = std::min(op_.element_bytes, 4U);
        cargo.replaces = op_.atomic == Atomic::Exchange || op_.atomic == Atomic::CompareAndSwap;
        const u32 halves = op_.element_bytes / cargo.part_bytes;
        const auto parts = static_cast<u32>(op_.values.size()) * halves;
        const Register operand = op_.inputs[op_.atomic == Atomic::CompareAndSwap ? 2 : 1];
        for (const u32 lane : each_lane(warp_.active())) {
            const std::span own = std::span(cargo.parts[lane]).first(parts);
            for (u32 part = 0; part < parts; ++part)
                own[part] = op_.access == AccessKind::Read
                                ? 0
                                : taints_.get(op_.access == AccessKind::Write ? op_.values[part / halves] : operand,
                                              part % halves, lane);
            const u64 offset = warp_.get(op_.inputs[0], lane) + op_.offset - local_base;
            if (!op_.is_shared && offset < warp_.call().frame_end) through_stack(offset, lane, own, cargo.part_bytes);
        }
        op_.followed(op_, warp_);
        if (op_.access == AccessKind::Write) return;
        for (const u32 lane : each_lane(warp_.active()))
            for (u32 part = 0; part < parts; ++part)
                if (halves == 1)
                    taints_.set(op_.values[part], lane, cargo.parts[lane][part]);
                else
                    taints_.set(op_.values[part / 2], part % 2, lane, cargo.parts[lane][part]);
    }

    void through_product() {
        follow_product(op_, warp_);
        op_.followed(op_, warp_);
    }

    void through_recursion() {
        for (const u32 lane : each_lane(warp_.active())) {
            std::vector<Taint>& saved = taints_.saved[lane];
            const bool saves = op_.followed == save_registers;
            const std::size_t first = saved.size() - (saves ? 0 : 2 * op_.values.size());
            for (u32 i = 0; i < 2 * op_.values.size(); ++i)
                if (saves)
                    saved.push_back(taints_.get(op_.values[i / 2], i % 2, lane));
                else
                    taints_.set(op_.values[i / 2], i % 2, lane, saved[first + i]);
            if (!saves) saved.resize(first);
        }
        op_.followed(op_, warp_);
    }

private:
    std::pair<Taint, Taint> halves_of(Register place, u32 lane) const {
        return {taints_.get(place, 0, lane), taints_.get(place, 1, lane)};
    }

    std::pair<Taint, Taint> result_of(u32 lane) {
        const std::array<Register, 4>& in = op_.inputs;
        if (op_.followed == join_words) return {taints_.get(in[0], 0, lane), taints_.get(in[1], 0, lane)};
        if (op_.followed == split_words || (op_.is_pure && op_.calculation.opcode == Opcode::Mov))
            return halves_of(in[0], lane);
        // A choice between values follows the chosen one. One between constants, as in `a > b`, is the test's result.
        if (op_.calculation.opcode == Opcode::Selp &&
            ((taints_.lanes_of(in[0]) | taints_.lanes_of(in[1])) & lane_bits[lane]) != 0)
            return halves_of(in[warp_.get(in[2], lane) != 0 ? 0 : 1], lane);
        Taint all = 0;
        for (const Register input : in) all = taints_.mixed(follower_, input, lane, all);
        return {all, all};
    }

    void through_stack(u64 offset, u32 lane, std::span<Taint> parts, u32 part_bytes) {
        for (Taint& part : parts)
            for (u32 byte = 0; byte < part_bytes; ++byte) {
                Taint& held = taints_.on_stack(offset++, lane);
                if (op_.access == AccessKind::Write)
                    held = part;
                else if (held != part)
                    part = byte == 0 ? held : follower_.mixed(part, held);
            }
    }

    const Op& op_;
    Warp& warp_;
    Taints& taints_;
    ValueFollower& follower_;
};

} // namespace

void Taints::clear() {
    for (Word& word : words_) word.lanes = 0;
    stack_.clear();
}

LaneMask Taints::lanes_of(Register place) const {
    return words_[word_of(place, 0)].lanes | words_[word_of(place, 1)].lanes;
}

Taint Taints::get(Register place, u32 half, u32 lane) const {
    const Word& word = words_[word_of(place, half)];
    return (word.lanes & lane_bits[lane]) != 0 ? word.taints[lane] : 0;
}

Taint Taints::mixed(ValueFollower& follower, Register place, u32 lane, Taint with) const {
    return follower.mixed(with, follower.mixed(get(place, 0, lane), get(place, 1, lane)));
}

void Taints::set(Register place, u32 half, u32 lane, Taint taint) {
    if (place.offset == 0) return; // it stands for a missing input too
    Word& word = words_[word_of(place, half)];
    word.taints[lane] = taint;
    word.lanes = taint != 0 ? word.lanes | lane_bits[lane] : word.lanes & ~lane_bits[lane];
}

void Taints::set(Register place, u32 lane, Taint taint) {
    for (const u32 half : {0, 1}) set(place, half, lane, taint);
}

void Taints::wipe(Register place, LaneMask lanes) {
    for (const u32 half : {0, 1}) words_[word_of(place, half)].lanes &= ~lanes;
}

Taint& Taints::on_stack(u64 offset, u32 lane) {
    if (stack_.size() <= offset * warp_size) stack_.resize((offset + 1) * warp_size);
    return stack_[offset * warp_size + lane];
}

void follow_values(const Op& op, Warp& warp) {
    Carrier carrier(op, warp);
    if (!warp.running_block.is_observed)
        op.followed(op, warp);
    else if (op.element_bytes != 0)
        carrier.through_memory();
    else if (op.followed == save_registers || op.followed == restore_registers)
        carrier.through_recursion();
    else if (op.followed == multiply_matrices || op.followed == take_product)
        carrier.through_product();
    else
        carrier.through_calculation();
}

} // namespace threadmap::cpu
