#include "judge/trace/trace.hpp"

#include "base/diagnostic.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

/// In accesses. What a value feeds was not asked for in so many words, so it may not hold up the answer.
constexpr double most_work_forwards = 1 << 22;
/// After so many replays that each call for more blocks, the next takes all that could matter.
constexpr int most_rounds = 4;

void sort_out(CellSets& sets) {
    for (auto& [array, cells] : sets) {
        std::ranges::sort(cells);
        cells.erase(std::ranges::unique(cells).begin(), cells.end());
    }
}

/// Reads a page at a time, as a plane may lie on the GPU.
class PlaneReader {
public:
    Cell at(const Plane& plane, s64 cell) {
        const s64 first = floor_div(cell, page_cells) * static_cast<s64>(page_cells);
        if (pages_.size() > 1024) pages_.clear();
        const auto [page, is_new] = pages_.try_emplace({&plane, first}, page_cells);
        if (is_new) plane.read(first, page->second);
        return page->second[cell - first];
    }

private:
    std::map<std::pair<const Plane*, s64>, std::vector<Cell>> pages_;
};

/// Grows a set of blocks until it holds all that bear on a value. The record names each cell's lowest and highest
/// thread, so the others lie between them.
class Tracer {
public:
    Tracer(const Plan& plan, const Record& record, Progress& progress, double most_work)
        : plan_(plan), record_(record), progress_(progress),
          work_a_thread_(work_of(plan, record) / static_cast<double>(std::max<u64>(plan.threads(), 1))),
          most_work_(most_work) {}

    Trace trace(CellRef cell, ThreadId within) {
        const bool is_shared = plan_.arrays[cell.array].space == Space::Shared;
        const Cell writes = reader_.at(*record_.arrays[cell.array].writes, cell.cell);
        Trace trace{.cell = cell};
        if (is_shared || writes.count > 0) {
            add_blocks(is_shared ? within : writes.highest, is_shared ? within : writes.highest);
            settle();
        }
        if (const std::optional<u32> version = version_of(cell, within)) trace = trace_in(plan_, *graph_, *version);
        try {
            most_work_ = work_ + most_work_forwards;
            follow_onwards(cell, within);
            trace.feeds.emplace();
            if (const std::optional<u32> version = version_of(cell, within)) trace = trace_in(plan_, *graph_, *version);
        } catch (const ValueGraph::TooLarge&) {
            trace.feeds.reset();
            if (const Cell reads = reader_.at(*record_.arrays[cell.array].reads, cell.cell);
                !trace.writer && !is_shared && reads.count > 0)
                trace.reader = reads.lowest;
        }
        return trace;
    }

private:
    std::optional<u32> version_of(CellRef cell, ThreadId within) const {
        return graph_ ? graph_->last_version(plan_, cell.array, cell.cell, within) : std::nullopt;
    }

    void follow_onwards(CellRef cell, ThreadId within) {
        for (int round = 0;; ++round) {
            add_users(cell.array, cell.cell, &ArrayRecord::reads);
            const std::optional<u32> version = version_of(cell, within);
            for (const u32 later : version ? graph_->descendants_of(*version) : std::vector<u32>{})
                for (const auto plane : {&ArrayRecord::reads, &ArrayRecord::writes})
                    add_users(graph_->versions()[later].array, graph_->versions()[later].cell, plane);
            if (!has_grown_) return;
            if (round == most_rounds) add_blocks(0, plan_.threads() - 1);
            settle();
        }
    }

    void add_users(u32 array, s64 index, std::shared_ptr<const Plane> ArrayRecord::* plane) {
        if (array == no_array || plan_.arrays[array].space == Space::Shared) return;
        add_threads_of(reader_.at(*(record_.arrays[array].*plane), index));
    }

    void add_threads_of(const Cell& cell) {
        if (cell.count == 0) return;
        add_blocks(cell.lowest, cell.count > 2 ? cell.highest : cell.lowest);
        add_blocks(cell.highest, cell.highest);
    }

    void add_blocks(ThreadId first, ThreadId last) {
        if (first >= covered_.first && last < covered_.second) return;
        if (static_cast<double>(last - first) * work_a_thread_ > most_work_) throw ValueGraph::TooLarge();
        covered_ = {first - plan_.place_of(first).thread, first};
        for (ThreadId& start = covered_.second = covered_.first; start <= last;) {
            const u64 size = plan_.launches[plan_.place_of(start).launch].block.volume();
            if (blocks_.insert(start).second) {
                has_grown_ = true;
                work_ += static_cast<double>(size) * work_a_thread_;
            }
            start += size;
        }
        if (work_ > most_work_ && blocks_.size() > 1) throw ValueGraph::TooLarge();
    }

    /// Replays until the blocks read nothing that others wrote: their indices and guards must be right too.
    void settle() {
        const auto add_writers = [&](u32 array, s64 index, u32 launch) {
            if (record_.arrays[array].writes->totals.touched == 0) return;
            Cell writes = reader_.at(*record_.arrays[array].writes, index);
            const Launch& reading = plan_.launches[launch];
            if (writes.highest < reading.first_thread) writes.lowest = writes.highest;
            add_threads_of(writes);
        };
        for (int round = 0; std::exchange(has_grown_, false); ++round) {
            if (round == most_rounds) add_blocks(0, *blocks_.rbegin());
            graph_.reset();
            graph_.emplace(plan_, just_these_blocks(plan_, blocks_), progress_, add_writers);
        }
    }

    const Plan& plan_;
    const Record& record_;
    Progress& progress_;
    PlaneReader reader_;
    double work_a_thread_;
    double work_ = 0;
    double most_work_;
    std::set<ThreadId> blocks_;             ///< by their first threads
    std::pair<ThreadId, ThreadId> covered_; ///< the threads that were last added
    bool has_grown_ = false;
    std::optional<ValueGraph> graph_;
};

std::vector<s64> subscripts_in(std::string_view& text) {
    std::vector<s64> subscripts;
    for (text = trim(text); text.starts_with('[') && text.contains(']');) {
        const std::optional<s64> number = number_from<s64>(trim(text.substr(1, text.find(']') - 1)));
        if (!number) break;
        subscripts.push_back(*number);
        text = trim(text.substr(text.find(']') + 1));
    }
    return subscripts;
}

} // namespace

CellRef cell_named(const Plan& plan, std::string_view text, std::string_view flag, bool may_stray) {
    const std::size_t bracket = std::min(text.find('['), text.size());
    const u32 index = array_named(plan, std::string(trim(text.substr(0, bracket))), flag);
    const Array& array = plan.arrays[index];
    const auto refusal = [&](const std::string& why) {
        return Refusal(fmt::format("{}: '{}' {}", flag, text, why),
                       fmt::format("The cells of {} go from {} to {}.", array.name, cell_text(array, 0),
                                   cell_text(array, static_cast<s64>(array.cells()) - 1)));
    };
    std::string_view rest = text.substr(bracket);
    const std::vector<s64> subscripts = subscripts_in(rest);
    if (subscripts.empty() || (!rest.empty() && !rest.starts_with('.')))
        throw refusal("is not a cell with whole numbers for subscripts");
    if (subscripts.size() != 1 && subscripts.size() != array.axes.size())
        throw refusal(fmt::format("has {}, and the array is {}{}", counted(subscripts.size(), "subscript"), array.name,
                                  array.extents_text()));
    s64 element = 0;
    for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
        const auto extent = static_cast<s64>(subscripts.size() == 1 ? array.elements() : array.axes[axis].extent);
        const s64 leeway = may_stray && axis == 0 ? static_cast<s64>(stray_margin(array.cells())) : 0;
        if (subscripts[axis] < -leeway || subscripts[axis] >= extent + leeway) throw refusal("lies outside the array");
        element = element * extent + subscripts[axis];
    }
    const auto field = std::ranges::find(array.fields, trim(rest.substr(rest.empty() ? 0 : 1)), &Field::name);
    if (field == array.fields.end() && (array.fields.size() > 1 || !rest.empty()))
        throw refusal("does not name one of the array's fields");
    return {index, element * std::ssize(array.fields) + (array.fields.size() > 1 ? field - array.fields.begin() : 0)};
}

Trace trace_in(const Plan& plan, const ValueGraph& graph, u32 version) {
    const Version& own = graph.versions()[version];
    Trace trace{.cell = {own.array, own.cell}, .feeds = CellSets{}};
    const ThreadId block = own.thread - plan.place_of(own.thread).thread;
    const u64 block_size = plan.launches[plan.place_of(own.thread).launch].block.volume();
    if (own.kind == Version::Kind::Input) {
        trace.reader = own.thread;
    } else {
        trace.writer = own.thread;
        trace.threads = {own.thread};
        trace.lines = {own.line};
    }
    for (const u32 index : graph.ancestors_of(version)) {
        const Version& earlier = graph.versions()[index];
        const bool is_shared = earlier.array != no_array && plan.arrays[earlier.array].space == Space::Shared;
        trace.lines.insert(earlier.line);
        if (earlier.kind == Version::Kind::Input) {
            (is_shared ? trace.unset : trace.sources)[earlier.array].push_back(earlier.cell);
            continue;
        }
        trace.threads.insert(earlier.thread);
        if (earlier.array != no_array && (!is_shared || earlier.thread - block < block_size))
            trace.through[earlier.array].push_back(earlier.cell);
    }
    for (const u32 index : graph.descendants_of(version)) {
        const Version& later = graph.versions()[index];
        const bool is_shared = later.array != no_array && plan.arrays[later.array].space == Space::Shared;
        if (is_shared && later.thread - block < block_size) trace.through[later.array].push_back(later.cell);
        if (!is_shared && later.is_last) (*trace.feeds)[later.array].push_back(later.cell);
    }
    for (CellSets* const sets : {&trace.sources, &trace.unset, &trace.through, &*trace.feeds}) sort_out(*sets);
    return trace;
}

Trace trace_of(const Plan& plan, const Record& record, CellRef cell, ThreadId within, Progress& progress,
               double most_work) {
    if (record.ended_early) throw Refusal("a value cannot be traced, as the run did not finish");
    if (plan.threads() == 0) return {.cell = cell, .feeds = CellSets{}};
    try {
        return Tracer(plan, record, progress, most_work).trace(cell, within);
    } catch (const ValueGraph::TooLarge&) {
        throw Refusal(cell_text(plan.arrays[cell.array], cell.cell) + " comes from too much of the run to be traced",
                      "Try smaller sizes.");
    }
}

} // namespace threadmap
