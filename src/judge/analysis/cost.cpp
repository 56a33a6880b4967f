#include "judge/analysis/cost.hpp"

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

/// What the accesses of one line to one array have cost, by whether they read.
using Uses = std::map<std::tuple<int, u32, bool>, Traffic>;

void add(Traffic& sum, const Traffic& more) {
    sum = {sum.requests + more.requests, sum.units + more.units, sum.ideal_units + more.ideal_units};
}

class CostCounter final : public cpu::Observer {
public:
    explicit CostCounter(const Plan& plan) : plan_(plan), sites_(remembered_sites) {}

    void begin_block(u32 /*launch*/, u64 block) override { running_.push_back({block}); }

    void end_block(u32 launch, u64 block) override {
        const u64 threads = plan_.launches[launch].block.volume();
        BlockState& state = state_of(block);
        cost.warps += ceil_div<u64>(threads, warp_size);
        cost.divergent_warps += std::popcount(state.divergent_warps);
        cost.idle_threads += threads;
        for (const cpu::LaneMask lanes : std::span(state.working).first(ceil_div<u64>(threads, warp_size)))
            cost.idle_threads -= std::popcount(lanes);
        threads_seen += threads;
        state = running_.back();
        running_.pop_back();
    }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        const Array& array = plan_.arrays[access.array];
        state_of(step.block).working[step.warp] |= access.lanes;
        if (!is_a_request(array, access)) return;
        Site& site = site_of(step);
        if (site.use == nullptr || site.array != access.array) {
            site.array = access.array;
            site.use = &uses[{step.line, access.array, access.kind == cpu::AccessKind::Read}];
            site.lanes = 0;
        }
        if (!repeats_its_last_request(site, array, access)) {
            const Request request = request_of(array, access, step.line);
            site.lanes = access.lanes;
            site.offsets = access.offsets;
            site.each = {1, request.units, request.ideal_units};
        }
        add(*site.use, site.each);
    }

    void branch(const cpu::WarpStep& step, cpu::LaneMask taken) override {
        Site& site = site_of(step);
        if (site.branches == nullptr) site.branches = &lines[step.line];
        ++site.branches->branches;
        if (taken == 0 || taken == step.lanes) return;
        ++site.branches->divergent_branches;
        state_of(step.block).divergent_warps |= 1U << step.warp;
    }

    void add_counts_of(const CostCounter& other) {
        cost.warps += other.cost.warps;
        cost.divergent_warps += other.cost.divergent_warps;
        cost.idle_threads += other.cost.idle_threads;
        threads_seen += other.threads_seen;
        for (const auto& [use, traffic] : other.uses) add(uses[use], traffic);
        for (const auto& [number, line] : other.lines) {
            lines[number].branches += line.branches;
            lines[number].divergent_branches += line.divergent_branches;
        }
    }

    Cost cost; ///< of warps and threads only
    u64 threads_seen = 0;
    std::map<int, LineCost> lines; ///< their branches only
    Uses uses;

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
        LineCost* branches = nullptr;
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

/// Returns whether every block ran to its end.
bool count_every_block(const Plan& optimized, const RunLimits& limits, CostCounter& sum, Progress& progress) {
    std::deque<CostCounter> counters;
    std::vector<cpu::Observer*> observers(cpu::survey_cores());
    for (cpu::Observer*& observer : observers) observer = &counters.emplace_back(optimized);
    if (!cpu::survey(optimized, observers, limits, progress)) return false;
    for (const CostCounter& counter : counters) sum.add_counts_of(counter);
    return true;
}

std::string each(u64 units, const Traffic& traffic) {
    return fmt::format("{:.3g}", static_cast<double>(units) / static_cast<double>(traffic.requests));
}

} // namespace

Cost count_cost(const Plan& plan, const Record& record, const AnalysisOptions& options, bool wants_every_block,
                std::vector<Finding>& findings, Progress& progress) {
    const Plan& optimized = *options.optimized;
    Sample sample = sample_blocks(plan, record, 2 * options.replay_budget);
    CostCounter counter(optimized);
    if (wants_every_block && can_survey(plan, record, options.replay_budget) &&
        count_every_block(optimized, options.limits, counter, progress))
        sample.coverage.blocks = sample.coverage.of;
    else
        sample.replay(optimized, {&counter}, options.limits, progress);
    Cost& cost = counter.cost;
    cost.coverage = sample.coverage;
    for (const auto& [use, traffic] : counter.uses) {
        const auto [line, index, reads] = use;
        const Array& array = optimized.arrays[index];
        const bool is_shared = array.space == Space::Shared;
        const auto which = is_shared ? (reads ? &MemoryCost::shared_load : &MemoryCost::shared_store)
                                     : (reads ? &MemoryCost::global_load : &MemoryCost::global_store);
        add(cost.total.*which, traffic);
        add(counter.lines[line].memory.*which, traffic);
        if (traffic.units <= (is_shared ? 1 : 2) * traffic.ideal_units) continue;
        const std::string message = fmt::format(
            "A warp's {} {} takes {} {}, where {} would do: {}.", reads ? "read of" : "write to", array.name,
            each(traffic.units, traffic), is_shared ? "wavefronts" : "sectors", each(traffic.ideal_units, traffic),
            is_shared ? "its lanes meet in the same banks" : "neighbouring lanes are not on neighbouring cells");
        findings.push_back({is_shared ? FindingKind::BankConflict : FindingKind::Uncoalesced, Severity::Warning,
                            plan.find_array(array.name), line, message, traffic.requests});
    }
    for (const auto& [number, line] : counter.lines) cost.lines.emplace_back(line).line = number;
    if (cost.idle_threads > 0 && cost.idle_threads < counter.threads_seen)
        findings.push_back(
            {.kind = FindingKind::IdleThreads,
             .severity = Severity::Note,
             .message = fmt::format("{} of {}{} {} no array.", grouped(cost.idle_threads),
                                    counted(counter.threads_seen, "thread"), sample.is_whole() ? "" : " looked at",
                                    cost.idle_threads == 1 ? "touches" : "touch"),
             .count = cost.idle_threads});
    return cost;
}

} // namespace threadmap
