// A picture of the mapping itself: several arrays, threads, requests or lines, under one focus. Gathering it replays
// blocks, so it belongs on a worker thread. It then holds all that pointing at it needs.
#pragma once

#include "draw/diagrams/cell_pane.hpp"
#include "draw/diagrams/flow.hpp"
#include "draw/diagrams/light.hpp"
#include "draw/diagrams/sheet.hpp"
#include "draw/diagrams/thread_row.hpp"
#include "judge/analysis/requests.hpp"
#include "judge/trace/block_course.hpp"

namespace threadmap::render {

/// One of a warp's requests to one array at one line.
struct RequestShown {
    Request request;
    u64 iteration = 0;
    u64 iterations = 1;
};

/// Words that are joined to a spot by a line.
struct Callout {
    Spot spot;
    std::string text;
    bool is_fault = false;
};

struct Diagram {
    Outcome outcome;
    View view; ///< as diagram_view gives it
    Layout layout = Layout::Array;
    Selection focus;                ///< the view's, or else a telling block
    const Finding* fault = nullptr; ///< the one that is drawn, in `outcome`

    std::vector<u32> arrays;     ///< inputs, shared arrays, outputs
    PicturePtr main;             ///< of the array that matters most among them
    std::vector<CellPane> panes; ///< none in layouts that draw only some cells
    bool is_product = false;     ///< the first pane's rows and the second's columns make the last

    bool is_cut_to_its_focus = false; ///< some pane shows only the part of a large array that the block works on

    std::shared_ptr<const TouchLog> log;
    std::shared_ptr<const ValueGraph> values; ///< null if there are too many
    bool has_all_values = false;              ///< or only those of the focus's block
    std::shared_ptr<const BlockCourse> course;
    std::vector<RequestShown> requests;
    std::optional<Flow> flow;
    std::shared_ptr<const Sheet> sheet;
    std::optional<ThreadRow> thread_row;
    std::optional<Trace> trace;  ///< the view's
    std::optional<Trace> sample; ///< of some output of the focus's block

    Light light;
    std::vector<Callout> callouts;
    std::vector<std::string> notes;

    const Plan& plan() const { return *outcome.plan; }
    const Launch& launch() const { return plan().launches[focus.launch]; }
    /// The first of the focus.
    ThreadId thread() const { return Spot::of(plan(), focus).thread; }
    ThreadId first_of_block() const { return plan().thread_at(focus.launch, focus.block, 0); }
    /// Whether choosing a warp changes what is drawn.
    bool shows_one_warp() const { return layout > Layout::Flow && layout != Layout::Lanes && layout != Layout::Stages; }
    /// How many values View::iteration can have; 0 if it has no meaning here.
    u64 iterations() const;
    /// How many values View::block_step can have; 0 without a course.
    s64 block_steps() const;
    /// The steps of the course that View::block_step stands for.
    std::span<const LineStep> steps_shown() const;
    /// Those of the focus's first thread after these steps; null if it has run none yet.
    const std::vector<Setting>* variables() const;
};

/// The part of a view that its diagram depends on; unset if the view is of one array. Cheap.
std::optional<View> diagram_view(const Outcome& outcome, const View& view);

/// Without the arrays, cells and threads that the plan lacks. In the window they may be left from before an edit.
View known_part_of(const Plan& plan, View view);

/// gather(), with the diagram if the view has one. `earlier` saves replays. Throws a Refusal for a name or a cell that
/// the run lacks, or if the layout has nothing to show.
PicturePtr gather_with_diagram(const Outcome& outcome, const View& view, Runner& runner, Progress& progress,
                               const Picture* earlier = nullptr);

} // namespace threadmap::render
