#include "judge/analysis/excerpt_recorder.hpp"

namespace threadmap {
namespace {

cpu::LaneMask all_if(bool condition) {
    return condition ? ~cpu::LaneMask{0} : 0;
}

} // namespace

ExcerptRecorder::ExcerptRecorder(const Plan& plan, Filter keeps, Filter changes_contents)
    : plan_(plan), keeps_(std::move(keeps)), changes_contents_(std::move(changes_contents)) {
    for (const Array& array : plan.arrays)
        arrays_.push_back({std::make_shared<CpuPlane>(array.cells()), std::make_shared<CpuPlane>(array.cells()),
                           std::make_shared<cpu::CpuContents>(array)});
}

void ExcerptRecorder::barrier(u32 /*launch*/, u64 block, std::span<const cpu::LaneMask> /*arrived*/, int line) {
    ++intervals_[block];
    barrier_lines.push_back(line);
}

void ExcerptRecorder::access(const cpu::WarpStep& step, const cpu::Access& access) {
    const Array& array = plan_.arrays[access.array];
    const Planes& planes = arrays_[access.array];
    const bool reads = access.kind == cpu::AccessKind::Read;
    CpuPlane& plane = reads ? *planes.reads : *planes.writes;
    CpuPlane::Pen pen(plane);
    for (const u32 lane : cpu::each_lane(access.lanes & keeps_(step, array, intervals_[step.block])))
        each_cell(array, access.offsets[lane], access.bytes, [&](s64 cell, u8 /*bytes*/) {
            const bool is_outside = static_cast<u64>(cell) >= array.cells();
            const bool is_only_counted = access.memory[lane] == nullptr && array.only_counts_strays();
            if (is_outside || is_only_counted) add_stray(plane.totals, step.first_thread + lane, cell);
            if (plane.holds(cell) && !is_only_counted) pen.add(cell, mark_of(step.first_thread + lane, false));
        });
    if (reads || !changes_contents_) return;
    for (const u32 lane :
         cpu::each_lane(access.lanes & ~access.strays & changes_contents_(step, array, intervals_[step.block])))
        std::copy_n(access.memory[lane], access.bytes, planes.contents->at(access.offsets[lane], access.bytes));
}

Excerpt ExcerptRecorder::replay(const Sample& sample, Progress& progress) {
    sample.replay(plan_, {this}, {}, progress);
    Excerpt excerpt{.coverage = sample.coverage};
    for (const Planes& planes : arrays_) {
        planes.writes->add_up();
        planes.reads->add_up();
        excerpt.arrays.push_back({planes.writes, planes.reads, planes.contents});
    }
    return excerpt;
}

Excerpt excerpt_of_line(const Plan& plan, const Record& record, int line, u64 shared_block, Progress& progress) {
    const auto keeps = [&](const cpu::WarpStep& step, const Array& array, u64) {
        return all_if(step.line == line && (array.space != Space::Shared || step.block == shared_block));
    };
    return ExcerptRecorder(plan, keeps, {})
        .replay(sample_blocks(plan, record, default_replay_budget, {plan.thread_at(0, shared_block, 0)}), progress);
}

Excerpt excerpt_of_selection(const Plan& plan, const Record& record, const Selection& selection, Progress& progress) {
    const auto keeps = [&](const cpu::WarpStep& step, const Array&, u64) {
        if (selection.thread)
            return all_if(step.warp == *selection.thread / warp_size) & 1U << *selection.thread % warp_size;
        return all_if(step.warp == selection.warp.value_or(step.warp));
    };
    return ExcerptRecorder(plan, keeps, {})
        .replay(only_blocks(plan, record, {plan.thread_at(selection.launch, selection.block, 0)}), progress);
}

ThreadId first_user_of(const Plan& plan, const Record& record, u32 array) {
    if (plan.arrays[array].space != Space::Shared) return 0;
    std::optional<ThreadId> first;
    for (const auto& plane : {record.arrays[array].writes, record.arrays[array].reads})
        each_touched(*plane, {0, static_cast<s64>(plan.arrays[array].cells())}, [&](s64, const Cell& cell) {
            first = std::min(first.value_or(cell.lowest), cell.lowest);
            return true;
        });
    return first.value_or(0);
}

SharedExcerpt excerpt_of_shared(const Plan& plan, const Record& record, const SharedQuery& query, Progress& progress) {
    const u32 launch = query.launch.value_or(plan.place_of(first_user_of(plan, record, query.array)).launch);
    const Sample sample = only_blocks(
        plan, record, {plan.thread_at(launch, std::min(query.block, plan.launches[launch].grid.volume() - 1), 0)});
    const auto wanted = static_cast<u64>(query.interval);
    ExcerptRecorder recorder(
        plan,
        [&](const cpu::WarpStep&, const Array&, u64 interval) {
            return all_if(query.interval < 0 || interval == wanted);
        },
        [&](const cpu::WarpStep&, const Array&, u64 interval) { return all_if(interval <= wanted); });
    SharedExcerpt excerpt{recorder.replay(sample, progress).arrays[query.array], launch, recorder.barrier_lines};
    excerpt.barrier_lines.push_back(0);
    if (query.interval < static_cast<s64>(excerpt.intervals())) return excerpt;
    return excerpt_of_shared(plan, record,
                             {query.array, launch, query.block, static_cast<s64>(excerpt.intervals()) - 1}, progress);
}

} // namespace threadmap
