#include "draw/diagrams/thread_row.hpp"

#include "draw/diagrams/diagram.hpp"
#include "draw/panes/host_contents.hpp"

namespace threadmap::render {
namespace {

constexpr u64 most_threads = 64;
/// On each side of a thread that matters, where not all can be shown.
constexpr u64 neighbours = 3;
constexpr u64 shortest_gap = 9;
constexpr std::size_t most_cells = 128;
constexpr std::size_t cells_shared_out = 32;
/// More cannot be followed, and would hide a fault.
constexpr std::size_t most_plain_lines = 64;

class RowMaker {
public:
    explicit RowMaker(const Diagram& diagram)
        : diagram_(diagram), plan_(diagram.plan()), launch_(diagram.launch()), fault_(diagram.fault) {
        for (const Touch& touch : diagram.log->touches) working_.insert(touch.thread);
    }

    ThreadRow make() {
        choose_threads();
        add_rows();
        if (fault_ != nullptr && diagram_.view.array.empty() && lines() > most_plain_lines) {
            row_.has_only_the_fault = true;
            add_rows();
        }
        std::vector<ThreadId> working;
        for (const auto& [thread, works] : row_.threads)
            if (works) working.push_back(thread);
        if (fault_ == nullptr && lines() > std::max(most_plain_lines, 6 * working.size()))
            row_.leading = working[working.size() / 2];
        return std::move(row_);
    }

private:
    void add_around(ThreadId thread, u64 reach) {
        const ThreadPlace place = plan_.place_of(thread);
        const ThreadId last = thread - place.thread + plan_.launches[place.launch].block.volume() - 1;
        for (ThreadId near = thread - std::min<u64>(reach, place.thread); near <= std::min(thread + reach, last);
             ++near)
            if (diagram_.log->covers(plan_, near)) row_.threads[near] = working_.contains(near);
    }

    void choose_in_block() {
        const ThreadId first = diagram_.first_of_block();
        const u64 size = launch_.block.volume();
        const bool is_chosen = diagram_.view.selection == diagram_.focus;
        if (diagram_.focus.warp) {
            for (ThreadId i = diagram_.thread(); i < std::min(diagram_.thread() + warp_size, first + size); ++i)
                add_around(i, 0);
        } else if (size <= (is_chosen ? most_threads : warp_size)) {
            add_around(first, size);
        } else if (fault_ == nullptr || fault_->kind != FindingKind::Race || is_chosen) {
            for (const ThreadId thread : {first, first + size - 1, diagram_.thread()}) add_around(thread, neighbours);
            for (ThreadId thread = first + 1; thread < first + size && row_.threads.size() < warp_size; ++thread)
                if (working_.contains(thread) != working_.contains(thread - 1)) add_around(thread, neighbours);
        }
        if (!is_chosen && fault_ == nullptr && !diagram_.trace && diagram_.view.block_step < 0)
            add_around(launch_.first_thread, neighbours);
    }

    void choose_threads() {
        row_.has_all_threads = launch_.threads() <= most_threads && diagram_.log->is_whole;
        for (u64 i = 0; row_.has_all_threads && i < launch_.threads(); ++i) add_around(launch_.first_thread + i, 0);
        if (!row_.has_all_threads) choose_in_block();
        const u64 reach = row_.has_all_threads ? 0 : neighbours;
        if (diagram_.trace && diagram_.trace->thread()) add_around(*diagram_.trace->thread(), reach);
        for (const Witness& witness : fault_ != nullptr ? fault_->witnesses : std::vector<Witness>{})
            add_around(witness.thread, reach);
        for (auto thread = row_.threads.begin(); thread != row_.threads.end(); ++thread)
            if (const auto next = std::next(thread);
                next != row_.threads.end() && next->first - thread->first < shortest_gap)
                add_around(thread->first + 1, 0);
    }

    std::size_t lines() const {
        std::size_t count = 0;
        for (const ThreadRow::Cells& cells : row_.rows) count += cells.lines.size();
        return count;
    }

    void add_rows() {
        row_.rows.clear();
        row_.is_cut_short = false;
        for (const bool is_written : {false, true})
            for (const u32 array : diagram_.arrays)
                if (plan_.arrays[array].space != Space::Shared || !diagram_.view.array.empty() ||
                    (fault_ != nullptr && fault_->array == array))
                    add_row({array, is_written});
    }

    /// With `anywhere`, for any thread and cell at a witness's line.
    bool is_like_a_witness(const Touch& touch, bool anywhere) const {
        if (fault_ == nullptr || fault_->array != touch.array) return false;
        return (anywhere && fault_->witnesses.empty()) ||
               std::ranges::any_of(fault_->witnesses, [&](const Witness& witness) {
                   return witness.writes == touch.writes &&
                          (anywhere ? witness.line == touch.line || witness.line == 0
                                    : witness.thread == touch.thread && fault_->cell == touch.cell);
               });
    }

    bool is_traced(const Touch& touch) const {
        return diagram_.trace && diagram_.trace->cell == CellRef{touch.array, touch.cell};
    }

    void add_row(ThreadRow::Cells row) {
        const Array& array = plan_.arrays[row.array];
        const bool has_a_gap = row.is_written && diagram_.outcome.analysis.has_error(FindingKind::Gap, row.array);
        const bool is_whole = (row_.has_all_threads || has_a_gap) && array.cells() <= most_cells;
        for (s64 cell = 0; is_whole && std::cmp_less(cell, array.cells()); ++cell) row.cells[cell];
        // Each thread gets its share of the row, so that one with a long loop does not crowd the others out.
        const std::size_t share =
            std::max<std::size_t>(cells_shared_out / std::max<std::size_t>(row_.threads.size(), 1), 4);
        std::map<ThreadId, std::size_t> taken;
        std::set<std::pair<ThreadId, s64>> seen;
        const auto is_of_the_row = [&](const Touch& touch) {
            return touch.array == row.array && touch.writes == row.is_written &&
                   (array.space != Space::Shared || touch.thread - diagram_.first_of_block() < launch_.block.volume());
        };
        for (const Touch& touch : diagram_.log->touches) {
            if (!is_of_the_row(touch) || !row_.threads.contains(touch.thread) ||
                (row_.has_only_the_fault && !is_like_a_witness(touch, true)))
                continue;
            const bool is_a_witness = is_like_a_witness(touch, false);
            if (!row.cells.contains(touch.cell) && (taken[touch.thread]++ < share || is_a_witness || is_traced(touch) ||
                                                    (touch.is_stray && row.cells.size() < most_cells)))
                row.cells[touch.cell];
            row_.is_cut_short |= !row.cells.contains(touch.cell);
            if (row.cells.contains(touch.cell) && seen.emplace(touch.thread, touch.cell).second)
                row.lines.push_back({touch.thread, touch.cell, touch.is_stray, is_a_witness});
        }
        if (row.lines.empty() && !has_a_gap) return;
        for (const Touch& touch : diagram_.log->touches)
            if (is_of_the_row(touch) && row.cells.contains(touch.cell) &&
                (touch.thread - launch_.first_thread < launch_.threads() || row_.threads.contains(touch.thread))) {
                auto& [state, users] = row.cells[touch.cell];
                add_user(users, touch.thread);
                if (touch.is_stray) state = State::Ghost;
            }
        for (auto& [cell, look] : row.cells)
            if (look.first != State::Ghost) look.first = state_of(row, cell, look.second, has_a_gap);
        row_.rows.push_back(std::move(row));
    }

    static void add_user(Cell& users, ThreadId thread) {
        users = users.count == 0
                    ? Cell{1, thread, thread}
                    : Cell{users.count + 1, std::min(users.lowest, thread), std::max(users.highest, thread)};
    }

    /// The record adds the threads of blocks that were not replayed.
    State state_of(const ThreadRow::Cells& row, s64 cell, Cell& users, bool has_a_gap) const {
        const ArrayRecord& record = diagram_.outcome.record->arrays[row.array];
        const Cell all = plan_.arrays[row.array].space == Space::Shared
                             ? users
                             : (row.is_written ? record.writes : record.reads)->at(cell);
        if (all.count == 0) return has_a_gap ? State::Gap : State::Hollow;
        for (const ThreadId thread : {all.lowest, all.highest})
            if (thread - launch_.first_thread < launch_.threads()) add_user(users, thread);
        if (users.count == 0) return State::Hollow;
        for (const WrongCells& wrong : diagram_.outcome.analysis.wrong_cells)
            if (row.is_written && wrong.array == row.array && overlaps(wrong.ranges, cell, cell)) return State::Wrong;
        return row.is_written && users.has_several_threads() ? State::Several : State::Solid;
    }

    const Diagram& diagram_;
    const Plan& plan_;
    const Launch& launch_;
    const Finding* fault_;
    std::set<ThreadId> working_;
    ThreadRow row_;
};

} // namespace

ThreadRow thread_row_of(const Diagram& diagram) {
    return RowMaker(diagram).make();
}

} // namespace threadmap::render
