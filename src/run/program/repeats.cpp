#include "run/program/repeats.hpp"

#include <xxhash.h>

#include <algorithm>

namespace threadmap {
namespace {

/// A timing loop comes round to the same data by then. A simulation never does.
constexpr u32 most_runs_compared = 3;
constexpr u64 most_kept_bytes = u64{1} << 28U;
constexpr std::size_t most_kept_runs_of_a_form = 8;
/// Up to here, hashing what a launch wrote costs less than running it.
constexpr u64 compared_bytes_a_thread = 1024;

bool is_clean(const Effects& effects) {
    return effects.faults.empty() && effects.printed.empty() && !effects.ended_early &&
           std::ranges::all_of(effects.uses, [](const Effects::Use& use) { return use.strays.strays == 0; });
}

bool holds_an_address(const Plan& plan, std::span<const u8> bytes, const std::vector<u32>& arrays) {
    for (std::size_t at = 0; at + sizeof(u64) <= bytes.size(); at += sizeof(u64))
        if (std::ranges::contains(arrays, plan.array_at(load_bits(Scalar::Pointer, &bytes[at])))) return true;
    return false;
}

} // namespace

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

std::vector<u32> Repeats::counterparts(const Run& run, const LaunchKey& key) {
    std::vector<u32> arrays;
    for (const Effects::Use& use : run.effects.uses) {
        const auto given = std::ranges::find(run.given, use.array);
        arrays.push_back(given == run.given.end() ? use.array : key.arrays.at(given - run.given.begin()));
    }
    return arrays;
}

std::optional<Repeats::Repeat> Repeats::idle_repeat(const LaunchKey& key) const {
    const auto found = last_runs_.find(key.call);
    if (found == last_runs_.end()) return std::nullopt;
    const Run& run = found->second;
    for (std::size_t i = 0; i < run.effects.uses.size(); ++i) {
        const u64 now = state_of(run.effects.uses[i].array);
        if (now != run.after[i] || (run.effects.uses[i].reads && now != run.before[i])) return std::nullopt;
    }
    return Repeat{.effects = run.effects, .is_idle = true};
}

std::optional<Repeats::Repeat> Repeats::restore(const Run& run, const LaunchKey& key) {
    if (run.results_hold_addresses && run.given != key.arrays) return std::nullopt;
    const std::vector<u32> arrays = counterparts(run, key);
    for (std::size_t i = 0; i < arrays.size(); ++i)
        if (state_of(arrays[i]) != run.before[i] || std::ranges::count(arrays, arrays[i]) > 1) return std::nullopt;
    Repeat repeat{.effects = run.effects, .is_idle = run.before == run.after && last_runs_.contains(key.call)};
    for (std::size_t i = 0; i < arrays.size(); ++i) {
        repeat.effects.uses[i].array = arrays[i];
        if (run.before[i] == run.after[i]) continue;
        const ByteRange whole{0, run.results[i].size()};
        std::ranges::copy(run.results[i], memory_.bytes(arrays[i], whole, true).begin());
        memory_.changed(arrays[i], whole);
        set_state(arrays[i], run.after[i]);
    }
    std::ranges::sort(repeat.effects.uses, {}, &Effects::Use::array);
    return repeat;
}

std::optional<Repeats::Repeat> Repeats::recall(const LaunchKey& key) {
    if (std::optional<Repeat> idle = idle_repeat(key)) return idle;
    Form& form = forms_[key.form];
    for (const Run& kept : form.kept)
        if (std::optional<Repeat> restored = restore(kept, key)) {
            form.runs_compared = 0;
            return restored;
        }
    return std::nullopt;
}

bool Repeats::is_worth_comparing(const Form& form, const LaunchKey& key) const {
    return form.last && form.runs_compared < most_runs_compared &&
           std::ranges::all_of(
               form.last->effects.uses,
               [&](const Effects::Use& use) {
                   return !use.writes || plan_.arrays[use.array].bytes() / compared_bytes_a_thread <= key.threads;
               });
}

void Repeats::identify(u32 array) {
    const Allocation* const allocation = memory_.allocation_of(array);
    if (allocation != nullptr && allocation->freed_at) return;
    const u64 bytes = hash_of(memory_.last_known_bytes(array));
    set_state(array, states_by_bytes_.try_emplace(bytes, state_of(array)).first->second);
}

void Repeats::keep_results(Run run, Form& form) {
    u64 bytes = 0;
    for (const Effects::Use& use : run.effects.uses) bytes += use.writes ? plan_.arrays[use.array].bytes() : 0;
    if (!is_clean(run.effects) || bytes > most_kept_bytes - kept_bytes_ || form.kept.size() == most_kept_runs_of_a_form)
        return;
    for (std::size_t i = 0; i < run.effects.uses.size(); ++i) {
        std::vector<u8>& result = run.results.emplace_back();
        if (run.before[i] == run.after[i]) continue;
        const std::span<const u8> now = memory_.last_known_bytes(run.effects.uses[i].array);
        result.assign(now.begin(), now.end());
        run.results_hold_addresses |= holds_an_address(plan_, result, run.given);
        kept_bytes_ += result.size();
    }
    form.kept.push_back(std::move(run));
}

Repeats::Repeat Repeats::run(const LaunchKey& key, const std::function<Effects()>& launch) {
    Form& form = forms_[key.form];
    // A kernel that reads what it writes may still leave it as it was, as C = A * B + 0 * C does.
    const bool is_compared = is_worth_comparing(form, key);
    if (is_compared && form.last) {
        ++form.runs_compared;
        for (std::size_t i = 0; const u32 array : counterparts(*form.last, key))
            if (form.last->effects.uses[i++].writes) identify(array);
    }

    Repeat repeat{launch()};
    Run run{key.arrays, repeat.effects};
    std::erase_if(run.effects.uses,
                  [&](const Effects::Use& use) { return plan_.arrays[use.array].space == Space::Shared; });
    u64 inputs = key.form;
    for (const Effects::Use& use : run.effects.uses) {
        run.before.push_back(state_of(use.array));
        if (use.reads) inputs = hash_of({inputs, run.before.back()});
    }
    for (std::size_t i = 0; i < run.effects.uses.size(); ++i) {
        const Effects::Use& use = run.effects.uses[i];
        // Which argument is which array matters too, and their order in memory does not tell.
        if (use.writes) set_state(use.array, hash_of({key.call, inputs, run.before[i], i}));
        if (use.writes && is_compared) identify(use.array);
        run.after.push_back(state_of(use.array));
    }
    repeat.is_idle = is_compared && run.before == run.after && last_runs_.contains(key.call);
    repeat.has_the_same_input = !inputs_seen_.insert(inputs).second;
    if (is_compared) keep_results(run, form);
    form.last = last_runs_[key.call] = std::move(run);
    return repeat;
}

} // namespace threadmap
