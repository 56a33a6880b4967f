#include "work/grade/task.hpp"

#include "confine/scratch.hpp"
#include "judge/analysis/inspect.hpp"
#include "work/grade/assignment.hpp"
#include "work/scene/changes.hpp"

namespace threadmap {
namespace {

constexpr u32 most_accesses_of_a_thread = 1 << 12;

Selection thread_of(const Task& task) {
    View view;
    set_view_setting(view, "select", task.thread);
    Selection chosen = view.selection.value();
    chosen.thread = chosen.thread.value_or(chosen.warp.value_or(0) * warp_size);
    chosen.warp.reset();
    return chosen;
}

View view_of_the_array(const Scene& scene) {
    const Task& task = scene.course.task;
    const View& own = scene.view;
    return {.array = task.writes + task.reads,
            .reads = !task.reads.empty(),
            .layout = own.layout == Layout::Memory ? Layout::Memory : Layout::Array,
            .theme = own.theme,
            .axes = own.axes,
            .wrap = own.wrap,
            .camera = {.yaw = own.camera.yaw, .pitch = own.camera.pitch},
            .shared_block = thread_of(task).block};
}

} // namespace

bool has_a_task(const Scene& scene) {
    return !scene.course.task.ask.empty() || !scene.lesson.solved.empty();
}

View view_of_the_question(const Scene& scene) {
    View view = view_of_the_array(scene);
    view.play_step = 0;
    view.show_legend = false;
    return view;
}

View view_of_the_answer(const Scene& scene) {
    View view = view_of_the_array(scene);
    view.selection = thread_of(scene.course.task);
    return view;
}

std::set<s64> cells_to_predict(const Task& task, const Outcome& outcome, Progress& progress) {
    const Plan& plan = *outcome.plan;
    const Selection chosen = thread_of(task);
    if (chosen.launch >= plan.launches.size() || chosen.block >= plan.launches[chosen.launch].grid.volume() ||
        *chosen.thread >= plan.launches[chosen.launch].block.volume())
        throw Refusal("this launch does not have the thread that the task asks about");
    const u32 array = array_named(plan, task.writes + task.reads, "[task]");
    const ThreadId thread = plan.thread_at(chosen.launch, chosen.block, *chosen.thread);
    std::set<s64> cells;
    for (const CellAccess& access :
         thread_story(plan, *outcome.record, thread, progress, most_accesses_of_a_thread).accesses)
        if (access.array == array && (access.kind == cpu::AccessKind::Read) == task.writes.empty())
            cells.insert(access.cell);
    if (cells.empty())
        throw Refusal("the thread that the task asks about touches no such cell of " + plan.arrays[array].name);
    return cells;
}

Marks mark_task(const Scene& attempt, const std::string& starting_code, Runner& runner, const RunOptions& options,
                Progress& progress) {
    const Change& solution = attempt.course.task.solution;
    const bool is_a_program = attempt.job.launch.grid.empty() && attempt.job.program.entry.empty();
    if (attempt.formula || is_a_program || (!solution.code && solution.edits.empty()))
        return Assignment(attempt, "", runner, options, progress).mark(attempt).marks;
    Scene reference = attempt;
    reference.job.source.text = starting_code;
    const confine::Scratch answers;
    return Assignment(changed(reference, solution), answers.path(), runner, options, progress).mark(attempt).marks;
}

} // namespace threadmap
