// Tells when a launch repeats an earlier one. Each array has a number that stands for its contents: equal numbers mean
// equal bytes, though equal bytes may have different numbers.
#pragma once

#include "run/record/effects.hpp"

#include <span>
#include <unordered_map>
#include <unordered_set>

namespace threadmap {

u64 hash_of(std::span<const u8> bytes, u64 seed = 0);
u64 hash_of(std::initializer_list<u64> words);

class Repeats {
public:
    u64 state_of(u32 array) const;
    void set_state(u32 array, u64 state) { states_[array] = state; }

    /// The effects of this same call, if running it again would change nothing; otherwise null.
    const Effects* idle_repeat(u64 call) const;

    /// Of its last run; null if there was none.
    const Effects* last_effects(u64 call) const;

    /// After a launch has run. `call` hashes all that it was given, and `form` the same without telling apart arrays
    /// of one size. Returns whether a launch of that form has read the same contents before.
    bool note(u64 call, u64 form, const Effects& effects);
    /// For a launch that has just been noted: it left what it wrote as it was.
    void note_unchanged(u64 call);

private:
    struct Run {
        Effects effects;
        std::vector<u64> before; ///< for each of Effects::uses
        std::vector<u64> after;
    };

    std::unordered_map<u32, u64> states_;
    std::unordered_map<u64, Run> last_runs_; ///< by call
    std::unordered_set<u64> inputs_seen_;
};

} // namespace threadmap
