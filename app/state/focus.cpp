#include "state/focus.hpp"

namespace threadmap::window {

View with_only_its_focus(const View& view) {
    return {.layout = Layout::Auto,
            .color = view.color,
            .labels = view.labels,
            .theme = view.theme,
            .selection = view.selection,
            .line = view.line,
            .shared_block = view.shared_block,
            .play_by = view.play_by,
            .play_step = view.play_step,
            .title = view.title,
            .step = view.step,
            .trace = view.trace,
            .block_step_by = view.block_step_by,
            .block_step = view.block_step,
            .notes = view.notes};
}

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
    if (view_.layout >= Layout::Launch && view_.layout != Layout::Auto) view_.layout = Layout::Array;
    view_.trace.clear();
    view_.block_step = -1;
    cell_ = {view_.array, cell};
    wants_flight_ = true;
}

void Focus::trace(u32 array, s64 cell) {
    const Array& own = run_.shown_outcome()->plan->arrays[array];
    const render::PicturePtr& picture = run_.picture();
    if (picture && !picture->diagram) {
        view_.array.clear();
        view_.reads = false;
        view_.camera = {.yaw = view_.camera.yaw, .pitch = view_.camera.pitch};
    }
    view_.trace = static_cast<u64>(cell) < own.cells() ? cell_text(own, cell) : "";
    view_.block_step = -1;
    light_line(0);
}

std::optional<render::Spot> Focus::held_in(const render::Diagram& diagram) const {
    return held_ && diagram.flow && held_->first == diagram.values && view_.block_step < 0
               ? std::optional(held_->second)
               : std::nullopt;
}

void Focus::choose(const render::Spot& spot) {
    using Kind = render::Spot::Kind;
    const render::Diagram& diagram = *run_.picture()->diagram;
    const bool is_of_a_warp = diagram.layout > Layout::Flow;
    let_go_of_cell();
    if (spot.kind == Kind::Line) return light_line(line() == spot.line ? 0 : spot.line);
    if (spot.kind == Kind::Square) {
        if (const std::vector<CellRef>& cells = diagram.sheet->items[spot.version].cells; !cells.empty()) {
            pick({diagram.plan().arrays[cells.front().array].name, cells.front().cell});
            view_.selection = diagram.focus;
            trace(cells.front().array, cells.front().cell);
        }
        return;
    }
    if (spot.kind == Kind::Value && !diagram.values->versions()[spot.version].is_last) {
        held_ = {diagram.values, spot};
        return;
    }
    if (spot.kind == Kind::Cell || spot.kind == Kind::Value) {
        const Array& array = diagram.plan().arrays[spot.cell.array];
        if (!is_of_a_warp) let_go_of_threads();
        if (array.space == Space::Shared)
            view_.shared_block =
                spot.kind == Kind::Value ? diagram.plan().place_of(spot.thread).block : diagram.focus.block;
        pick({array.name, spot.cell.cell});
        if (!is_of_a_warp) trace(spot.cell.array, spot.cell.cell);
        return;
    }
    const ThreadPlace place = diagram.plan().place_of(spot.thread);
    select({place.launch, place.block, std::nullopt,
            spot.kind == Kind::Thread ? std::optional(place.thread) : std::nullopt});
    if (diagram.iterations() == 0) light_line(0);
}

std::optional<Note> Focus::subject_of_note() const {
    const Plan& plan = *run_.shown_outcome()->plan;
    if (const std::optional<u32> array = cell_ ? plan.find_array(cell_->array) : std::nullopt)
        return Note{cell_text(plan.arrays[*array], cell_->cell)};
    return threads() ? std::optional(Note{.threads = *threads()}) : std::nullopt;
}

std::string Focus::note() const {
    const std::optional<Note> subject = subject_of_note();
    for (const Note& note : view_.notes)
        if (subject == Note{note.cell, note.threads}) return note.text;
    return {};
}

void Focus::set_note(const std::string& text) {
    const std::optional<Note> subject = subject_of_note();
    if (!subject) return;
    std::erase_if(view_.notes, [&](const Note& note) { return subject == Note{note.cell, note.threads}; });
    if (!text.empty()) view_.notes.push_back({subject->cell, subject->threads, text});
}

void Focus::show_requests(int line, bool of_shared_memory, bool only_reads) {
    let_go_of_cell();
    view_ = with_only_its_focus(view_);
    view_.layout = of_shared_memory ? Layout::Banks : Layout::Sectors;
    view_.reads = only_reads;
    view_.block_step = view_.play_step = -1;
    light_line(line);
    scroll_to_line(line);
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
    view_.block_step = -1;
    go_to_end();
    scroll_to_line(0);
    let_go_of_cell();
    let_go_of_threads();
    light_line(0);
}

} // namespace threadmap::window
