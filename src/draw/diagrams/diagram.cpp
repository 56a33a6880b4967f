#include "draw/diagrams/diagram.hpp"

#include "draw/diagrams/choice.hpp"
#include "draw/diagrams/pane_maker.hpp"
#include "draw/diagrams/shown_requests.hpp"

#include <fmt/format.h>
#include <ranges>

namespace threadmap::render {
namespace {

/// Up to this many accesses the whole run is kept, so that anything in it can be pointed at.
constexpr double most_work_kept = 1 << 19;
constexpr std::size_t most_panes = 8;
constexpr std::string_view threads_pane = "threads";

/// What the panes do not depend on is left out.
View panes_part_of(View view) {
    view.trace.clear();
    view.notes.clear();
    view.selection.reset();
    view.line = 0;
    view.iteration = 0;
    view.block_step = -1;
    view.block_step_by = {};
    return view;
}

bool is_telling(const std::optional<Flow>& flow) {
    return flow && flow->rows.size() > 1 && flow->rows_left_out == 0;
}

class Gatherer {
public:
    Gatherer(Diagram& diagram, Runner& runner, Progress& progress, const Diagram* earlier)
        : diagram_(diagram), plan_(diagram.plan()), record_(*diagram.outcome.record), view_(diagram.view),
          runner_(runner), progress_(progress), is_small_(work_of(plan_, record_) <= most_work_kept),
          earlier_(earlier != nullptr && earlier->outcome.record == diagram.outcome.record ? earlier : nullptr) {}

    void gather() {
        diagram_.focus = focus_of(diagram_.outcome, view_, diagram_.layout);
        diagram_.fault = fault_to_draw(diagram_.outcome);
        if (!view_.trace.empty()) follow_trace();
        if (diagram_.layout == Layout::Branches || view_.block_step >= 0) follow_course();
        has_same_block_ = earlier_ != nullptr && earlier_->first_of_block() == diagram_.first_of_block() &&
                          earlier_->layout == diagram_.layout &&
                          earlier_->outcome.analysis.verdict == diagram_.outcome.analysis.verdict;
        keep_touches_and_values();
        choose_arrays();
        if (diagram_.layout == Layout::Flow) diagram_.flow = flow_of(diagram_);
        if (diagram_.layout == Layout::Flow && view_.layout == Layout::Auto && !is_telling(diagram_.flow)) {
            diagram_.flow.reset();
            diagram_.layout = Layout::Array;
        }
        if (diagram_.layout == Layout::Sectors || diagram_.layout == Layout::Banks)
            diagram_.requests = requests_to_show(diagram_, runner_, progress_);
        if (diagram_.layout >= Layout::Lanes) diagram_.sheet = std::make_shared<const Sheet>(sheet());
        if (has_same_block_ && diagram_.layout != Layout::Banks &&
            panes_part_of(earlier_->view) == panes_part_of(view_) && earlier_->arrays == diagram_.arrays &&
            (!earlier_->is_cut_to_its_focus ||
             (earlier_->view.trace == view_.trace && earlier_->view.block_step == view_.block_step)))
            std::tie(diagram_.main, diagram_.panes, diagram_.sample, diagram_.is_product,
                     diagram_.is_cut_to_its_focus) = std::tie(earlier_->main, earlier_->panes, earlier_->sample,
                                                              earlier_->is_product, earlier_->is_cut_to_its_focus);
        else
            make_panes(diagram_, shows_threads_, progress_);
        if (diagram_.layout == Layout::Mapping && diagram_.panes.empty()) diagram_.thread_row = thread_row_of(diagram_);
        diagram_.light = standing_light(diagram_);
        add_callouts();
    }

private:
    bool has_selection() const { return view_.selection && view_.selection == diagram_.focus; }

    Sheet sheet() const {
        switch (diagram_.layout) {
        case Layout::Lanes: return sheet_of_lanes(diagram_, progress_);
        case Layout::Fragments: return sheet_of_fragments(diagram_, progress_);
        case Layout::Tile: return sheet_of_a_tile(diagram_, progress_);
        default: return sheet_of_stages(diagram_, progress_);
        }
    }

    void follow_trace() {
        const CellRef cell = cell_named(plan_, view_.trace, "--trace");
        const bool is_shared = plan_.arrays[cell.array].space == Space::Shared;
        diagram_.trace = earlier_ != nullptr && earlier_->view.trace == view_.trace &&
                                 earlier_->view.selection == view_.selection && !is_shared
                             ? earlier_->trace
                             : trace_of(plan_, record_, cell, diagram_.thread(), progress_);
        const std::optional<ThreadId> thread = diagram_.trace->thread();
        if (!thread) return;
        const ThreadPlace place = plan_.place_of(*thread);
        if (!has_selection()) diagram_.focus = {place.launch, place.block};
        if (!has_selection() && diagram_.layout == Layout::Fragments && diagram_.trace->writer)
            diagram_.focus.warp = place.warp();
        // The shared arrays that are drawn are another block's.
        if (*thread - place.thread != diagram_.first_of_block())
            std::erase_if(diagram_.trace->through,
                          [&](const auto& entry) { return plan_.arrays[entry.first].space == Space::Shared; });
    }

    void follow_course() {
        const auto course_at = [&](ThreadId thread) {
            return earlier_ != nullptr && earlier_->course && earlier_->thread() == thread
                       ? earlier_->course
                       : std::make_shared<const BlockCourse>(course_of(plan_, record_, thread, progress_));
        };
        diagram_.course = course_at(diagram_.thread());
        if (diagram_.layout != Layout::Branches || diagram_.focus.warp || diagram_.focus.thread) return;
        if (!has_selection() && !diagram_.course->divergent_warp()) { // a guard parts only the last block's lanes
            const u64 last = diagram_.launch().grid.volume() - 1;
            if (auto course = course_at(plan_.thread_at(diagram_.focus.launch, last, 0)); course->divergent_warp())
                std::tie(diagram_.focus.block, diagram_.course) = std::pair(last, std::move(course));
        }
        diagram_.focus.warp = diagram_.course->divergent_warp().value_or(0);
        if (diagram_.focus.warp != 0U) diagram_.course = course_at(diagram_.thread());
    }

    void keep_touches_and_values() {
        if (earlier_ != nullptr && (has_same_block_ || (is_small_ && !earlier_->sheet))) {
            std::tie(diagram_.log, diagram_.values, diagram_.has_all_values) =
                std::tie(earlier_->log, earlier_->values, earlier_->has_all_values);
            return;
        }
        std::set<ThreadId> blocks{diagram_.first_of_block()};
        const Sample own = is_small_ ? sample_blocks(plan_, record_, default_replay_budget)
                                     : blocks_in_their_setting(plan_, record_, blocks);
        if (diagram_.layout == Layout::Mapping) {
            if (!is_flat(diagram_.launch())) blocks = blocks_around(plan_, diagram_.focus.launch, diagram_.focus.block);
            blocks.insert(diagram_.launch().first_thread);
            for (const Witness& witness :
                 diagram_.fault != nullptr ? diagram_.fault->witnesses : std::vector<Witness>{})
                blocks.insert(witness.thread);
        }
        diagram_.log = std::make_shared<const TouchLog>(log_touches(
            plan_, is_small_ ? own : blocks_in_their_setting(plan_, record_, blocks), diagram_.thread(), progress_));
        if ((!is_small_ && diagram_.layout != Layout::Flow) || diagram_.layout >= Layout::Lanes) return;
        try {
            diagram_.values = std::make_shared<const ValueGraph>(plan_, own, progress_);
            diagram_.has_all_values = is_small_;
        } catch (const ValueGraph::TooLarge&) {
            diagram_.values.reset();
        }
    }

    void choose_arrays() {
        std::vector<u32>& arrays = diagram_.arrays;
        if (!view_.array.empty() && (view_.array != "all" || plan_.find_array("all"))) {
            for (const std::string& name :
                 plan_.find_array(view_.array) ? std::vector{view_.array} : split_list(view_.array))
                if (name == threads_pane && !plan_.find_array(name))
                    shows_threads_ = true;
                else if (const u32 array = array_named(plan_, name, "--show"); !std::ranges::contains(arrays, array))
                    arrays.push_back(array);
        } else if (view_.array.empty() && view_.layout != Layout::Auto && diagram_.layout == Layout::Array &&
                   !diagram_.trace && view_.block_step < 0) {
            arrays = {array_that_matters(diagram_.outcome).value()};
        } else {
            arrays = arrays_in_use();
        }
        if (arrays.empty() && diagram_.layout != Layout::Branches)
            throw Refusal("the launch touches no array", "The layout `launch` shows its threads.");
        std::ranges::stable_sort(arrays, {}, [&](u32 array) { return use_of(diagram_.outcome, array); });
        if (arrays.size() <= most_panes || diagram_.layout >= Layout::Lanes) return;
        diagram_.notes.push_back(fmt::format("{} of {} arrays are shown.", most_panes, arrays.size()));
        arrays.erase(arrays.begin(), arrays.end() - most_panes);
    }

    /// By the focus's launch, by the trace or, for "all", by any launch.
    std::vector<u32> arrays_in_use() const {
        std::set<u32> used;
        for (const Touch& touch : diagram_.log->touches)
            if (touch.thread - diagram_.launch().first_thread < diagram_.launch().threads()) used.insert(touch.array);
        const bool wants_all = !view_.array.empty() || used.empty();
        for (u32 i = 0; i < plan_.arrays.size(); ++i) {
            const ArrayRecord& record = record_.arrays[i];
            const bool is_traced =
                diagram_.trace && (diagram_.trace->cell.array == i || diagram_.trace->sources.contains(i) ||
                                   diagram_.trace->through.contains(i));
            if (is_traced || (diagram_.fault != nullptr && diagram_.fault->array == i) ||
                (wants_all && record.writes->totals.touched + record.reads->totals.touched > 0))
                used.insert(i);
        }
        return {used.begin(), used.end()};
    }

    void add_callouts() {
        for (const Note& note : view_.notes) {
            if (note.cell.empty() && !valid_selection(plan_, {.selection = note.threads}))
                throw Refusal("--note: the launch has no such block, warp or thread");
            diagram_.callouts.push_back({note.cell.empty() ? Spot::of(plan_, note.threads)
                                                           : Spot::of(cell_named(plan_, note.cell, "--note", true)),
                                         note.text});
        }
        const Finding* const fault = diagram_.fault;
        if (fault == nullptr || diagram_.light.is_on || diagram_.panes.empty() || diagram_.layout == Layout::Banks)
            return;
        for (const Witness& witness : fault->witnesses)
            diagram_.callouts.push_back(
                {Spot::of(CellRef{*fault->array, *fault->cell}),
                 fmt::format("{} {}", thread_text(plan_, witness.thread), witness.writes ? "writes" : "reads"), true});
    }

    Diagram& diagram_;
    const Plan& plan_;
    const Record& record_;
    const View& view_;
    Runner& runner_;
    Progress& progress_;
    bool is_small_;
    const Diagram* earlier_;
    bool has_same_block_ = false;
    bool shows_threads_ = false;
};

} // namespace

u64 Diagram::iterations() const {
    if (sheet) return sheet->iterations;
    return requests.empty() ? 0 : std::ranges::max(requests, {}, &RequestShown::iterations).iterations;
}

s64 Diagram::block_steps() const {
    if (!course) return 0;
    return view.block_step_by == StepBy::Line ? std::ssize(course->steps) : course->intervals();
}

std::span<const LineStep> Diagram::steps_shown() const {
    if (view.block_step < 0 || block_steps() == 0) return {};
    const s64 step = std::min(view.block_step, block_steps() - 1);
    if (view.block_step_by == StepBy::Line) return std::span(course->steps).subspan(step, 1);
    return std::ranges::equal_range(course->steps, static_cast<u32>(step), {}, &LineStep::interval);
}

const std::vector<Setting>* Diagram::variables() const {
    const std::span<const LineStep> steps = steps_shown();
    if (steps.empty()) return nullptr;
    for (const LineStep& step : std::span(course->steps.data(), steps.data() + steps.size()) | std::views::reverse)
        if (step.variables) return &*step.variables;
    return nullptr;
}

std::optional<View> diagram_view(const Outcome& outcome, const View& view) {
    if (!diagram_layout(outcome, view)) return std::nullopt;
    View part = view;
    const View usual;
    part.camera = {};
    part.theme = {};
    part.title.clear();
    for (bool View::* const member : {&View::show_title, &View::show_legend, &View::show_axes, &View::show_launch,
                                      &View::show_source, &View::transparent})
        part.*member = usual.*member;
    return part;
}

View known_part_of(const Plan& plan, View view) {
    const auto is_a_cell = [&](const std::string& text, bool may_stray) {
        try {
            cell_named(plan, text, {}, may_stray);
            return true;
        } catch (const Refusal&) {
            return false;
        }
    };
    if (!view.trace.empty() && !is_a_cell(view.trace, false)) view.trace.clear();
    std::erase_if(view.notes, [&](const Note& note) {
        return note.cell.empty() ? !valid_selection(plan, {.selection = note.threads}) : !is_a_cell(note.cell, true);
    });
    if (view.array == "all" || plan.find_array(view.array)) return view;
    std::vector<std::string> names = split_list(view.array);
    const auto is_unknown = [&](const std::string& name) { return !plan.find_array(name); };
    if (std::ranges::all_of(names, is_unknown)) names.clear();
    std::erase_if(names, [&](const std::string& name) { return is_unknown(name) && name != threads_pane; });
    view.array = join(names, ",");
    return view;
}

PicturePtr gather_with_diagram(const Outcome& outcome, const View& view, Runner& runner, Progress& progress,
                               const Picture* earlier) {
    const std::optional<View> part = diagram_view(outcome, view);
    if (!part) return gather(outcome, view, progress, earlier);
    auto diagram = std::make_shared<Diagram>(Diagram{outcome, *part, *diagram_layout(outcome, view)});
    Gatherer(*diagram, runner, progress, earlier != nullptr ? earlier->diagram.get() : nullptr).gather();
    auto picture = std::make_shared<Picture>(*diagram->main);
    picture->diagram = std::move(diagram);
    return picture;
}

} // namespace threadmap::render
