#include "state/focus.hpp"

namespace threadmap::window {

void Focus::go_to(u32 array, s64 cell) {
    const ArrayRecord& record = run_.outcome()->record->arrays[array];
    const bool is_only_read = record.writes->at(cell).count == 0 && record.reads->at(cell).count > 0;
    go_to_end();
    go_to_access(array, cell, is_only_read);
    let_go_of_threads();
}

void Focus::go_to_access(u32 array, s64 cell, bool is_read) {
    view_.array = run_.outcome()->plan->arrays[array].name;
    view_.reads = is_read;
    if (view_.layout == Layout::Launch) view_.layout = Layout::Array;
    cell_ = {view_.array, cell};
    wants_flight_ = true;
}

bool Focus::go_to_fault() {
    if (run_.outcome() == nullptr) return false;
    for (const Finding& finding : run_.outcome()->analysis.findings) {
        if (!finding.is_error() || !finding.array || !finding.cell) continue;
        go_to(*finding.array, *finding.cell);
        return true;
    }
    return false;
}

std::optional<Selection> Focus::threads() const {
    if (run_.outcome() == nullptr) return std::nullopt;
    return render::valid_selection(*run_.shown_outcome()->plan, view_);
}

void Focus::select(const Selection& threads) {
    view_.selection = threads;
    view_.shared_block = threads.block;
}

void Focus::select_thread(ThreadId thread) {
    if (thread >= run_.shown_outcome()->plan->threads()) go_to_end();
    const ThreadPlace place = run_.outcome()->plan->place_of(thread);
    select({.launch = place.launch, .block = place.block, .thread = place.thread});
    light_line(0);
}

std::optional<std::size_t> Focus::step() const {
    if (run_.outcome() == nullptr) return std::nullopt;
    return render::valid_step(*run_.outcome()->plan, view_);
}

void Focus::go_to_step(std::size_t step) {
    const Plan& plan = *run_.outcome()->plan;
    const ProgramStep& chosen = plan.program->steps[step];
    scroll_to_line(chosen.line);
    if (!chosen.is_exact) return;
    view_.step = static_cast<s64>(step);
    view_.play_step = -1;
    view_.array.clear();
    view_.reads = false;
    if (view_.layout == Layout::Launch && chosen.launch) view_.frame = *chosen.launch;
}

void Focus::move_step(bool back) {
    if (run_.outcome() == nullptr || !run_.outcome()->plan->program) return;
    const std::vector<ProgramStep>& steps = run_.outcome()->plan->program->steps;
    const s64 by = back ? -1 : 1;
    for (s64 next = static_cast<s64>(step().value_or(steps.size())) + by; next >= 0 && next < std::ssize(steps);
         next += by)
        if (steps[next].is_exact) return go_to_step(next);
    if (!back) go_to_end();
}

void Focus::go_to_end() {
    if (std::exchange(view_.step, -1) >= 0) scroll_to_line(0);
}

void Focus::let_go() {
    go_to_end();
    scroll_to_line(0);
    let_go_of_cell();
    let_go_of_threads();
    light_line(0);
}

} // namespace threadmap::window
