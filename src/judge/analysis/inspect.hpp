// The inspector: what happened at one cell, and what one thread did. Both replay the blocks concerned.
// Every value is read from the thread's own registers; no formula is evaluated a second way.
#pragma once

#include "judge/analysis/analysis.hpp"
#include "run/cpu/observer.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace threadmap {

/// One assignment or subscript on the way to an address.
struct Arithmetic {
    int line = 0;
    std::string name;    ///< "x"; empty for the subscript itself
    std::string formula; ///< "threadIdx.x + blockIdx.x * gridDim.x"
    std::string filled;  ///< "0 + 1 * 2"
    std::string value;   ///< "2"; empty if the line does not show which of its subscripts this access was
};
/// The parts that differ, joined by " = ".
std::string to_string(const Arithmetic& arithmetic);

/// One scalar access.
struct CellAccess {
    ThreadId thread = 0; ///< Plan::place_of gives its launch, block and thread
    int line = 0;
    cpu::AccessKind kind = cpu::AccessKind::Read;
    u32 array = 0;
    s64 cell = 0;
    bool is_stray = false;
    std::string value; ///< read or written; what an atomic found

    // Only from inspect_cell, and only for code compiled with debug information.
    std::vector<Setting> variables;     ///< in scope and assigned, outermost call first
    std::vector<Arithmetic> arithmetic; ///< in the order of execution; the subscript is last
};

struct CellHistory {
    std::vector<CellAccess> writes; ///< the first `limit`, atomics included, in one possible order
    std::vector<CellAccess> reads;
    u64 total_writes = 0;
    u64 total_reads = 0;
};

struct CellQuery {
    u32 array = 0;
    s64 cell = 0;         ///< may be a stray cell
    u64 shared_block = 0; ///< whose copy, for a shared array
    u32 limit = 16;
    std::optional<ThreadId> thread; ///< to look only at its block, as the record does not keep every stray
};

CellHistory inspect_cell(const Plan& plan, const Record& record, const CellQuery& query, Progress& progress);

/// By array, cell and whether it writes, the first such access in a run, with its arithmetic. For a shared array, in
/// that block. It replays all the run, or a sample of one that is large.
using FirstAccesses = std::map<std::tuple<u32, s64, bool>, CellAccess>;
FirstAccesses first_accesses(const Plan& plan, const Record& record, u64 shared_block, Progress& progress);

struct ThreadStory {
    std::vector<CellAccess> accesses; ///< the first `limit`, in program order, across all arrays
    u64 total_writes = 0;
    u64 total_reads = 0;
    /// For a thread that touched nothing: the last test that it made, or 0.
    int left_at_line = 0;
    std::vector<Setting> variables; ///< at that test
    std::string summary;            ///< "Left at line 6 without touching an array."
};

ThreadStory thread_story(const Plan& plan, const Record& record, ThreadId thread, Progress& progress, u32 limit = 256);

} // namespace threadmap
