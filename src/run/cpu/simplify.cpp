// Code that was compiled as written spends most of its time copying registers and working out the same addresses again.
// This takes such calculations out. Every access and barrier stays as it is, and every branch if that is asked, so
// records and observers see no difference, but a register may no longer hold its variable.
#include "run/cpu/program.hpp"

#include <algorithm>
#include <ranges>

namespace threadmap::cpu {
namespace {

using ptx::Opcode;
using enum ptx::Type;

/// How often a register's value can change, least first.
enum class Change : u8 { EachLaunch, EachWarp, Any };

class Simplifier {
public:
    explicit Simplifier(Program& program)
        : program_(program), ops_(program.ops), is_dropped_(ops_.size()),
          facts_(program.file_bytes / narrow_register_bytes) {
        for (const Op& op : ops_) each_output(op, [&](Register place) { ++of(place).writes; });
        for (Facts& facts : facts_) facts.change = facts.writes == 0 ? Change::EachLaunch : Change::Any;
        facts_[0].change = Change::EachLaunch; // what an op has for an input that it lacks
        for (const Special& special : program.specials)
            if (!special.is_the_same_for_all) of(special.place).change = Change::EachWarp;
        for (const auto& [place, bits] : program.constants) of(place).constant = bits;
    }

    void simplify(bool keeps_branches) {
        join_blocks();
        lift_invariants();
        look_through_calculations();
        drop_unused();
        merge_copies();
        close_the_gaps();
        if (const std::vector<u32> idle = keeps_branches ? std::vector<u32>() : shorten_conditions(program_);
            !idle.empty()) {
            for (const u32 jump : idle) is_dropped_[jump] = true;
            look_through_calculations();
            drop_unused();
            close_the_gaps();
        }
        reuse_calculations(program_);
        look_through_calculations();
        drop_unused();
        close_the_gaps();
        coalesce_registers(program_, [&](Register place) { return of(place).change == Change::Any; });
        for (u32 i = 0; i < ops_.size(); ++i)
            is_dropped_[i] = is_a_copy(ops_[i]) && ops_[i].result.offset == ops_[i].inputs[0].offset;
        close_the_gaps();
    }

private:
    struct Facts {
        u32 writes = 0;
        u32 reads = 0;
        Change change = Change::Any;
        bool is_lifted = false;
        std::optional<u64> constant;
        std::optional<Register> alias;
        // In a walk through the ops, the last that did so, plus one.
        u32 written_at = 0;
        u32 touched_at = 0;
    };

    Facts& of(Register place) { return facts_[place.offset / narrow_register_bytes]; }

    Register constant(u64 bits) {
        const auto [entry, is_new] = factors_.try_emplace(bits, Register{program_.file_bytes, false});
        if (is_new) {
            program_.file_bytes += narrow_register_bytes;
            program_.constants.emplace_back(entry->second, bits);
            facts_.push_back({.change = Change::EachLaunch, .constant = bits});
        }
        return entry->second;
    }

    /// A jump to the next op is needed only where lanes can meet.
    void join_blocks() {
        const std::vector<u32> arrivals = arrivals_at(ops_);
        for (u32 i = 0; i + 1 < ops_.size(); ++i)
            is_dropped_[i] = ops_[i].control == Control::Jump && ops_[i].target == i + 1 && arrivals[i + 1] == 1 &&
                             ops_[i + 1].rank == ops_[i].rank + 1;
    }

    /// What is the same for a whole launch is worked out once, and so is what a thread would work out repeatedly.
    void lift_invariants() {
        const auto resolve = [&](Register& input) { input = of(input).alias.value_or(input); };
        std::vector<u32> invariant;
        for (u32 i = 0; i < ops_.size(); ++i) {
            Op& op = ops_[i];
            each_input(op, resolve);
            if (!op.is_pure || of(op.result).writes != 1) continue;
            Change change = Change::EachLaunch;
            for (const Register input : op.inputs) change = std::max(change, of(input).change);
            if (change == Change::Any) continue;
            of(op.result).change = change;
            if (is_a_copy(op))
                of(op.result).alias = op.inputs[0];
            else
                invariant.push_back(i);
        }
        for (Op& op : ops_) each_input(op, resolve);
        for (const u32 i : std::views::reverse(invariant)) {
            Facts& result = of(ops_[i].result);
            result.is_lifted |= result.change == Change::EachLaunch || ops_[i].is_in_a_loop;
            for (const Register input : ops_[i].inputs) of(input).is_lifted |= result.is_lifted;
        }
        for (const u32 i : invariant)
            if (const Facts& result = of(ops_[i].result); result.is_lifted) {
                (result.change == Change::EachLaunch ? program_.once_a_launch : program_.once_a_warp)
                    .push_back(ops_[i]);
                is_dropped_[i] = true;
            }
    }

    /// Calls `visit` for each op, knowing what the ops before it in its block did.
    template <typename Visit> void walk(const Visit& visit) {
        for (Facts& facts : facts_) facts.written_at = facts.touched_at = 0;
        block_start_ = 0;
        for (u32 i = 0; i < ops_.size(); ++i) {
            if (is_dropped_[i]) continue;
            Op& op = ops_[i];
            visit(op, i);
            if (is_dropped_[i]) continue;
            each_input(op, [&](Register place) { of(place).touched_at = i + 1; });
            each_output(op, [&](Register place) { of(place).written_at = of(place).touched_at = i + 1; });
            if (op.control != Control::None) block_start_ = i + 1;
        }
    }

    /// The calculation in this block that gave a register its value; null if there is none.
    Op* maker_of(Register place) {
        const u32 at = of(place).written_at;
        return place.offset != 0 && at > block_start_ && ops_[at - 1].is_pure ? &ops_[at - 1] : nullptr;
    }

    /// Likewise, if it has this opcode and its inputs are still as they were.
    const Op* repeatable(Register place, Opcode opcode) {
        const Op* const maker = maker_of(place);
        const auto has_changed = [&](Register input) {
            return input.offset != 0 && of(input).written_at >= of(place).written_at;
        };
        return maker != nullptr && maker->calculation.opcode == opcode &&
                       std::ranges::none_of(maker->inputs, has_changed)
                   ? maker
                   : nullptr;
    }

    static void become(Op& op, const Calculation& calculation, std::array<Register, 4> inputs) {
        op.run = handler_for(op.calculation = calculation, false);
        op.inputs = inputs;
    }

    /// base + (index << shift), with a 32-bit index, is one multiply and add.
    void fuse_address(Op& op) {
        if (!op.is_pure || !op.result.is_wide || is_floating(op.calculation.type)) return;
        if (op.calculation.opcode == Opcode::Shl) {
            const Op* const widened = repeatable(op.inputs[0], Opcode::Cvt);
            const u64 shift = of(op.inputs[1]).constant.value_or(64);
            if (widened == nullptr || shift > 30 || widened->calculation.saturates) return;
            const ptx::Type index = widened->calculation.source;
            if ((index == S32 || index == U32) && !is_floating(widened->calculation.type))
                become(op, {.opcode = Opcode::Mul, .type = index, .source = index, .part = Part::Wide},
                       {widened->inputs[0], constant(u64{1} << shift)});
        }
        for (int side = 0; side < 2 && op.calculation.opcode == Opcode::Add; ++side)
            if (const Op* const product = repeatable(op.inputs[side], Opcode::Mul);
                product != nullptr && product->calculation.part == Part::Wide) {
                Calculation fused = product->calculation;
                fused.opcode = Opcode::Mad;
                become(op, fused, {product->inputs[0], product->inputs[1], op.inputs[1 - side]});
            }
    }

    void look_through_calculations() {
        walk([&](Op& op, u32 /*index*/) {
            each_input(op, [&](Register& input) {
                if (const Op* const copy = repeatable(input, Opcode::Mov); copy != nullptr && is_a_copy(*copy))
                    input = copy->inputs[0];
            });
            fuse_address(op);
            if (op.control != Control::Branch) return;
            if (const Op* const negation = repeatable(op.inputs[0], Opcode::Not)) {
                op.inputs[0] = negation->inputs[0];
                op.is_negated = !op.is_negated;
            }
            if (const Op* const comparison = repeatable(op.inputs[0], Opcode::Setp))
                if (const Test test = test_for(comparison->calculation))
                    std::tie(op.test, op.calculation, op.inputs) =
                        std::tuple(test, comparison->calculation, comparison->inputs);
        });
    }

    void drop_unused() {
        for (Facts& facts : facts_) facts.reads = 0;
        const auto count = [&](Register input) { ++of(input).reads; };
        for (u32 i = 0; i < ops_.size(); ++i)
            if (!is_dropped_[i]) each_input(ops_[i], count);
        for (Op& op : program_.once_a_warp) each_input(op, count);
        for (u32 i = ops_.size(); i-- > 0;) {
            if (is_dropped_[i] || !ops_[i].is_pure || of(ops_[i].result).reads != 0) continue;
            is_dropped_[i] = true;
            each_input(ops_[i], [&](Register input) { --of(input).reads; });
        }
    }

    /// A result that is only copied goes straight to its place.
    void merge_copies() {
        walk([&](const Op& op, u32 index) {
            Op* const maker = is_a_copy(op) ? maker_of(op.inputs[0]) : nullptr;
            if (maker == nullptr || of(op.inputs[0]).reads != 1) return;
            const u32 made_at = of(op.inputs[0]).written_at;
            if (of(op.result).touched_at > made_at) return;
            maker->result = op.result;
            of(op.result).written_at = of(op.result).touched_at = made_at;
            is_dropped_[index] = true;
        });
    }

    void close_the_gaps() {
        std::vector<u32> place_of;
        std::vector<Op> kept;
        for (u32 i = 0; i < ops_.size(); ++i) {
            place_of.push_back(kept.size());
            if (!is_dropped_[i]) kept.push_back(std::move(ops_[i]));
        }
        for (Op& op : kept)
            if (op.control == Control::Jump || op.control == Control::Branch) op.target = place_of[op.target];
        for (auto& [index, function] : program_.functions) function.entry = place_of[function.entry];
        ops_ = std::move(kept);
        is_dropped_.assign(ops_.size(), false);
    }

    Program& program_;
    std::vector<Op>& ops_;
    std::vector<bool> is_dropped_;
    std::vector<Facts> facts_; ///< by a register's place in the file
    std::map<u64, Register> factors_;
    u32 block_start_ = 0;
};

} // namespace

void simplify(Program& program, bool keeps_branches) {
    // Recursion gives each register many values, which it saves and restores behind the calculations' backs.
    if (!std::ranges::contains(program.ops, &save_registers, &Op::run)) Simplifier(program).simplify(keeps_branches);
}

} // namespace threadmap::cpu
