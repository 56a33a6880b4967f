// Data that no kernel reads, in a run with no error. That is a fault only if something shows that it was meant to be
// read.
#pragma once

#include "judge/diagnose/search.hpp"

namespace threadmap {

/// A program may leave a part of an input unread on purpose. It is an error if one small slip is what keeps it so.
/// `judged` is left with those errors.
std::optional<Proof> slip_in_reads(Outcome& judged, Search& search, Progress& progress);
/// Likewise for a launch that is given the input again, where the results of the last were meant.
std::optional<Proof> slip_in_passing_results(Outcome& judged, Search& search);
/// With no slip to show, it is still an error to leave the last quarter or more of an input whose length is given.
void blame_unread_ends(Outcome& outcome);

} // namespace threadmap
