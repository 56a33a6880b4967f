// What is wrong with a run, or worth knowing about it. Window, text and JSON all read these.
#pragma once

#include "base/text.hpp"
#include "run/launch/plan.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace threadmap {

enum class FindingKind : u8 {
    InvalidLaunch,
    OutOfBounds,
    Misaligned,
    WarpSync,
    Gap,
    Race,
    UninitializedRead,
    BarrierDivergence,
    NoProgress,
    Assertion,
    WrongValue,
    ApiError,
    HostAccess,
    UseAfterFree,
    MissingSync,
    ShortCopy,
    PrintfFormat,
    ProgramFailed,
    RepeatedWork,
    CrossedAxes,
    NoEffect,
    Overlap,
    Partial,
    UnreadInput,
    SizeDependent,
    Uncoalesced,
    BankConflict,
    IdleThreads,
    FailedCall,
};
/// "out_of_bounds"
std::string_view name_of(FindingKind kind);
std::optional<FindingKind> finding_kind_named(std::string_view name);

enum class Severity : u8 { Error, Warning, Note };
std::string_view name_of(Severity severity);

/// A thread that shows a finding.
struct Witness {
    ThreadId thread = 0;
    int line = 0;
    bool writes = false;
};

/// A change that has been run, and that removed the fault.
struct Fix {
    std::string description;     ///< "Use blockDim in place of gridDim"
    std::vector<TextEdit> edits; ///< of the source
    std::vector<Setting> flags;  ///< of the launch: "grid", "block", "shared"
    std::string diff;
    std::string verified; ///< what its trials showed, as a sentence
    std::string caveat;   ///< a second fault that shows at other sizes; empty if none does
};

struct Finding {
    FindingKind kind = FindingKind::Gap;
    Severity severity = Severity::Error;
    std::optional<u32> array; ///< into Plan::arrays
    int line = 0;
    /// Whole sentences, with the region in the array's own coordinates.
    std::string message;
    u64 count = 0;           ///< of the cells or accesses concerned
    std::optional<s64> cell; ///< one to go to
    std::vector<Witness> witnesses;
    int earlier_line = 0;      ///< of a MissingSync: that of the work which is not waited for
    std::string headline;      ///< its part of the verdict, if its kind and its array do not give that
    std::optional<u32> launch; ///< into Plan::launches, if it is judged apart from the others

    // Set by diagnose/. Symptoms of one cause each name it.
    std::string cause;       ///< "griddim_for_blockdim"; empty if none was found
    std::string explanation; ///< with the numbers that show it
    std::optional<Fix> fix;

    /// A Partial that is a Gap but for how the cells are used. A fix must not leave one, as it could hide behind that.
    bool is_an_excused_gap = false;
    bool is_denied = false; ///< it is an error only because the user asked
    /// It rests on a size, a launch or contents that threadmap guessed.
    bool rests_on_a_guess = false;

    bool is_error() const { return severity == Severity::Error; }
};

/// "block (1,0)", "thread 3 of block 1 in launch 2", "out[3][4].x"
std::string block_text(const Plan& plan, u32 launch, u64 block);
std::string thread_text(const Plan& plan, ThreadId thread);
std::string cell_text(const Array& array, s64 cell);

} // namespace threadmap
