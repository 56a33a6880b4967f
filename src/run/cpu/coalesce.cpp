// Code that was compiled as written hands a variable from block to block through copies. Two registers that are never
// needed at once with different values can be one, and the copy between them then does nothing.
#include "run/cpu/program.hpp"

#include <bitset>
#include <numeric>
#include <ranges>

namespace threadmap::cpu {
namespace {

/// Only the copies in loops matter, so this is seldom reached.
constexpr std::size_t most_registers = 512;
using Registers = std::bitset<most_registers>;

class Coalescer {
public:
    Coalescer(std::vector<Op>& ops, const std::function<bool(Register)>& may_move) : ops_(ops) {
        // A function's own registers are untouched by those that it calls.
        constexpr int several = -1;
        std::map<u32, int> functions;
        for (const Op& op : ops) {
            const auto note = [&](Register place) {
                if (int& function = functions.try_emplace(place.offset, op.function).first->second;
                    function != op.function)
                    function = several;
            };
            each_input(op, note);
            each_output(op, note);
        }
        for (const Op& op : ops)
            for (const Register place : {op.result, op.inputs[0]})
                if (is_a_copy(op) && op.is_in_a_loop && may_move(place) && functions[place.offset] != several &&
                    places_.size() < most_registers && numbers_.try_emplace(place.offset, places_.size()).second)
                    places_.push_back(place);
        clashes_.resize(places_.size());
        leaders_.resize(places_.size());
        std::iota(leaders_.begin(), leaders_.end(), 0);
    }

    void coalesce(const std::map<int, FunctionLayout>& functions) {
        if (places_.empty()) return;
        find_clashes();
        // What is read before it is written must keep what it was given.
        Registers given;
        for (const auto& [index, function] : functions) given |= live_[function.entry];
        for (const Op& op : ops_) {
            const std::optional<u32> to = number_of(op.result), from = number_of(op.inputs[0]);
            if (is_a_copy(op) && to && from && !given[*to] && !given[*from]) join(leaders_[*to], leaders_[*from]);
        }
        const auto rename = [&](Register& place) {
            if (const std::optional<u32> number = number_of(place)) place = places_[leaders_[*number]];
        };
        for (Op& op : ops_) {
            std::ranges::for_each(op.inputs, rename);
            std::ranges::for_each(op.values, rename);
            rename(op.result);
            rename(op.second_result);
        }
    }

private:
    std::optional<u32> number_of(Register place) const {
        const auto found = numbers_.find(place.offset);
        return found == numbers_.end() ? std::nullopt : std::optional(found->second);
    }

    Registers live_after(u32 index) const {
        if (!ends_block(ops_[index])) return live_[index + 1];
        Registers live;
        for (const u32 target : targets_of(ops_, index)) live |= live_[target];
        return live;
    }

    void find_clashes() {
        std::vector<Registers> reads(ops_.size()), writes(ops_.size());
        for (u32 i = 0; i < ops_.size(); ++i) {
            const auto add_to = [&](Registers& set) {
                return [&](Register place) {
                    if (const std::optional<u32> number = number_of(place)) set.set(*number);
                };
            };
            each_input(ops_[i], add_to(reads[i]));
            each_output(ops_[i], add_to(writes[i]));
        }
        live_.resize(ops_.size() + 1);
        for (bool has_grown = true; std::exchange(has_grown, false);)
            for (u32 i = ops_.size(); i-- > 0;) {
                const Registers live = (live_after(i) & ~writes[i]) | reads[i];
                has_grown |= std::exchange(live_[i], live) != live;
            }
        for (u32 i = 0; i < ops_.size(); ++i) {
            // Only a calculation is sure to read all that it needs before it writes.
            Registers others = live_after(i) | writes[i] | (ops_[i].is_pure ? Registers() : reads[i]);
            if (is_a_copy(ops_[i])) others &= ~reads[i];
            each_output(ops_[i], [&](Register place) {
                if (const std::optional<u32> number = number_of(place)) clashes_[*number] |= others;
            });
        }
    }

    void join(u32 first, u32 second) {
        for (u32 i = 0; i < places_.size() && first != second; ++i)
            if ((leaders_[i] == second && clashes_[first][i]) || (leaders_[i] == first && clashes_[second][i])) return;
        clashes_[first] |= clashes_[second];
        std::ranges::replace(leaders_, second, first);
    }

    std::vector<Op>& ops_;
    std::vector<Register> places_;
    std::map<u32, u32> numbers_;     ///< into `places_`, by offset
    std::vector<Registers> live_;    ///< before each op
    std::vector<Registers> clashes_; ///< those that are live where it is written; a leader has those of its followers
    std::vector<u32> leaders_;
};

} // namespace

void coalesce_registers(Program& program, const std::function<bool(Register)>& may_move) {
    if (std::ranges::any_of(program.ops, &Op::is_in_a_loop))
        Coalescer(program.ops, may_move).coalesce(program.functions);
}

} // namespace threadmap::cpu
