// From a record to findings. What the record alone cannot say comes from replay on the CPU.
#pragma once

#include "base/progress.hpp"
#include "judge/analysis/finding.hpp"
#include "run/record/surveyor.hpp"

#include "base/npy.hpp"
#include <memory>
#include <string>
#include <vector>

namespace threadmap {

/// The work that each replay may do, counted in accesses. A larger launch is covered in part.
constexpr u64 default_replay_budget = u64{1} << 22U;

struct Coverage {
    u64 blocks = 0;
    u64 of = 0;
};

struct MemoryCost {
    Traffic global_load, global_store, shared_load, shared_store;
};

struct LineCost {
    int line = 0;
    MemoryCost memory;
    u64 branches = 0; ///< by warps
    u64 divergent_branches = 0;
};

struct Cost {
    MemoryCost total;
    std::vector<LineCost> lines;
    u64 idle_threads = 0; ///< that touched no array
    u64 warps = 0;
    u64 divergent_warps = 0;
    Coverage coverage;
};

/// The cells of one array that do not hold what was expected.
struct WrongCells {
    u32 array = 0;
    std::vector<CellRange> ranges;
};

enum class CheckStatus : u8 {
    Passed,
    Incomplete, ///< no error, but something was stopped, sampled or only printed
    Failed,
};
/// "passed"
std::string_view name_of(CheckStatus status);

struct Analysis {
    std::vector<Finding> findings; ///< errors first
    /// One line: "Every cell written exactly once", or what went wrong, with counts.
    std::string verdict;
    Coverage race_coverage;
    std::optional<Cost> cost;
    std::string why_no_cost; ///< if it was asked for and could not be counted
    std::vector<WrongCells> wrong_cells;
    std::vector<Unchecked> unchecked;
    std::string why_no_cause; ///< if the search for one was cut short

    CheckStatus status() const;
    /// Whether a replay covered only some of the blocks.
    bool is_sampled() const;
    bool has_errors() const;
    bool has_error(FindingKind kind, std::optional<u32> array) const;
};

/// What one array should hold after the last launch: an expression of its coordinates, or cell values.
struct Expectation {
    u32 array = 0;
    std::string expression;
    std::vector<Setting> names;       ///< the sizes that the expression may use
    std::shared_ptr<const Npy> cells; ///< one for each of the array's; null for an expression
};

struct AnalysisOptions {
    bool map_only = false; ///< skips what needs a replay of more than a few blocks
    /// The same launches on optimised code, for counting sectors and banks. Null leaves the cost out.
    std::shared_ptr<const Plan> optimized;
    std::string why_no_optimized; ///< if it was wanted
    /// The run without the probe that was added unasked, whose cost is the kernel's own.
    std::shared_ptr<const Plan> unprobed_plan;
    std::shared_ptr<const Record> unprobed_record;
    /// Nothing says that printed indices must each come once, so findings on them are notes unless this is set.
    bool judges_probe = false;
    std::vector<std::string> allow; ///< "KIND" or "KIND:ARRAY"
    std::vector<std::string> deny;
    std::vector<Expectation> expectations;
    double tolerance = 1e-4; ///< relative, for floats
    u64 replay_budget = default_replay_budget;
    RunLimits limits;
    bool are_blocks_clear = false; ///< as ScreenedRecord has it
    Surveyor* gpu = nullptr;       ///< if it made the record
};

/// What to know of its errors as a whole, a sentence each.
std::vector<std::string> remarks_on(const Analysis& analysis);

Analysis analyse(const Plan& plan, const Record& record, const AnalysisOptions& options, Progress& progress);

} // namespace threadmap
