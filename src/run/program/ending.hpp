// Whether a program's end is its own doing, or comes from a limit or from what it was not given.
#pragma once

#include "code/syntax/syntax.hpp"
#include "run/program/ended_program.hpp"

namespace threadmap {

class Ending {
public:
    Ending(const EndedProgram& program, const Plan& plan, const Lines& lines)
        : program_(program), plan_(plan), lines_(lines) {}

    bool has_hit_a_limit() const;
    /// Whether a limit or a missing file is to blame for it.
    bool excuses(const HostFault& fault) const;
    /// What kept the program from its end; unset if nothing did, or if a finding says what.
    std::optional<Diagnostic> why_stopped() const;
    /// Throws a Refusal if no kernel ran and no fault says why. One that simply launches nothing gains that fault.
    void require_something_to_show(ProgramRun& run) const;

private:
    std::shared_ptr<const Syntax> syntax() const;
    int line_of_the_end() const;
    /// As when it works out a large product on the CPU, to compare.
    bool is_only_slow() const;
    bool lacked_memory() const;
    /// Whether it fails after it could not open one, and launches nothing between.
    bool lacked_a_file() const;
    bool may_lack_standard_input() const;
    /// A course's common header has kernels that most of its programs leave alone.
    bool is_in_a_source(const Kernel& kernel) const;
    [[noreturn]] void refuse(Diagnostic why) const;
    void refuse_a_crash_for_want_of_input(const ProgramRun& run) const;
    /// It is shown one old GPU, unless flags say otherwise.
    void refuse_for_want_of_other_gpus(const ProgramRun& run) const;
    /// How a size comes from the input cannot always be read from the text.
    void refuse_empty_launches_for_want_of_input() const;
    /// cudaMalloc gives a null pointer for no bytes.
    void refuse_empty_arrays_for_want_of_a_file(const ProgramRun& run) const;

    const EndedProgram& program_;
    const Plan& plan_;
    const Lines& lines_;
};

} // namespace threadmap
