#include "run/program/repeats.hpp"

#include <xxhash.h>

namespace threadmap {

u64 hash_of(std::span<const u8> bytes, u64 seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

u64 hash_of(std::initializer_list<u64> words) {
    return XXH3_64bits(words.begin(), words.size() * sizeof(u64));
}

u64 Repeats::state_of(u32 array) const {
    const auto found = states_.find(array);
    return found == states_.end() ? 0 : found->second;
}

const Effects* Repeats::idle_repeat(u64 call) const {
    const auto found = last_runs_.find(call);
    if (found == last_runs_.end()) return nullptr;
    const auto& [effects, before, after] = found->second;
    for (std::size_t i = 0; i < effects.uses.size(); ++i) {
        const u64 now = state_of(effects.uses[i].array);
        if (now != after[i] || (effects.uses[i].reads && now != before[i])) return nullptr;
    }
    return &effects;
}

const Effects* Repeats::last_effects(u64 call) const {
    const auto found = last_runs_.find(call);
    return found == last_runs_.end() ? nullptr : &found->second.effects;
}

bool Repeats::note(u64 call, u64 form, const Effects& effects) {
    Run run{effects};
    u64 inputs = form;
    for (const Effects::Use& use : effects.uses) {
        run.before.push_back(state_of(use.array));
        if (use.reads) inputs = hash_of({inputs, run.before.back()});
    }
    for (std::size_t i = 0; i < effects.uses.size(); ++i) {
        // Which argument is which array matters too, and their order in memory does not tell.
        if (effects.uses[i].writes) set_state(effects.uses[i].array, hash_of({call, inputs, run.before[i], i}));
        run.after.push_back(state_of(effects.uses[i].array));
    }
    last_runs_[call] = std::move(run);
    return !inputs_seen_.insert(inputs).second;
}

void Repeats::note_unchanged(u64 call) {
    Run& run = last_runs_.at(call);
    run.after = run.before;
    for (std::size_t i = 0; i < run.before.size(); ++i) set_state(run.effects.uses[i].array, run.before[i]);
}

} // namespace threadmap
