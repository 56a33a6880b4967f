// The runs of a Recording that keep no record: the search for races, and the count of costs.
#include "run/gpu/recording.hpp"

namespace threadmap::gpu {
namespace {

/// The recorder numbers blocks through the whole plan.
ThreadId first_thread_of(const Plan& plan, u64 block) {
    for (const Launch& launch : plan.launches) {
        const u64 blocks = launch.threads() == 0 ? 0 : launch.grid.volume();
        if (block < blocks) return launch.first_thread + block * launch.block.volume();
        block -= blocks;
    }
    return 0;
}

Traffic sum_of(std::span<const recorder::Tally> stripes) {
    Traffic sum;
    for (const recorder::Tally& tally : stripes) sum += {tally.times, tally.units, tally.ideal_units};
    return sum;
}

} // namespace

bool Recording::has_run_whole() const {
    return results_->must_stop == 0 && results_->inverted_suspects == 0 && faults().empty();
}

Screening Recording::screen(const Kernels& kernels, const std::vector<bool>& watched, Progress& progress) {
    prepare();
    std::vector<std::shared_ptr<Buffer>> shadows;
    for (std::size_t i = 0; i < plan_.arrays.size(); ++i) {
        const Array& array = plan_.arrays[i];
        // A struct of mixed types is watched by words.
        arrays_[i].shadow_shift = array.even_cell_size() == 0 ? 2 : std::countr_zero(array.even_cell_size());
        if (!watched[i] || array.space == Space::Shared) continue;
        const u64 bytes = ((array.bytes() >> arrays_[i].shadow_shift) + 1) * sizeof(u64);
        arrays_[i].shadow = shadows.emplace_back(take_cleared(bytes))->address;
    }
    run_launches(kernels, progress);
    read_results(progress);
    if (results_->inverted_suspects == 0) return {.is_clear = has_run_whole()};
    const u64 blocks = ~results_->inverted_suspects;
    return {.suspects = {first_thread_of(plan_, blocks >> 32U), first_thread_of(plan_, static_cast<u32>(blocks))}};
}

std::optional<CostCounts> Recording::count_costs(const Kernels& kernels, Progress& progress) {
    prepare();
    const std::shared_ptr<Buffer> buffer = take_cleared(sizeof(recorder::Tallies));
    described_->tallies = buffer->address;
    run_launches(kernels, progress);
    read_results(progress);
    if (!has_run_whole()) return std::nullopt;

    const auto tallies = std::make_unique<recorder::Tallies>();
    device_->read(*buffer, 0, std::as_writable_bytes(std::span(tallies.get(), 1)));
    CostCounts counts{.threads = plan_.threads(),
                      .idle_threads = plan_.threads() - sum_of(tallies->warps).requests,
                      .divergent_warps = sum_of(tallies->warps).units};
    for (const Launch& launch : plan_.launches)
        if (launch.threads() > 0)
            counts.warps += launch.grid.volume() * ceil_div<u64>(launch.block.volume(), warp_size);
    for (u32 slot = 0; slot < recorder::tally_slots; ++slot) {
        const u64 key = tallies->keys[slot];
        if (key == 0) continue;
        const Traffic sum = sum_of(tallies->tallies[slot]);
        const auto line = static_cast<int>(key >> 32U);
        if (const u32 counted = key % 4 - 1; counted == recorder::Branches)
            counts.branches[line] = {sum.requests, sum.units};
        else
            counts.uses[{line, static_cast<u32>(key) / 4, counted == recorder::Loads}] = sum;
    }
    return counts;
}

} // namespace threadmap::gpu
