// A guard and the index behind it mostly work out the same sums.
#include "run/cpu/program.hpp"

#include <algorithm>

namespace threadmap::cpu {
namespace {

using ptx::Opcode;

/// So that the time grows no faster than the code.
constexpr std::size_t most_remembered = 16;

bool reads(const Op& op, Register place) {
    return std::ranges::any_of(op.inputs, [&](Register input) { return input.offset == place.offset; });
}

/// A loop's counter stays as it is, so that it is still seen to count.
bool can_be_shared(const Op& op) {
    return op.is_pure && op.result.offset != 0 && !reads(op, op.result) &&
           std::ranges::contains(std::array{Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Mad}, op.calculation.opcode);
}

} // namespace

void reuse_calculations(Program& program) {
    std::vector<Op>& ops = program.ops;
    const auto jumps = [](const Op& op) { return op.control == Control::Jump || op.control == Control::Branch; };
    const auto goes_on = [](const Op& op) { return op.control == Control::None || op.control == Control::Branch; };
    std::vector<u32> arrivals = arrivals_at(ops);
    for (u32 i = 0; i < ops.size(); ++i)
        if (!jumps(ops[i])) ++arrivals[i + 1];

    // For each op that can be reached in one way only, the calculations whose results still hold there.
    std::vector<std::vector<const Op*>> holding(ops.size() + 1);
    for (u32 i = 0; i < ops.size(); ++i) {
        Op& op = ops[i];
        std::vector<const Op*> known = std::move(holding[i]);
        const auto same = std::ranges::find_if(known, [&](const Op* earlier) {
            return can_be_shared(op) && earlier->calculation == op.calculation && earlier->inputs == op.inputs &&
                   earlier->result.is_wide == op.result.is_wide;
        });
        if (same != known.end()) {
            const ptx::Type bits = op.result.is_wide ? ptx::Type::B64 : ptx::Type::B32;
            op.run = handler_for(op.calculation = {Opcode::Mov, bits, bits}, false);
            op.inputs = {(*same)->result};
        }
        each_output(op, [&](Register place) {
            std::erase_if(known, [&](const Op* earlier) {
                return place.offset != 0 && (earlier->result.offset == place.offset || reads(*earlier, place));
            });
        });
        if (can_be_shared(op)) known.push_back(&op);
        if (known.size() > most_remembered) known.erase(known.begin());
        if (jumps(op) && op.target > i && arrivals[op.target] == 1) holding[op.target] = known;
        if (goes_on(op) && arrivals[i + 1] == 1) holding[i + 1] = std::move(known);
    }
}

} // namespace threadmap::cpu
