#include "judge/analysis/inspect.hpp"

#include "code/module/compiled.hpp"
#include "code/syntax/syntax.hpp"
#include "judge/analysis/arithmetic.hpp"
#include "judge/analysis/sample.hpp"

#include <fmt/format.h>

#include <cstring>

namespace threadmap {
namespace {

CellAccess access_to(const Array& array, s64 cell, const cpu::WarpStep& step, const cpu::Access& access, u32 lane) {
    CellAccess seen{step.first_thread + lane,
                    step.line,
                    access.kind,
                    access.array,
                    cell,
                    static_cast<u64>(cell) >= array.cells() || (access.memory[lane] == nullptr && array.segments > 1)};
    const Scalar type = array.field_of(cell).type;
    const s64 within = array.byte_offset_of(cell) - access.offsets[lane];
    if (access.memory[lane] == nullptr || within < 0 || within + size_of(type) > access.bytes) return seen;
    const u8* const bytes =
        within + size_of(type) <= 8 ? reinterpret_cast<const u8*>(&access.values[lane]) : access.memory[lane];
    seen.value = to_string(type, load_bits(type, bytes + within));
    return seen;
}

class CellWatcher final : public cpu::Observer {
public:
    CellWatcher(const Plan& plan, const CellQuery& query)
        : plan_(plan), query_(query), array_(plan.arrays[query.array]) {}

    bool reads_variables() const override { return true; }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        if (access.array != query_.array || (array_.space == Space::Shared && step.block != query_.shared_block))
            return;
        const bool reads = access.kind == cpu::AccessKind::Read;
        for (const u32 lane : cpu::each_lane(access.lanes))
            each_cell(array_, access.offsets[lane], access.bytes, [&](s64 cell, u8 /*bytes*/) {
                if (cell == query_.cell && ++(reads ? history.total_reads : history.total_writes) <= query_.limit)
                    (reads ? history.reads : history.writes)
                        .emplace_back(access_to(array_, cell, step, access, lane))
                        .variables = variables_of(plan_, step, lane);
            });
    }

    CellHistory history;

private:
    const Plan& plan_;
    CellQuery query_;
    const Array& array_;
};

class FirstsWatcher final : public cpu::Observer {
public:
    FirstsWatcher(const Plan& plan, u64 shared_block) : plan_(plan), shared_block_(shared_block) {}

    bool reads_variables() const override { return true; }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        const Array& array = plan_.arrays[access.array];
        if (array.space == Space::Shared && step.block != shared_block_) return;
        for (const u32 lane : cpu::each_lane(access.lanes))
            each_cell(array, access.offsets[lane], access.bytes, [&](s64 cell, u8 /*bytes*/) {
                const auto [entry, is_new] =
                    firsts.try_emplace({access.array, cell, access.kind != cpu::AccessKind::Read});
                if (!is_new) return;
                entry->second = access_to(array, cell, step, access, lane);
                entry->second.variables = variables_of(plan_, step, lane);
            });
    }

    FirstAccesses firsts;

private:
    const Plan& plan_;
    u64 shared_block_;
};

class ThreadWatcher final : public cpu::Observer {
public:
    ThreadWatcher(const Plan& plan, ThreadId thread, u32 limit) : plan_(plan), thread_(thread), limit_(limit) {}

    bool reads_variables() const override { return true; }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        const Array& array = plan_.arrays[access.array];
        if (const std::optional<u32> lane = lane_in(step, access.lanes))
            each_cell(array, access.offsets[*lane], access.bytes, [&](s64 cell, u8 /*bytes*/) {
                ++(access.kind == cpu::AccessKind::Read ? story.total_reads : story.total_writes);
                if (story.accesses.size() < limit_)
                    story.accesses.push_back(access_to(array, cell, step, access, *lane));
            });
    }

    void branch(const cpu::WarpStep& step, cpu::LaneMask /*taken*/) override {
        const std::optional<u32> lane = lane_in(step, step.lanes);
        if (!lane || !story.accesses.empty() || ++branches_ > limit_) return;
        story.left_at_line = step.line;
        story.variables = variables_of(plan_, step, *lane);
    }

    ThreadStory story;

private:
    std::optional<u32> lane_in(const cpu::WarpStep& step, cpu::LaneMask lanes) const {
        const u64 lane = thread_ - step.first_thread;
        return lane < warp_size && (lanes >> lane & 1U) != 0 ? std::optional<u32>(lane) : std::nullopt;
    }

    const Plan& plan_;
    ThreadId thread_;
    u32 limit_;
    u64 branches_ = 0;
};

} // namespace

CellHistory inspect_cell(const Plan& plan, const Record& record, const CellQuery& query, Progress& progress) {
    if (record.ended_early) return {};
    const bool is_shared = plan.arrays[query.array].space == Space::Shared;
    const Cell writes = record.arrays[query.array].writes->at(query.cell);
    const Cell reads = record.arrays[query.array].reads->at(query.cell);
    std::set<ThreadId> threads;
    for (const Cell& cell : {writes, reads})
        if (cell.count > 0) threads.insert({cell.lowest, cell.highest});
    for (u32 launch = 0; is_shared && launch < plan.launches.size(); ++launch)
        threads.insert(plan.thread_at(launch, query.shared_block, 0));
    if (query.thread) threads = {*query.thread};
    CellWatcher watcher(plan, query);
    (is_shared || query.thread || std::max(writes.count, reads.count) <= 2
         ? only_blocks(plan, record, threads)
         : sample_blocks(plan, record, default_replay_budget, threads))
        .replay(plan, {&watcher}, {}, progress);
    CellHistory& history = watcher.history;
    if (!is_shared)
        std::tie(history.total_writes, history.total_reads) =
            std::pair(std::max(writes.count, history.total_writes), std::max(reads.count, history.total_reads));
    const auto syntax = syntax_of(plan.code->request.source, plan.code->request.options, progress);
    for (auto* const list : {&history.writes, &history.reads})
        for (CellAccess& access : *list) access.arithmetic = arithmetic_of(plan, *syntax, access);
    return std::move(history);
}

FirstAccesses first_accesses(const Plan& plan, const Record& record, u64 shared_block, Progress& progress) {
    if (record.ended_early) return {};
    FirstsWatcher watcher(plan, shared_block);
    sample_blocks(plan, record, default_replay_budget).replay(plan, {&watcher}, {}, progress);
    const auto syntax = syntax_of(plan.code->request.source, plan.code->request.options, progress);
    for (auto& [place, access] : watcher.firsts) {
        progress.throw_if_cancelled();
        access.arithmetic = arithmetic_of(plan, *syntax, access);
    }
    return std::move(watcher.firsts);
}

ThreadStory thread_story(const Plan& plan, const Record& record, ThreadId thread, Progress& progress, u32 limit) {
    if (record.ended_early) return {.summary = "The run did not finish."};
    ThreadWatcher watcher(plan, thread, limit);
    only_blocks(plan, record, {thread}).replay(plan, {&watcher}, {}, progress);
    ThreadStory& story = watcher.story;
    if (!story.accesses.empty()) {
        story.left_at_line = 0;
        story.variables.clear();
        story.summary =
            fmt::format("{} and {}.", counted(story.total_reads, "read"), counted(story.total_writes, "write"));
    } else {
        story.summary = story.left_at_line == 0
                            ? "Touched no array."
                            : fmt::format("Left at line {} without touching an array.", story.left_at_line);
    }
    return std::move(story);
}

} // namespace threadmap
