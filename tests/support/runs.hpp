// From kernel text to an outcome, in this process.
#pragma once

#include "judge/pipeline/runner.hpp"

#include <set>

namespace threadmap::test {

/// One for the whole test program, so that the compiler and the GPU stay warm.
Runner& runner();

Outcome run(const Job& job, BackendChoice backend = BackendChoice::Cpu, Depth depth = Depth::Full);

const ArrayRecord& record_of(const Outcome& outcome, std::string_view array);
std::vector<u8> contents_of(const Outcome& outcome, std::string_view array);
std::set<std::string> errors_of(const Outcome& outcome);

/// Empty if there is one.
std::string why_no_gpu();
/// The first way in which two records of one plan differ, cell by cell; empty if they do not.
std::string difference_between(const Outcome& first, const Outcome& second);
/// A line for each count.
std::string text_of(const std::optional<CostCounts>& counts);

} // namespace threadmap::test

#define SKIP_WITHOUT_GPU()                                                                                             \
    if (const std::string why = ::threadmap::test::why_no_gpu(); !why.empty()) GTEST_SKIP() << "no GPU: " << why
