#include "draw/diagrams/pane_maker.hpp"

#include "draw/diagrams/choice.hpp"

#include <bit>
#include <cmath>

namespace threadmap::render {
namespace {

// Left to itself, a pane of a larger array shows only so many indices of an axis.
constexpr u64 most_cells_shown_whole = 128 * 128;
constexpr s64 window_of_a_strip = 2048;
constexpr s64 window_of_a_grid = 64;
constexpr s64 window_of_a_volume = 16;
/// Nobody asked for the sample, so it must be quick.
constexpr double most_work_for_a_sample = 1 << 21;

class PaneMaker {
public:
    PaneMaker(Diagram& diagram, bool with_threads, Progress& progress)
        : diagram_(diagram), plan_(diagram.plan()), record_(*diagram.outcome.record), view_(diagram.view),
          progress_(progress), shows_threads_(with_threads) {}

    void make() {
        diagram_.main = gather(
            diagram_.outcome, view_of(diagram_.arrays.empty() ? std::nullopt : std::optional(main_array())), progress_);
        if (diagram_.layout == Layout::Banks) return make_tiles();
        if (diagram_.layout > Layout::Mapping || draws_threads_in_a_row()) return;
        const bool is_mapping = diagram_.layout == Layout::Mapping;
        if (diagram_.arrays.size() > 1) take_sample();
        for (const u32 array : diagram_.arrays) {
            if (is_mapping && view_.array.empty() && !diagram_.trace && view_.block_step < 0 && array != main_array())
                continue;
            View own = view_of(array);
            if ((view_.layout == Layout::Auto || is_mapping) && plan_.arrays[array].cells() > most_cells_shown_whole)
                cut_around(own, array, cell_of_interest(array));
            diagram_.panes.push_back(pane_for(own));
        }
        if (is_mapping) lay_grid();
        if (shows_threads_)
            diagram_.panes.insert(
                std::ranges::find_if(diagram_.panes, [](const CellPane& p) { return p.use != Use::Input; }),
                pane_for(view_of(std::nullopt)));
        if (diagram_.sample) arrange_as_a_product();
    }

private:
    u32 main_array() const {
        const std::optional<u32> matters = array_that_matters(diagram_.outcome);
        return matters && std::ranges::contains(diagram_.arrays, *matters) ? *matters : diagram_.arrays.back();
    }

    bool draws_threads_in_a_row() const {
        const Array& array = plan_.arrays[main_array()];
        return diagram_.layout == Layout::Mapping && is_flat(diagram_.launch()) &&
               (rank_of(array) < 2 || array.cells() <= 64);
    }

    /// What is at fault, traced or stepped on, or else what the focus's block first touches.
    s64 cell_of_interest(u32 array) const {
        if (diagram_.fault != nullptr && diagram_.fault->array == array && !view_.selection && !diagram_.trace)
            return *diagram_.fault->cell;
        for (const LineStep& step : diagram_.steps_shown())
            if (const auto touch = std::ranges::find(step.touches, array, &Touch::array); touch != step.touches.end())
                return touch->cell;
        if (const std::optional<Trace>& trace = diagram_.trace ? diagram_.trace : diagram_.sample) {
            if (trace->cell.array == array) return trace->cell.cell;
            for (const CellSets& sets : {trace->sources, trace->through, trace->feeds.value_or(CellSets{})})
                if (sets.contains(array)) return sets.at(array).front();
        }
        for (const Touch& touch : diagram_.log->touches)
            if (touch.array == array && touch.thread - diagram_.first_of_block() < diagram_.launch().block.volume())
                return touch.cell;
        return 0;
    }

    /// The window moves by quarters, so that arrays which are indexed alike are cut alike.
    void cut_around(View& own, u32 index, s64 cell) {
        const Array& array = plan_.arrays[index];
        if (!view_.cuts.empty() || own.layout == Layout::Memory) return;
        const s64 strip = diagram_.layout == Layout::Banks ? bank_count * warp_size : window_of_a_strip;
        const s64 window = rank_of(array) < 2 ? strip : (rank_of(array) == 2 ? window_of_a_grid : window_of_a_volume);
        const std::vector<s64> at = array.coordinates_of(std::clamp<s64>(cell, 0, static_cast<s64>(array.cells()) - 1));
        for (std::size_t axis = 0; axis < array.axes.size(); ++axis) {
            const auto extent = static_cast<s64>(array.axes[axis].extent);
            const bool is_frames = axis + 3 < array.axes.size();
            const s64 length = is_frames ? 1 : window;
            if (extent <= length) continue;
            const s64 first = is_frames
                                  ? at[axis]
                                  : std::clamp<s64>((at[axis] / (window / 4) - 2) * (window / 4), 0, extent - window);
            own.cuts.push_back({array.axes[axis].name, first, first + length - 1});
            diagram_.is_cut_to_its_focus = true;
        }
    }

    /// Of strips. It is one for all, so that equal offsets stand in one column, and long, as they are stacked.
    s64 row_length() const {
        u64 elements = 0;
        for (const u32 array : diagram_.arrays)
            if (rank_of(plan_.arrays[array]) < 2 || view_.layout == Layout::Memory)
                elements += view_.layout == Layout::Auto && plan_.arrays[array].cells() > most_cells_shown_whole
                                ? window_of_a_strip
                                : plan_.arrays[array].elements();
        if (diagram_.layout == Layout::Banks) return bank_count;
        return static_cast<s64>(
            std::bit_ceil(static_cast<u64>(std::max(32.0, std::sqrt(2.0 * static_cast<double>(elements))))));
    }

    View view_of(std::optional<u32> array) const {
        View own = view_;
        own.selection.reset();
        own.line = 0;
        own.layout = !array ? Layout::Launch : (view_.layout == Layout::Memory ? Layout::Memory : Layout::Array);
        own.array = array ? plan_.arrays[*array].name : "";
        own.shared_block = diagram_.focus.block;
        if (own.wrap == 0) own.wrap = row_length();
        if (!array) own.frame = diagram_.focus.launch;
        if (array && diagram_.fault != nullptr && diagram_.fault->array == array && !diagram_.fault->witnesses.empty())
            own.reads |= std::ranges::none_of(diagram_.fault->witnesses, &Witness::writes) &&
                         diagram_.fault->kind == FindingKind::OutOfBounds;
        return own;
    }

    CellPane pane_for(const View& own) const {
        return pane_of(gather(diagram_.outcome, own, progress_), own, progress_);
    }

    void make_tiles() {
        for (const RequestShown& shown : diagram_.requests) {
            View own = view_of(shown.request.array);
            own.reads = shown.request.kind == cpu::AccessKind::Read;
            if (own.color == ColorBy::Auto) own.color = ColorBy::Bank;
            const Array& array = plan_.arrays[shown.request.array];
            if (array.cells() > 2 * bank_count * warp_size)
                cut_around(own, shown.request.array,
                           array.cell_at(shown.request.offsets[std::countr_zero(shown.request.lanes)]));
            diagram_.panes.push_back(pane_for(own));
        }
    }

    void lay_grid() {
        CellPane& pane = *std::ranges::find(diagram_.panes, main_array(),
                                            [](const CellPane& p) { return p.picture->subject.array; });
        if (const std::optional<GridFit> fit =
                fit_grid(plan_, *diagram_.log, diagram_.focus.launch, main_array(), !pane.picture->subject.reads))
            lay_grid_over(pane, *fit, *diagram_.log, diagram_.focus.block, progress_);
        shows_threads_ |=
            !pane.fit && (view_.layout != Layout::Auto ||
                          (diagram_.launch().threads() <= most_cells_shown_whole && !pane.lattice.is_volume));
    }

    /// A cell a little way into the block, so that its row and its column differ.
    void take_sample() {
        const Dim3 block = diagram_.launch().block;
        const ThreadId wanted = diagram_.first_of_block() +
                                block.flatten({std::min<u64>(3, block.x - 1), std::min<u64>(2, block.y - 1), 0});
        std::optional<Touch> chosen;
        for (const Touch& touch : diagram_.log->touches)
            if (touch.writes && !touch.is_stray && touch.array == main_array() &&
                touch.thread - diagram_.first_of_block() < block.volume() &&
                (!chosen || (touch.thread == wanted && chosen->thread != wanted)))
                chosen = touch;
        if (!chosen) return;
        try {
            diagram_.sample =
                trace_of(plan_, record_, {chosen->array, chosen->cell}, wanted, progress_, most_work_for_a_sample);
        } catch (const Refusal&) {
            diagram_.sample.reset();
        }
    }

    void arrange_as_a_product() {
        const Trace& trace = *diagram_.sample;
        std::vector<CellPane>& panes = diagram_.panes;
        const Array& output = plan_.arrays[trace.cell.array];
        const std::vector<s64> target = output.coordinates_of(trace.cell.cell);
        // Whether its sources share the target's row (axis 0) or column (axis 1).
        const auto lies_along = [&](const CellPane& pane, std::size_t axis) {
            const auto found = trace.sources.find(pane.picture->threads ? no_array : *pane.picture->subject.array);
            return pane.use == Use::Input && found != trace.sources.end() && found->second.size() > 1 &&
                   pane.picture->array().axes.size() == 2 && std::ranges::all_of(found->second, [&](s64 cell) {
                       return pane.picture->array().coordinates_of(cell)[axis] == target[axis];
                   });
        };
        if (panes.size() < 3 || output.axes.size() != 2 || !view_.axes.empty() || view_.layout == Layout::Memory ||
            panes[2].use == Use::Input || panes.back().picture->subject.array != trace.cell.array ||
            std::ranges::count(panes, Use::Output, &CellPane::use) != 1)
            return;
        if (lies_along(panes[1], 0) && lies_along(panes[0], 1)) std::swap(panes[0], panes[1]);
        diagram_.is_product = lies_along(panes[0], 0) && lies_along(panes[1], 1);
    }

    Diagram& diagram_;
    const Plan& plan_;
    const Record& record_;
    const View& view_;
    Progress& progress_;
    bool shows_threads_;
};

} // namespace

void make_panes(Diagram& diagram, bool with_threads, Progress& progress) {
    PaneMaker(diagram, with_threads, progress).make();
}

} // namespace threadmap::render
