// What there is to draw, apart from how. Some views need more than the record holds; gathering that takes a
// replay, so it needs no OpenGL and belongs on a worker thread.
#pragma once

#include "draw/view/view.hpp"
#include "judge/analysis/origins.hpp"
#include "judge/analysis/playback.hpp"
#include "judge/analysis/thread_states.hpp"
#include "judge/pipeline/runner.hpp"

#include <string>

namespace threadmap::render {

/// The part of a view that a picture depends on. Gather again when it changes, or the outcome does.
struct Subject {
    std::optional<u32> array;  ///< unset if the plan has none to show
    bool reads = false;        ///< also for an array that is only ever read
    std::optional<u32> launch; ///< set if the launch itself is drawn
    bool values = false;
    /// A program's array by all that it holds, so with the cells that no thread touched too.
    bool contents = false;
    std::optional<std::size_t> step; ///< into ProgramRun::steps
    bool origins = false;
    std::optional<Selection> selection; ///< only if the record cannot tell its cells
    int line = 0;
    u64 shared_block = 0;
    s64 shared_interval = -1;
    PlayBy play_by = PlayBy::Block;
    s64 play_step = -1;
    bool operator==(const Subject&) const = default;
};

/// The view's selection, if it is in force and the plan has such threads.
std::optional<Selection> valid_selection(const Plan& plan, const View& view);

/// The view's step of a program's timeline, if there is such a step and the arrays are known at it.
std::optional<std::size_t> valid_step(const Plan& plan, const View& view);

/// A program may have neither a launch nor an array.
bool has_something_to_draw(const Plan& plan);

/// With Auto resolved.
ColorBy color_in_force(const Plan& plan, const Subject& subject, const View& view);

/// The one at fault, or else the one most written.
std::optional<u32> array_that_matters(const Outcome& outcome);

/// Cheap. Where the view has a valid step, `outcome` here and below is what Runner::at_step makes of it. An array's
/// name that the plan lacks stands for the array that matters most.
Subject subject_of(const Outcome& outcome, const View& view);

/// For the range of its values; a larger array is sampled.
constexpr u64 most_values_sampled = 1 << 14;

struct Diagram;

struct Picture {
    Outcome outcome;
    Subject subject;

    std::shared_ptr<const Plane> whole; ///< sets the layout and the scales, which so hold still in playback
    std::shared_ptr<const Plane> shown; ///< `whole`, or the part of it that has run
    std::shared_ptr<const Plane> lit;   ///< if set, the cells that it does not touch are dimmed
    std::shared_ptr<const FinalContents> contents;
    std::vector<CellRange> filled; ///< with Subject::contents, the cells that the host gave a value
    double least_value = 0;
    double most_value = 0;
    std::optional<std::vector<CellRange>> marked; ///< in a comparison, the cells that differ
    std::optional<Origins> origins;
    std::optional<ThreadStates> threads;

    std::shared_ptr<const Playback> playback; ///< set if View::play_step is not -1
    std::vector<int> barrier_lines;           ///< of a shared array: the line that ends each interval
    std::vector<std::string> notes;           ///< shown under the legend

    /// If set, this is drawn in place of the one array.
    std::shared_ptr<const Diagram> diagram;

    const Plan& plan() const { return *outcome.plan; }
    const Array& array() const { return plan().arrays[*subject.array]; }
};
using PicturePtr = std::shared_ptr<const Picture>;

/// Quick unless the view needs a replay. `earlier`, a picture of the same outcome, saves counting the steps
/// of playback again. Throws Cancelled, or a Refusal if the run is too large to step through or has nothing to draw.
PicturePtr gather(const Outcome& outcome, const View& view, Progress& progress, const Picture* earlier = nullptr);

} // namespace threadmap::render
