// What the user is pointing at: a cell, some threads, a source line, a step of a program. Every pane reads it and any
// may move it. The threads, the line, the trace and the step are kept in the view, so that scenes and figures hold
// them.
#pragma once

#include "work/workspace/live_run.hpp"

namespace threadmap::window {

struct PickedCell {
    std::string array;
    s64 cell = 0;
    bool operator==(const PickedCell&) const = default;
};

/// Without what belongs to one array or one layout, such as cuts and the camera.
View with_only_its_focus(const View& view);

class Focus {
public:
    Focus(View& view, const workspace::LiveRun& run) : view_(view), run_(run) {}

    const std::optional<PickedCell>& cell() const { return cell_; }
    void pick(PickedCell cell) { cell_ = std::move(cell); }
    void let_go_of_cell() {
        cell_.reset();
        view_.trace.clear();
        held_.reset();
    }
    /// Lights where the cell's value came from and where it goes, in all the arrays concerned.
    void trace(u32 array, s64 cell);
    bool is_tracing() const { return !view_.trace.empty(); }
    /// A value that was clicked in a flow and is later overwritten, so that no cell's name stands for it.
    std::optional<render::Spot> held_in(const render::Diagram& diagram) const;
    /// As a click in a diagram does.
    void choose(const render::Spot& spot);
    /// Picks a cell, shows its array, and asks for a flight there.
    void go_to(u32 array, s64 cell);
    /// The same for one of the selected thread's accesses; the thread stays selected.
    void go_to_access(u32 array, s64 cell, bool is_read);
    /// Returns whether any cell is at fault.
    bool go_to_fault();
    /// Whether a flight to the picked cell was asked for. It says so once.
    bool take_flight() { return std::exchange(wants_flight_, false); }

    /// Unset too if the run has no such threads.
    std::optional<Selection> threads() const;
    void select(const Selection& threads);
    void select_thread(ThreadId thread);
    void let_go_of_threads() { view_.selection.reset(); }
    /// Whose copy of a shared array is meant.
    u64 shared_block() const { return view_.shared_block; }

    /// The source line whose cells are lit, or 0.
    int line() const { return view_.line; }
    void light_line(int line) { view_.line = line; }
    /// The line may be in any of a program's sources. It stays marked until it is let go of.
    void scroll_to_line(int line) { line_to_scroll_to_ = marked_line_ = line; }
    int marked_line() const { return marked_line_; }
    /// It says so once, and 0 otherwise.
    int take_line_to_scroll_to() { return std::exchange(line_to_scroll_to_, 0); }

    /// The source line under the pointer, or 0; and the lines that go with what a diagram lights.
    int pointed_line = 0;
    std::set<int> lit_lines;

    /// The user's words on the picked cell, or else on the selected threads.
    std::string note() const;
    void set_note(const std::string& text);
    /// Opens the requests of that line.
    void show_requests(int line, bool of_shared_memory, bool only_reads);

    /// The step of a program's timeline that the arrays are shown after; unset at the end.
    std::optional<std::size_t> step() const;
    /// Shows its line and, if the arrays are known at that step, the one that it acts on.
    void go_to_step(std::size_t step);
    /// To the next step, or the one before, at which the arrays are known. The end follows the last.
    void move_step(bool back);
    void go_to_end();

    bool is_empty() const {
        return !cell_ && !view_.selection && view_.line == 0 && marked_line_ == 0 && !step() && !is_tracing() &&
               !held_ && view_.block_step < 0;
    }
    void let_go();

private:
    /// With no text.
    std::optional<Note> subject_of_note() const;
    View& view_;
    const workspace::LiveRun& run_;
    std::optional<PickedCell> cell_;
    std::optional<std::pair<std::shared_ptr<const ValueGraph>, render::Spot>> held_;
    bool wants_flight_ = false;
    int line_to_scroll_to_ = 0;
    int marked_line_ = 0;
};

} // namespace threadmap::window
