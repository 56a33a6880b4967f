// A row for each stage of a block's shared memory, and a column for each step that fills, awaits or reads one.
#include "draw/diagrams/diagram.hpp"
#include "judge/trace/stages.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

using Kind = StageStep::Kind;

constexpr s64 most_columns = 26;
constexpr std::size_t most_stages = 16;

enum class Phase : u8 { Empty, Filling, Ready, Read, ReadEarly, Used };

struct Look {
    Code code;
    const char* words;
};

Look look_of(Phase phase) {
    const std::array<Look, 6> looks{{{Code::of(State::Padding, false, 0), "empty"},
                                     {Code::of(State::Solid, false, 0), "being filled"},
                                     {Code::of(State::Solid, false, 2), "ready"},
                                     {Code::of(State::Solid, false, 1), "being read"},
                                     {Code::of(State::Ghost, false, 0), "read before it has landed"},
                                     {Code::of(State::Hollow, false, 0), "has been read"}}};
    return looks[std::to_underlying(phase)];
}

/// "tile[1]" if it is just that, and otherwise its cells.
std::string name_of(const Plan& plan, const Stage& stage) {
    const Array& array = plan.arrays[stage.array];
    const s64 count = stage.last_cell - stage.first_cell + 1;
    if (count > static_cast<s64>(array.cells()) * 3 / 4) return array.name;
    const s64 slice = static_cast<s64>(array.cells() / array.axes[0].extent);
    if (array.axes.size() > 1 && stage.first_cell / slice == stage.last_cell / slice && count > slice / 2)
        return fmt::format("{}[{}]", array.name, stage.first_cell / slice);
    return fmt::format("{} {} to {}", array.name, stage.first_cell, stage.last_cell);
}

struct StageState {
    Phase phase = Phase::Empty;
    bool awaits_a_barrier = false;
    int fill = 0; ///< among its array's
};

} // namespace

Sheet sheet_of_stages(const Diagram& diagram, Progress& progress) {
    const Plan& plan = diagram.plan();
    const std::string block = capitalised(block_text(plan, diagram.focus.launch, diagram.focus.block));
    const Pipeline pipeline = pipeline_of(plan, *diagram.outcome.record, diagram.thread(), diagram.arrays, progress);
    if (pipeline.stages.empty()) return {block + " fills no such shared memory."};
    const std::size_t stages = std::min(pipeline.stages.size(), most_stages);
    const s64 columns =
        std::ranges::count_if(pipeline.steps, [](const StageStep& step) { return step.kind != Kind::Barrier; });
    Sheet sheet{.notes = {block + ", with its warps abreast."},
                .iterations = static_cast<u64>(ceil_div(columns, most_columns))};
    const s64 first = std::clamp<s64>(diagram.view.iteration, 0, static_cast<s64>(sheet.iterations) - 1) * most_columns;
    Table table{"stages", "time →"};
    std::vector<StageState> states(pipeline.stages.size());
    std::map<u32, int> fills;
    std::set<Phase> phases;
    for (s64 column = 0; const StageStep& step : pipeline.steps) {
        const bool is_shown = column >= first && column < first + most_columns;
        if (step.kind == Kind::Barrier) {
            if (is_shown) table.rules.insert(column);
            for (StageState& state : states)
                if (std::exchange(state.awaits_a_barrier, false) && state.phase == Phase::Filling)
                    state.phase = Phase::Ready;
            continue;
        }
        if (is_shown)
            table.column_names[column] = std::array{"copy", "store", "wait", "read"}[std::to_underlying(step.kind)];
        for (std::set<u32> counted_arrays; const u32 stage : step.stages)
            if (step.kind <= Kind::Store && counted_arrays.insert(pipeline.stages[stage].array).second)
                ++fills[pipeline.stages[stage].array];
        for (u32 i = 0; i < states.size(); ++i) {
            StageState& state = states[i];
            Phase shown = state.phase;
            if (step.stages.contains(i) && step.kind <= Kind::Store) {
                state = {shown = Phase::Filling, step.kind == Kind::Store, fills[pipeline.stages[i].array] - 1};
            } else if (step.stages.contains(i) && step.kind == Kind::Wait) {
                shown = state.phase = Phase::Ready;
            } else if (step.stages.contains(i)) {
                // A plain store has landed for its own thread, so only the findings can say if that read is early.
                shown = state.phase == Phase::Filling && !state.awaits_a_barrier ? Phase::ReadEarly : Phase::Read;
                if (shown == Phase::Read) state.phase = Phase::Used;
            }
            if (!is_shown || i >= stages) continue;
            phases.insert(shown);
            table.row_names[i] = name_of(plan, pipeline.stages[i]);
            const u32 item = sheet.add(
                {fmt::format("At {}, {}: {}.", plan.line_name(step.line), table.row_names[i], look_of(shown).words),
                 {},
                 {step.line}});
            table.add({i, column, item, look_of(shown).code, shown == Phase::Empty ? "" : std::to_string(state.fill)});
        }
        ++column;
    }
    for (const Phase phase : phases)
        if (phase != Phase::Empty) sheet.keys.push_back({{look_of(phase).code}, look_of(phase).words});
    sheet.keys.push_back(
        {{}, std::string("numbers: which filling it holds") + (table.rules.empty() ? "" : "    lines: barriers")});
    if (columns > most_columns)
        sheet.notes.push_back(fmt::format("Steps {} to {} of {}{}.", first + 1, std::min(first + most_columns, columns),
                                          columns, pipeline.is_cut_short ? " and more" : ""));
    if (stages < pipeline.stages.size())
        sheet.notes.push_back(fmt::format("{} of {} stages are shown.", stages, pipeline.stages.size()));
    sheet.bands = {{{std::move(table)}}};
    return sheet;
}

} // namespace threadmap::render
