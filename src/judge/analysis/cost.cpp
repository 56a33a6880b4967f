#include "judge/analysis/cost.hpp"

#include "code/ptx/marks.hpp"
#include "judge/analysis/requests.hpp"
#include "judge/analysis/sample.hpp"
#include "judge/analysis/screening.hpp"
#include "run/cpu/survey.hpp"

#include <fmt/format.h>

#include <deque>
#include <map>
#include <ranges>

namespace threadmap {
namespace {

class CostCounter final : public cpu::Observer {
public:
    explicit CostCounter(const Plan& plan) : plan_(plan), sites_(remembered_sites) {}

    void begin_block(u32 /*launch*/, u64 block) override { running_.push_back({block}); }

    void end_block(u32 launch, u64 block) override {
        const u64 threads = plan_.launches[launch].block.volume();
        BlockState& state = state_of(block);
        counts.warps += ceil_div<u64>(threads, warp_size);
        counts.divergent_warps += std::popcount(state.divergent_warps);
        counts.idle_threads += threads;
        for (const cpu::LaneMask lanes : std::span(state.working).first(ceil_div<u64>(threads, warp_size)))
            counts.idle_threads -= std::popcount(lanes);
        counts.threads += threads;
        state = running_.back();
        running_.pop_back();
    }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        const Array& array = plan_.arrays[access.array];
        state_of(step.block).working[step.warp] |= access.lanes;
        if (!is_a_request(array, access)) return;
        Site& site = site_of(step);
        if (site.use == nullptr || site.array != access.array) {
            // A GPU waits without asking again and again.
            if (step.instruction->has(ptx::mark::awaits) || step.instruction->has(ptx::mark::no_request)) return;
            site.array = access.array;
            site.use = &counts.uses[{step.line, access.array, access.kind == cpu::AccessKind::Read}];
            site.lanes = 0;
        }
        if (!repeats_its_last_request(site, array, access)) {
            const Request request = request_of(array, access, step.line);
            site.lanes = access.lanes;
            site.offsets = access.offsets;
            site.each = {1, request.units, request.ideal_units};
        }
        *site.use += site.each;
    }

    void branch(const cpu::WarpStep& step, cpu::LaneMask taken) override {
        Site& site = site_of(step);
        if (site.branches == nullptr) site.branches = &counts.branches[step.line];
        ++site.branches->all;
        if (taken == 0 || taken == step.lanes) return;
        ++site.branches->divergent;
        state_of(step.block).divergent_warps |= 1U << step.warp;
    }

    CostCounts counts;

private:
    static constexpr std::size_t remembered_sites = 509;

    struct BlockState {
        u64 index = 0;
        std::array<cpu::LaneMask, warp_size> working{};
        u32 divergent_warps = 0;
    };
    /// An instruction mostly asks for the same pattern again, at another place.
    struct Site {
        const ptx::Instruction* instruction = nullptr;
        int line = 0;
        u32 array = 0;
        CostCounts::Branches* branches = nullptr;
        Traffic* use = nullptr;
        cpu::LaneMask lanes = 0;
        Traffic each;
        std::array<s64, warp_size> offsets{};
    };

    BlockState& state_of(u64 block) {
        return *std::ranges::find(running_ | std::views::reverse, block, &BlockState::index);
    }

    Site& site_of(const cpu::WarpStep& step) {
        Site& site =
            sites_[std::bit_cast<std::uintptr_t>(step.instruction) / sizeof(ptx::Instruction) % remembered_sites];
        if (site.instruction != step.instruction || site.line != step.line) site = {step.instruction, step.line};
        return site;
    }

    static bool repeats_its_last_request(const Site& site, const Array& array, const cpu::Access& access) {
        if (site.lanes != access.lanes || array.segments > 1) return false;
        const u32 first = std::countr_zero(access.lanes);
        const s64 shift = access.offsets[first] - site.offsets[first];
        s64 differences = shift & ((array.space == Space::Shared ? bank_bytes : sector_bytes) - 1);
        const auto compare = [&](u32 lane) { differences |= (access.offsets[lane] - site.offsets[lane]) ^ shift; };
        if (access.lanes == ~cpu::LaneMask{0})
            for (u32 lane = 0; lane < warp_size; ++lane) compare(lane);
        else
            for (const u32 lane : cpu::each_lane(access.lanes)) compare(lane);
        return differences == 0;
    }

    const Plan& plan_;
    std::vector<BlockState> running_;
    std::vector<Site> sites_;
};

void add(CostCounts& sum, const CostCounts& more) {
    for (const auto member :
         {&CostCounts::threads, &CostCounts::idle_threads, &CostCounts::warps, &CostCounts::divergent_warps})
        sum.*member += more.*member;
    for (const auto& [use, traffic] : more.uses) sum.uses[use] += traffic;
    for (const auto& [line, branches] : more.branches) {
        sum.branches[line].all += branches.all;
        sum.branches[line].divergent += branches.divergent;
    }
}

std::optional<CostCounts> count_every_block(const Plan& plan, const Record& record, const AnalysisOptions& options,
                                            Progress& progress) {
    std::optional<CostCounts> counts;
    if (Surveyor* const gpu = gpu_for_a_survey(plan, record, options))
        counts = gpu->count_costs(*options.optimized, options.limits, progress);
    if (counts || !can_survey(plan, record, options.replay_budget)) return counts;
    return count_costs_on_the_cpu(*options.optimized, options.limits, progress);
}

std::string each(u64 units, const Traffic& traffic) {
    return fmt::format("{:.3g}", static_cast<double>(units) / static_cast<double>(traffic.requests));
}

} // namespace

std::optional<CostCounts> count_costs_on_the_cpu(const Plan& optimized, const RunLimits& limits, Progress& progress) {
    std::deque<CostCounter> counters;
    std::vector<cpu::Observer*> observers(cpu::survey_cores());
    for (cpu::Observer*& observer : observers) observer = &counters.emplace_back(optimized);
    if (!cpu::survey(optimized, observers, limits, progress)) return std::nullopt;
    CostCounts sum;
    for (const CostCounter& counter : counters) add(sum, counter.counts);
    return sum;
}

Cost count_cost(const Plan& plan, const Record& record, const AnalysisOptions& options, bool wants_every_block,
                std::vector<Finding>& findings, Progress& progress) {
    const Plan& optimized = *options.optimized;
    Sample sample = sample_blocks(plan, record, 2 * options.replay_budget);
    std::optional<CostCounts> counts =
        wants_every_block ? count_every_block(plan, record, options, progress) : std::nullopt;
    if (counts) {
        sample.coverage.blocks = sample.coverage.of;
    } else {
        CostCounter counter(optimized);
        sample.replay(optimized, {&counter}, options.limits, progress);
        counts = std::move(counter.counts);
    }
    Cost cost{.idle_threads = counts->idle_threads,
              .warps = counts->warps,
              .divergent_warps = counts->divergent_warps,
              .coverage = sample.coverage};
    std::map<int, LineCost> lines;
    for (const auto& [line, branches] : counts->branches)
        lines[line] = {.branches = branches.all, .divergent_branches = branches.divergent};
    for (const auto& [use, traffic] : counts->uses) {
        const auto [line, index, reads] = use;
        const Array& array = optimized.arrays[index];
        const bool is_shared = array.space == Space::Shared;
        const auto which = is_shared ? (reads ? &MemoryCost::shared_load : &MemoryCost::shared_store)
                                     : (reads ? &MemoryCost::global_load : &MemoryCost::global_store);
        cost.total.*which += traffic;
        lines[line].memory.*which += traffic;
        if (traffic.units <= (is_shared ? 1 : 2) * traffic.ideal_units) continue;
        const std::string message = fmt::format(
            "A warp's {} {} takes {} {}, where {} would do: {}.", reads ? "read of" : "write to", array.name,
            each(traffic.units, traffic), is_shared ? "wavefronts" : "sectors", each(traffic.ideal_units, traffic),
            is_shared ? "its lanes meet in the same banks" : "neighbouring lanes are not on neighbouring cells");
        findings.push_back({is_shared ? FindingKind::BankConflict : FindingKind::Uncoalesced, Severity::Warning,
                            plan.find_array(array.name), line, message, traffic.requests});
    }
    for (const auto& [number, line] : lines) cost.lines.emplace_back(line).line = number;
    if (cost.idle_threads > 0 && cost.idle_threads < counts->threads)
        findings.push_back(
            {.kind = FindingKind::IdleThreads,
             .severity = Severity::Note,
             .message =
                 fmt::format("{} of {}{} {} no array.", grouped(cost.idle_threads), counted(counts->threads, "thread"),
                             sample.is_whole() ? "" : " looked at", cost.idle_threads == 1 ? "touches" : "touch"),
             .count = cost.idle_threads});
    return cost;
}

} // namespace threadmap
