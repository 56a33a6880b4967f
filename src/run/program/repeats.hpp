// Tells when a launch repeats an earlier one. Each array has a number that stands for its contents: equal numbers mean
// equal bytes, though equal bytes may have different numbers.
#pragma once

#include "run/program/memory.hpp"
#include "run/record/effects.hpp"

#include <span>
#include <unordered_map>
#include <unordered_set>

namespace threadmap {

u64 hash_of(std::span<const u8> bytes, u64 seed = 0);
u64 hash_of(std::initializer_list<u64> words);

/// What a launch is given.
struct LaunchKey {
    u64 call = 0;            ///< hashes all of it
    u64 form = 0;            ///< the same, without telling apart arrays of one size from one line
    std::vector<u32> arrays; ///< that its arguments point into, in their order
    u64 threads = 0;
};

class Repeats {
public:
    struct Repeat {
        Effects effects;
        bool has_the_same_input = true; ///< as an earlier launch of its form
        bool is_idle = false;           ///< the same call has been made before, and this one changed nothing
    };

    Repeats(const Plan& plan, Memory& memory) : plan_(plan), memory_(memory) {}

    u64 state_of(u32 array) const;
    void set_state(u32 array, u64 state) { states_[array] = state; }

    /// Leaves the arrays as the launch would, if that is known without running it.
    std::optional<Repeat> recall(const LaunchKey& key);
    /// Calls `launch`, and learns from it.
    Repeat run(const LaunchKey& key, const std::function<Effects()>& launch);

private:
    struct Run {
        std::vector<u32> given;  ///< LaunchKey::arrays
        Effects effects;         ///< without shared memory
        std::vector<u64> before; ///< for each of Effects::uses
        std::vector<u64> after;
        std::vector<std::vector<u8>> results; ///< likewise, if they are kept; empty for what did not change
        bool results_hold_addresses = false;
    };

    struct Form {
        std::optional<Run> last;
        std::vector<Run> kept;
        u32 runs_compared = 0; ///< since one was recalled
    };

    /// The arrays that stand, in this launch, where the run had its own.
    static std::vector<u32> counterparts(const Run& run, const LaunchKey& key);
    std::optional<Repeat> idle_repeat(const LaunchKey& key) const;
    std::optional<Repeat> restore(const Run& run, const LaunchKey& key);
    bool is_worth_comparing(const Form& form, const LaunchKey& key) const;
    /// Gives the array the number that its bytes have had before, if any.
    void identify(u32 array);
    void keep_results(Run run, Form& form);

    const Plan& plan_;
    Memory& memory_;
    std::unordered_map<u32, u64> states_;
    std::unordered_map<u64, u64> states_by_bytes_;
    std::unordered_map<u64, Run> last_runs_; ///< by call
    std::unordered_map<u64, Form> forms_;
    std::unordered_set<u64> inputs_seen_;
    u64 kept_bytes_ = 0;
};

} // namespace threadmap
