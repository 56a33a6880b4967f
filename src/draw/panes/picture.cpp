#include "draw/panes/picture.hpp"

#include "judge/analysis/heap.hpp"
#include "judge/analysis/values.hpp"

#include <fmt/format.h>

#include "draw/panes/host_contents.hpp"
#include "run/launch/step_text.hpp"
#include <cmath>

namespace threadmap::render {
namespace {

/// For a launch, the first of its arguments that has been written to.
std::optional<u32> array_of_step(const Outcome& outcome, const ProgramStep& step) {
    const Plan& plan = *outcome.plan;
    if (step.array && !plan.arrays[*step.array].is_internal) return step.array;
    if (!step.launch || *step.launch >= plan.launches.size()) return std::nullopt;
    const Launch& launch = plan.launches[*step.launch];
    for (const std::vector<u8>& argument : launch.arguments) {
        const u32 array =
            argument.size() == sizeof(u64) ? plan.array_at(load_bits(Scalar::U64, argument.data())) : no_array;
        if (array != no_array && outcome.record->arrays[array].writes->totals.touched > 0) return array;
    }
    return std::nullopt;
}

void note_coverage(Picture& picture, Coverage coverage) {
    if (coverage.blocks < coverage.of)
        picture.notes.push_back(
            fmt::format("This view covers {} of {}.", grouped(coverage.blocks), counted(coverage.of, "block")));
}

void find_value_range(Picture& picture) {
    const Array& array = picture.array();
    const u64 step = array.cells() / most_values_sampled | 1U;
    double least = INFINITY, most = -INFINITY;
    for (u64 cell = 0; cell < array.cells() + step; cell += step) {
        const auto at = static_cast<s64>(std::min(cell, array.cells() - 1));
        if (picture.subject.contents && picture.whole->totals.touched == 0 && !overlaps(picture.filled, at, at))
            continue;
        if (const double value = to_double(array.field_of(at).type, value_of(array, *picture.contents, at));
            std::isfinite(value))
            std::tie(least, most) = std::pair(std::min(least, value), std::max(most, value));
    }
    if (least <= most) std::tie(picture.least_value, picture.most_value) = std::pair(least, most);
}

bool uses_several_devices(const Plan& plan) {
    if (!plan.program || plan.program->devices < 2) return false;
    std::optional<u32> first;
    return std::ranges::any_of(plan.program->steps, [&](const ProgramStep& step) {
        if (step.kind != ProgramStep::Kind::Launch) return false;
        if (!first) first = step.device;
        return step.device != *first;
    });
}

/// Where no thread touched an array, or the chosen step moved its values, those are what there is to see.
bool shows_contents(const Outcome& outcome, const Subject& subject, const View& view) {
    const Plan& plan = *outcome.plan;
    const ArrayRecord& record = outcome.record->arrays[*subject.array];
    if (!plan.program || !record.contents || outcome.analysis.has_error(FindingKind::Gap, subject.array)) return false;
    const Totals& writes = record.writes->totals;
    const Totals& reads = record.reads->totals;
    if (writes.touched + writes.strays + reads.touched + reads.strays == 0) return true;
    if (view.reads || view.play_step >= 0 || (subject.reads && writes.touched > 0)) return false;
    if (view.color != ColorBy::Auto || !subject.step) return view.color == ColorBy::Value;
    const ProgramStep& step = plan.program->steps[*subject.step];
    return step.kind != ProgramStep::Kind::Launch && step.array == subject.array;
}

void note_step(Picture& picture, std::size_t index) {
    const Plan& plan = picture.plan();
    const ProgramStep& step = plan.program->steps[index];
    picture.notes.push_back(fmt::format("After step {}: {}.", index, step_text(plan, step)));
    if (picture.subject.launch) return;
    const Life life = life_at(plan, *picture.subject.array, index);
    if (life == Life::Unallocated) picture.notes.push_back(picture.array().name + " is not allocated yet.");
    if (life == Life::Freed) picture.notes.push_back(picture.array().name + " is freed; this is what it last held.");
}

void gather_contents(Picture& picture) {
    const Plan& plan = picture.plan();
    const u32 index = *picture.subject.array;
    const std::optional<std::size_t> step = picture.subject.step;
    if (step && life_at(plan, index, *step) == Life::Unallocated) return;
    // Values that a kernel wrote or read are shown as its last launch left them, as --expect and --dump take them.
    const bool is_untouched = picture.whole->totals.touched == 0;
    picture.filled = cells_filled_by_host(plan, index, is_untouched);
    if (is_untouched) picture.contents = with_later_writes(picture.contents, plan, index);
    // Only a kernel's parameter gives an allocation a name and a type.
    if (is_untouched && !picture.filled.empty() && picture.array().name.starts_with("allocation"))
        picture.notes.push_back("No kernel is given this array, so its type is a guess: " + picture.array().type_name +
                                ".");
    const std::vector<ProgramStep>& steps = plan.program->steps;
    if (!step && is_untouched && plan.after.empty() && !steps.empty() && !steps.back().is_exact)
        picture.notes.emplace_back(
            "The program's last changes were not kept, so it may have held other values at its end.");
}

void gather_array(Picture& picture, const Picture* earlier, Progress& progress) {
    const Subject& subject = picture.subject;
    const Plan& plan = picture.plan();
    const Record& record = *picture.outcome.record;
    const u32 index = *subject.array;
    const auto plane_of = [&](const ArrayRecord& array) { return subject.reads ? array.reads : array.writes; };
    ArrayRecord whole = record.arrays[index];
    if (picture.array().space == Space::Shared && !record.ended_early && plan.threads() > 0) {
        const SharedExcerpt shared = excerpt_of_shared(
            plan, record, {index, std::nullopt, subject.shared_block, subject.shared_interval}, progress);
        whole = shared.array;
        picture.barrier_lines = shared.barrier_lines;
        const u64 interval = std::min<u64>(subject.shared_interval, shared.intervals() - 1);
        std::string note =
            "The copy in " + block_text(plan, shared.launch,
                                        std::min(subject.shared_block, plan.launches[shared.launch].grid.volume() - 1));
        if (subject.shared_interval >= 0)
            note += shared.barrier_lines[interval] == 0 ? ", after its last barrier"
                                                        : fmt::format(", up to barrier {} ({})", interval + 1,
                                                                      plan.line_name(shared.barrier_lines[interval]));
        if (subject.play_step < 0) picture.notes.push_back(note + ".");
    }
    picture.whole = picture.shown = plane_of(whole);
    picture.contents = whole.contents;
    if (subject.contents) gather_contents(picture);
    if (subject.values && picture.contents) find_value_range(picture);
    if (record.ended_early) {
        picture.notes.emplace_back("The run was stopped, so this is not the whole map.");
        return;
    }
    if (plan.launches.empty()) return;
    if (subject.play_step >= 0) {
        const bool is_counted = earlier != nullptr && earlier->playback &&
                                earlier->outcome.record == picture.outcome.record &&
                                earlier->subject.play_by == subject.play_by;
        picture.playback = is_counted
                               ? earlier->playback
                               : std::make_shared<Playback>(picture.outcome.plan, record, subject.play_by, progress);
        const ArrayRecord part = picture.playback->after(subject.play_step, progress).arrays[index];
        picture.shown = plane_of(part);
        picture.contents = part.contents;
        picture.notes.push_back(picture.playback->caption(subject.play_step) + ". " + Playback::disclaimer);
    }
    if (subject.line != 0) {
        const Excerpt excerpt = excerpt_of_line(plan, record, subject.line, subject.shared_block, progress);
        picture.lit = plane_of(excerpt.arrays[index]);
        picture.notes.push_back(
            fmt::format("Lit: what {} {}.", plan.line_name(subject.line), subject.reads ? "reads" : "writes"));
        note_coverage(picture, excerpt.coverage);
    } else if (subject.selection) {
        picture.lit = plane_of(excerpt_of_selection(plan, record, *subject.selection, progress).arrays[index]);
    }
    if (!subject.origins) return;
    picture.origins = origins_of(plan, record, index, progress);
    if (picture.origins->entries.empty())
        picture.notes.emplace_back(picture.origins->is_known ? "No cell is a plain copy of an input cell."
                                                             : "Origins are traced only for small global arrays.");
}

} // namespace

std::optional<u32> array_that_matters(const Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    for (const Finding& finding : outcome.analysis.findings)
        if (finding.is_error() && finding.array) return finding.array;
    std::optional<u32> best;
    const auto weight = [&](u32 i) {
        return std::tuple(!is_the_heap(plan.arrays[i]),
                          plan.arrays[i].space == Space::Global && outcome.record->arrays[i].writes->totals.touched > 0,
                          outcome.record->arrays[i].writes->totals.touched,
                          outcome.record->arrays[i].reads->totals.touched);
    };
    for (u32 i = 0; i < plan.arrays.size(); ++i)
        if (!plan.arrays[i].is_internal && (!best || weight(i) > weight(*best))) best = i;
    return best;
}

std::optional<Selection> valid_selection(const Plan& plan, const View& view) {
    if (!view.selection || view.line != 0 || view.selection->launch >= plan.launches.size()) return std::nullopt;
    const Launch& launch = plan.launches[view.selection->launch];
    const u64 thread = view.selection->thread.value_or(view.selection->warp.value_or(0) * warp_size);
    return launch.threads() > 0 && view.selection->block < launch.grid.volume() && thread < launch.block.volume()
               ? view.selection
               : std::nullopt;
}

std::optional<std::size_t> valid_step(const Plan& plan, const View& view) {
    if (!plan.program || view.step < 0 || view.step >= std::ssize(plan.program->steps)) return std::nullopt;
    return plan.program->steps[view.step].is_exact ? std::optional<std::size_t>(view.step) : std::nullopt;
}

bool has_something_to_draw(const Plan& plan) {
    return !plan.launches.empty() || !std::ranges::all_of(plan.arrays, &Array::is_internal);
}

ColorBy color_in_force(const Plan& plan, const Subject& subject, const View& view) {
    if (subject.contents) return ColorBy::Value;
    if (view.color != ColorBy::Auto) return view.color;
    return uses_several_devices(plan) ? ColorBy::Device : ColorBy::Block;
}

Subject subject_of(const Outcome& outcome, const View& view) {
    const Plan& plan = *outcome.plan;
    Subject subject;
    const std::optional<u32> named = plan.find_array(view.array);
    subject.step = valid_step(plan, view);
    subject.array = named;
    if (!named && subject.step) subject.array = array_of_step(outcome, plan.program->steps[*subject.step]);
    if (!subject.array) subject.array = array_that_matters(outcome);
    if (!plan.launches.empty() && (view.layout == Layout::Launch || !subject.array))
        subject.launch = std::clamp<s64>(view.frame, 0, std::ssize(plan.launches) - 1);
    if (subject.launch || !subject.array) return subject;
    const ArrayRecord& record = outcome.record->arrays[*subject.array];
    const Totals& writes = record.writes->totals;
    const bool only_reads_stray = !named && writes.strays == 0 && record.reads->totals.strays > 0;
    subject.reads =
        view.reads || only_reads_stray || (writes.touched + writes.strays == 0 && record.reads->totals.touched > 0);
    subject.contents = shows_contents(outcome, subject, view);
    subject.values = subject.contents || view.color == ColorBy::Value || view.labels == CellLabel::Value;
    subject.origins = !subject.contents && view.color == ColorBy::Origin;
    if (const Totals& shown = subject.reads ? record.reads->totals : writes;
        shown.several_threads > 0 || plan.arrays[*subject.array].space == Space::Shared)
        subject.selection = valid_selection(plan, view);
    subject.line = view.line;
    if (plan.arrays[*subject.array].space == Space::Shared)
        std::tie(subject.shared_block, subject.shared_interval) = std::pair(view.shared_block, view.shared_interval);
    if (view.play_step >= 0) std::tie(subject.play_by, subject.play_step) = std::pair(view.play_by, view.play_step);
    return subject;
}

PicturePtr gather(const Outcome& outcome, const View& view, Progress& progress, const Picture* earlier) {
    if (!has_something_to_draw(*outcome.plan))
        throw Refusal("there is nothing to draw, as the program has no launch and no array",
                      "`threadmap check` shows what it did and printed.");
    auto picture = std::make_shared<Picture>(Picture{outcome, subject_of(outcome, view)});
    if (picture->subject.step) note_step(*picture, *picture->subject.step);
    if (const std::optional<u32> launch = picture->subject.launch) {
        picture->threads = thread_states(*outcome.plan, *outcome.record, *launch, progress);
        if (outcome.plan->launches[*launch].threads() > 0) note_coverage(*picture, picture->threads->coverage);
    } else {
        gather_array(*picture, earlier, progress);
    }
    return picture;
}

} // namespace threadmap::render
