#include "run/cpu/loop_slice.hpp"

#include <algorithm>
#include <set>

namespace threadmap::cpu {
namespace {

class Slicer {
public:
    Slicer(const Program& program, u32 head)
        : ops_(program.ops), constants_(program.constants),
          slice_{.function = ops_[head].function, .first_rank = ops_[head].rank, .last_rank = ops_[head].rank} {
        for (const Op& op : ops_)
            if (op.function == slice_.function && op.rank >= slice_.first_rank) body_.push_back(&op);
        std::ranges::sort(body_, {}, &Op::rank);
        // A loop's ranks are consecutive, and end with the last jump back into them.
        for (const Op* const op : body_)
            if (std::ranges::any_of(successors(*op),
                                    [&](const Op* next) { return next->rank <= op->rank && slice_.holds(*next); }))
                slice_.last_rank = op->rank;
        std::erase_if(body_, [&](const Op* op) { return !slice_.holds(*op); });
        add_callees();
    }

    LoopSlice slice(bool can_crash) {
        for (const Op* const op : body_)
            if (op->control == Control::Exit || (slice_.holds(*op) && leaves(*op))) keep(*op);
        grow();
        for (const Op* const op : kept_)
            if (op->calculation.opcode == ptx::Opcode::Setp && !is_foregone(*op)) slice_.comparisons.push_back(op);
        for (const Op* const op : body_)
            if (can_crash && op->element_bytes != 0) {
                needed_.insert(op->inputs[0].offset);
                reached_.insert(op);
            }
        grow();
        return std::move(slice_);
    }

private:
    std::vector<const Op*> successors(const Op& op) const {
        std::vector<const Op*> next;
        for (const u32 target : targets_of(ops_, &op - ops_.data())) next.push_back(&ops_[target]);
        return next;
    }

    bool leaves(const Op& op) const {
        return std::ranges::any_of(successors(op), [&](const Op* next) { return !slice_.holds(*next); });
    }

    void add_callees() {
        std::set<int> called;
        for (std::size_t i = 0; i < body_.size(); ++i) {
            const int callee = static_cast<int>(body_[i]->target);
            if (body_[i]->control != Control::Call) continue;
            slice_.is_closed &= !body_[i]->loops;
            if (callee == slice_.function || !called.insert(callee).second) continue;
            for (const Op& op : ops_)
                if (op.function == callee) body_.push_back(&op);
        }
    }

    /// As `i >= 0` is for an unsigned `i`.
    bool is_foregone(const Op& op) const {
        using enum Comparison;
        const Calculation& test = op.calculation;
        const auto is_zero = [&](Register place) {
            return std::ranges::any_of(constants_, [&](const auto& constant) {
                return constant.first.offset == place.offset && constant.second == 0;
            });
        };
        if (test.opcode != ptx::Opcode::Setp || test.combine != Combine::None || is_signed(test.type) ||
            is_floating(test.type))
            return false;
        if (test.comparison == Ge || test.comparison == Lt) return is_zero(op.inputs[1]);
        return (test.comparison == Le || test.comparison == Gt) && is_zero(op.inputs[0]);
    }

    void keep(const Op& op) {
        kept_.insert(&op);
        reached_.insert(&op);
        if (!is_foregone(op)) each_input(op, [&](Register input) { needed_.insert(input.offset); });
        const bool is_short = op.is_pure && op.calculation.opcode != ptx::Opcode::Unknown &&
                              size_of(operand_types(op.calculation).front()) == 2;
        each_output(op, [&](Register output) {
            if (output.offset == 0) return;
            slice_.state.push_back({output, is_short ? 0xFFFF : ~u64{0}});
            slice_.is_closed &= op.is_pure || (op.control == Control::None && op.second_result.offset != 0);
        });
    }

    /// The ranks that are run, or not, as this branch goes: from the first, and up to where both ways have met.
    std::pair<u32, u32> span_of(const Op& branch) const {
        std::pair<u32, u32> span{branch.rank, branch.rank + 1};
        for (std::pair<u32, u32> before; std::exchange(before, span) != span;)
            for (const Op* const op : body_) {
                if (!slice_.holds(*op) || op->rank < span.first || op->rank >= span.second) continue;
                for (const Op* const next : successors(*op))
                    if (slice_.holds(*next) && next->rank == slice_.first_rank)
                        span.second = slice_.last_rank + 1;
                    else if (slice_.holds(*next))
                        span = {std::min(span.first, next->rank), std::max(span.second, next->rank)};
            }
        return span;
    }

    bool matters(const Op& op) const {
        bool sets_a_need = false;
        each_output(op, [&](Register output) { sets_a_need |= output.offset != 0 && needed_.contains(output.offset); });
        if (op.control != Control::Branch && op.control != Control::Call) return sets_a_need;
        if (op.control == Control::Call || !slice_.holds(op))
            return std::ranges::any_of(reached_, [&](const Op* other) { return !slice_.holds(*other); });
        const auto [first, end] = span_of(op);
        return std::ranges::any_of(reached_, [&](const Op* other) {
            return slice_.holds(*other) && other->rank >= first && other->rank < end;
        });
    }

    void grow() {
        for (std::size_t before = ~std::size_t{0}; std::exchange(before, kept_.size()) != kept_.size();)
            for (auto op = body_.rbegin(); op != body_.rend(); ++op)
                if (!kept_.contains(*op) && matters(**op)) keep(**op);
    }

    const std::vector<Op>& ops_;
    const std::vector<std::pair<Register, u64>>& constants_;
    LoopSlice slice_;
    std::vector<const Op*> body_; ///< by rank, and then the ops of the functions that it calls
    std::set<const Op*> kept_;
    std::set<const Op*> reached_; ///< it matters whether these are run
    std::set<u32> needed_;        ///< places of registers
};

} // namespace

LoopSlice slice_of_loop(const Program& program, u32 head, bool can_crash) {
    return Slicer(program, head).slice(can_crash);
}

} // namespace threadmap::cpu
