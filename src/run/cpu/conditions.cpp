// Code that was compiled as written gives `a && b` a value, and then tests that:
//
//     p = false;  if (!a) goto join;  ...;  p = b;  goto join;  join: copies;  if (!p) goto end;
//
// The lanes that skip `b` can go to `end` at once, and the others need no stop at `join`.
#include "run/cpu/program.hpp"

#include <algorithm>

namespace threadmap::cpu {
namespace {

bool is_same(Register a, Register b) {
    return a.offset == b.offset;
}

bool writes(const Op& op, Register place) {
    bool found = false;
    each_output(op, [&](Register output) { found |= is_same(output, place); });
    return found;
}

bool reads(const Op& op, Register place) {
    bool found = false;
    each_input(op, [&](Register input) { found |= is_same(input, place); });
    return found;
}

class Shortener {
public:
    explicit Shortener(Program& program) : ops_(program.ops), arrivals_(arrivals_at(ops_)) {
        for (const auto& [place, bits] : program.constants) constants_[place.offset] = bits;
    }

    /// The last part of a chain goes first, so that the earlier ones find where it leads.
    std::vector<u32> shorten() {
        for (u32 i = ops_.size(); i-- > 0;)
            if (ops_[i].control == Control::Branch) shorten_at(i);
        return idle_jumps_;
    }

private:
    /// The value that the ops before `branch` in its block give a predicate, if that is a constant.
    std::optional<bool> known_before(u32 branch, Register predicate) const {
        for (u32 i = branch; i > 0 && ops_[i - 1].control == Control::None;) {
            --i;
            if (!writes(ops_[i], predicate)) continue;
            const auto constant = constants_.find(ops_[i].inputs[0].offset);
            return is_a_copy(ops_[i]) && constant != constants_.end() ? std::optional(constant->second != 0)
                                                                      : std::nullopt;
        }
        return std::nullopt;
    }

    void shorten_at(u32 first) {
        const u32 join = ops_[first].target;
        if (ops_[first].loops || join < first + 2 || arrivals_[join] != 2 || arrivals_[first + 1] != 1) return;
        const std::span<const Op> skipped(&ops_[first], join - first);
        if (skipped.back().control != Control::Jump || skipped.back().target != join ||
            std::ranges::count(skipped, Control::None, &Op::control) != std::ssize(skipped) - 2)
            return;
        u32 second = join;
        while (is_a_copy(ops_[second])) ++second;
        const Op& test = ops_[second];
        if (test.control != Control::Branch || test.loops || test.test != plain_test()) return;
        const auto must_stay = [&](const Op& copy) {
            return is_same(copy.result, test.inputs[0]) || std::ranges::any_of(skipped, [&](const Op& op) {
                       return reads(op, copy.result) || writes(op, copy.result) || writes(op, copy.inputs[0]);
                   });
        };
        const std::optional<bool> value = known_before(first, test.inputs[0]);
        if (!value || std::any_of(&ops_[join], &ops_[second], must_stay)) return;
        ops_[first].target = *value != test.is_negated ? test.target : second + 1;
        ++arrivals_[ops_[first].target];
        arrivals_[join] = 0;
        move_copies_before(first, join, second);
        idle_jumps_.push_back(second - 1);
    }

    /// Both ways need them. Ranks stay with the places, as they only give the order.
    void move_copies_before(u32 branch, u32 begin, u32 end) {
        std::vector<u32> ranks;
        for (u32 i = branch; i < end; ++i) ranks.push_back(ops_[i].rank);
        std::rotate(&ops_[branch], &ops_[begin], &ops_[end]);
        for (u32 i = branch; i < end; ++i) ops_[i].rank = ranks[i - branch];
    }

    std::vector<Op>& ops_;
    std::vector<u32> arrivals_;
    std::map<u32, u64> constants_; ///< by place
    std::vector<u32> idle_jumps_;
};

} // namespace

std::vector<u32> shorten_conditions(Program& program) {
    return Shortener(program).shorten();
}

} // namespace threadmap::cpu
