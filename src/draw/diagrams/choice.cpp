#include "draw/diagrams/choice.hpp"

#include "code/module/compiled.hpp"
#include "judge/analysis/sample.hpp"

namespace threadmap::render {
namespace {

// Up to these sizes each thread, each value or each cell can be told apart.
constexpr u64 most_cells_in_a_row = 128;
constexpr u64 most_cells_in_a_flow = 256;
constexpr u64 most_cells_in_strips = 1024;
constexpr u64 most_cells_in_frames = 2048;
constexpr u64 most_cells_overlaid = 96 * 96;
constexpr std::size_t most_launches_in_a_flow = 12;
constexpr double most_lines_a_thread = 12;
/// Beyond this, one array is drawn much sooner.
constexpr double most_work_a_block = 1 << 22;

/// Settings that only a single array has mean that the user is looking at one.
bool is_about_one_array(const View& view) {
    const bool colors_cells =
        view.color == ColorBy::Origin || view.color == ColorBy::Value || view.color == ColorBy::Count;
    return !view.array.empty() || view.reads || colors_cells || !view.axes.empty() || !view.cuts.empty() ||
           view.wrap > 0 || view.block_gap > 0 || view.layer_gap > 0 || view.only_faults || view.play_step >= 0 ||
           view.step >= 0 || view.shared_interval >= 0;
}

/// Of the launch's kernel, and of what that calls.
template <typename Test> bool has_an_instruction(const Plan& plan, const Launch& launch, const Test& test) {
    const ptx::Module& module = plan.code->module;
    return std::ranges::any_of(
        ptx::reach_of(module, plan.code->kernels[launch.kernel].function).functions,
        [&](int function) { return std::ranges::any_of(module.functions[function].body, test); });
}

/// The arrays that a launch is given or names, if some thread touches them.
struct Census {
    Census(const Outcome& outcome, const Launch& launch) {
        const Plan& plan = *outcome.plan;
        std::set<u32> reached;
        for (const std::vector<u8>& argument : launch.arguments)
            for (std::size_t at = 0; at + sizeof(u64) <= argument.size(); at += sizeof(u64))
                reached.insert(plan.array_at(load_bits(Scalar::U64, &argument[at])));
        for (const int variable :
             ptx::reach_of(plan.code->module, plan.code->kernels[launch.kernel].function).variables)
            reached.insert(plan.array_at(plan.variable_addresses[variable]));
        reached.insert(array_that_matters(outcome).value_or(no_array));
        reached.erase(no_array);
        for (const u32 i : reached) {
            const Array& array = plan.arrays[i];
            const ArrayRecord& record = outcome.record->arrays[i];
            if (array.is_internal || record.writes->totals.touched + record.reads->totals.touched == 0) continue;
            ++arrays;
            rank = std::max(rank, rank_of(array));
            most_cells = std::max(most_cells, array.cells());
            has_shared |= array.space == Space::Shared;
            passes_values |= record.writes->totals.touched > 0 && record.reads->totals.touched > 0;
        }
    }

    u32 arrays = 0;
    int rank = 0;
    u64 most_cells = 0;
    bool has_shared = false;
    bool passes_values = false; ///< some array is both written and read
};

const Finding* bank_conflict_in(const Outcome& outcome) {
    const auto found = std::ranges::find(outcome.analysis.findings, FindingKind::BankConflict, &Finding::kind);
    return found == outcome.analysis.findings.end() ? nullptr : &*found;
}

std::optional<Layout> layout_for_a_fault(const Outcome& outcome, const Finding& fault, const Launch& launch) {
    const Array& array = outcome.plan->arrays[*fault.array];
    const bool is_small = array.cells() <= (rank_of(array) < 2 ? most_cells_in_a_row : most_cells_overlaid);
    // A gap is seen only in the whole array.
    const bool has_a_place = !fault.witnesses.empty() && !outcome.analysis.has_error(FindingKind::Gap, fault.array);
    if (rank_of(array) > 3 || !(is_small || (has_a_place && rank_of(array) < 3))) return std::nullopt;
    if (rank_of(array) < 2) return is_flat(launch) ? std::optional(Layout::Mapping) : std::nullopt;
    // The gaps between a volume's blocks would lay bare every hollow cell.
    if (rank_of(array) == 3 && (!has_a_place || is_flat(launch)))
        return fault.kind == FindingKind::Race ? std::optional(Layout::Array) : std::nullopt;
    const bool is_of_the_grid =
        fault.kind == FindingKind::Gap || fault.kind == FindingKind::OutOfBounds || fault.kind == FindingKind::Race;
    return is_of_the_grid && array.space != Space::Shared ? Layout::Mapping : Layout::Array;
}

std::optional<Layout> automatic_layout(const Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    const u32 index = focus_of(outcome, {}, Layout::Array).launch;
    const Launch& launch = plan.launches[index];
    const Census census(outcome, launch);
    const double work = work_of(plan, *outcome.record);
    const double work_a_thread = work / static_cast<double>(plan.threads());
    if (color_in_force(plan, {}, {}) == ColorBy::Device ||
        work_a_thread * static_cast<double>(launch.block.volume()) > most_work_a_block ||
        work_a_thread * static_cast<double>(launch.first_thread) > 8 * default_replay_budget)
        return std::nullopt;
    if (const Finding* const fault = fault_to_draw(outcome)) return layout_for_a_fault(outcome, *fault, launch);
    if (outcome.analysis.has_errors() || census.arrays == 0 ||
        (census.rank > 3 && census.most_cells > most_cells_in_frames))
        return std::nullopt;

    if (is_flat(launch) && census.rank < 2) {
        const bool takes_turns = plan.launches.size() > 1 && plan.launches.size() <= most_launches_in_a_flow &&
                                 census.passes_values && census.most_cells <= most_cells_in_a_flow;
        const bool exchanges = has_an_instruction(plan, launch, [](const ptx::Instruction& instruction) {
            return instruction.opcode == ptx::Opcode::Shfl || instruction.opcode == ptx::Opcode::Bar ||
                   instruction.opcode == ptx::Opcode::Barrier;
        });
        if (census.has_shared || exchanges || takes_turns) return Layout::Flow;
        const bool has_few_lines = work_a_thread <= most_lines_a_thread || launch.threads() == 1;
        if (has_few_lines || census.most_cells > most_cells_in_strips) return Layout::Mapping;
    }
    if (bank_conflict_in(outcome) != nullptr) return Layout::Banks;
    if (census.arrays > 1) return Layout::Array;
    const bool overhangs = census.rank == 2 && !is_flat(launch) && launch.threads() > census.most_cells;
    return overhangs && launch.threads() <= most_cells_overlaid ? std::optional(Layout::Mapping) : std::nullopt;
}

std::optional<u32> launch_with_line(const Plan& plan, int line) {
    std::set<int> tried;
    for (u32 i = 0; line != 0 && i < plan.launches.size(); ++i)
        if (plan.launches[i].threads() > 0 && tried.insert(plan.launches[i].kernel).second &&
            has_an_instruction(plan, plan.launches[i],
                               [&](const ptx::Instruction& instruction) { return instruction.line == line; }))
            return i;
    return std::nullopt;
}

/// The first to touch the array that matters, as no other has to be replayed before it.
u32 telling_launch(const Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    const std::optional<u32> main = array_that_matters(outcome);
    std::optional<ThreadId> first;
    if (main) {
        const ArrayRecord& record = outcome.record->arrays[*main];
        each_touched(record.writes->totals.touched > 0 ? *record.writes : *record.reads,
                     {0, static_cast<s64>(plan.arrays[*main].cells())}, [&](s64, const Cell& cell) {
                         first = cell.lowest;
                         return false;
                     });
    }
    return plan.place_of(first.value_or(0)).launch;
}

u32 launch_at_fault(const Outcome& outcome) {
    const Finding* const fault = fault_to_draw(outcome);
    return fault != nullptr && fault->launch ? *fault->launch : telling_launch(outcome);
}

} // namespace

bool is_flat(const Launch& launch) {
    return launch.threads() == launch.grid.x * launch.block.x;
}

int rank_of(const Array& array) {
    return static_cast<int>(std::ranges::count_if(array.axes, [](const Axis& axis) { return axis.extent > 1; }));
}

bool names_several(const Plan& plan, const View& view) {
    return !plan.find_array(view.array) && (view.array == "all" || split_list(view.array).size() > 1);
}

const Finding* fault_to_draw(const Outcome& outcome) {
    const Finding* chosen = nullptr;
    for (const Finding& finding : outcome.analysis.findings)
        if (finding.is_error() && finding.array && finding.cell &&
            (chosen == nullptr ||
             (chosen->witnesses.empty() && !finding.witnesses.empty() && finding.array == chosen->array)))
            chosen = &finding;
    return chosen;
}

std::optional<Layout> diagram_layout(const Outcome& outcome, const View& view) {
    const Plan& plan = *outcome.plan;
    if (plan.threads() == 0 || outcome.record->ended_early || view.layout == Layout::Launch) return std::nullopt;
    if (view.layout > Layout::Launch && view.layout != Layout::Auto) return view.layout;
    const bool is_chosen = view.layout == Layout::Auto && !is_about_one_array(view);
    const std::optional<Layout> chosen = is_chosen ? automatic_layout(outcome) : std::nullopt;
    const bool follows_values = !view.trace.empty() || view.block_step >= 0;
    if (chosen && !(follows_values && chosen == Layout::Banks)) return chosen;
    return names_several(plan, view) || follows_values || !view.notes.empty() ? std::optional(Layout::Array)
                                                                              : std::nullopt;
}

Selection focus_of(const Outcome& outcome, const View& view, Layout layout) {
    const Plan& plan = *outcome.plan;
    View without_line = view;
    without_line.line = 0;
    if (const std::optional<Selection> chosen = valid_selection(plan, without_line)) return *chosen;
    if (const Finding* const fault = fault_to_draw(outcome);
        fault != nullptr && !fault->witnesses.empty() && view.line == 0) {
        const ThreadPlace place = plan.place_of(fault->witnesses.front().thread);
        return {place.launch, place.block};
    }
    const Finding* const conflict = layout == Layout::Banks ? bank_conflict_in(outcome) : nullptr;
    const int line = view.line != 0 || conflict == nullptr ? view.line : conflict->line;
    const u32 launch = launch_with_line(plan, line).value_or(launch_at_fault(outcome));
    const Dim3 grid = plan.launches[launch].grid;
    if (view.shared_block > 0) return {launch, std::min(view.shared_block, grid.volume() - 1)};
    if (layout == Layout::Mapping || layout == Layout::Lanes) return {launch, grid.volume() - 1};
    // One with neighbours on every side has a whole halo.
    const auto inner = [](u64 extent) { return extent > 2 ? u64{1} : 0; };
    return {launch, layout == Layout::Array ? grid.flatten({inner(grid.x), inner(grid.y), inner(grid.z)}) : 0};
}

} // namespace threadmap::render
