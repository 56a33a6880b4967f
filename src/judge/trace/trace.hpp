// One cell's last value, followed both ways: the input cells that it was computed from, and the cells that it feeds.
#pragma once

#include "judge/trace/value_graph.hpp"

namespace threadmap {

struct CellRef {
    u32 array = 0;
    s64 cell = 0;
    auto operator<=>(const CellRef&) const = default;
};

/// The reverse of cell_text. One subscript may be a flat offset, for any shape. `flag` is for the Refusal.
/// With `may_stray`, the first subscript may lie outside the array.
CellRef cell_named(const Plan& plan, std::string_view text, std::string_view flag, bool may_stray = false);

/// For each array that has any, ascending cells.
using CellSets = std::map<u32, std::vector<s64>>;

struct Trace {
    CellRef cell;
    std::optional<ThreadId> writer;
    std::optional<ThreadId> reader; ///< of an input: the first
    CellSets sources;
    CellSets unset; ///< shared cells that went into it before anything had written them
    /// What it passed through on its way here and, in shared memory, onwards. Shared cells are of that thread's block.
    CellSets through;
    std::optional<CellSets> feeds; ///< unset if too many blocks read it to follow them all
    std::set<ThreadId> threads;    ///< that carried it, the writer too
    std::set<int> lines;           ///< that stored it or read its inputs

    std::optional<ThreadId> thread() const { return writer ? writer : reader; }
};

/// "c[2][3] was computed from 16 cells of a (row 2) and 16 cells of b (column 3)."
std::string trace_text(const Plan& plan, const Trace& trace);

/// From a graph that has all the blocks concerned.
Trace trace_in(const Plan& plan, const ValueGraph& graph, u32 version);

/// Replays only the blocks that it needs. A shared cell is that of the block with the thread `within`.
/// Throws a Refusal if the run did not finish, or the value comes from more than `most_work` accesses.
Trace trace_of(const Plan& plan, const Record& record, CellRef cell, ThreadId within, Progress& progress,
               double most_work = 1 << 26);

} // namespace threadmap
