// A class's marks in the forms that other programs take.
#pragma once

#include "work/grade/marks.hpp"
#include "work/homework/submissions.hpp"

namespace threadmap::homework {

struct Result {
    Submission submission;
    Marks marks;
};

/// "7.5 / 10"
std::string score_text(const Marks& marks);

/// A row for each student and a column for each mark. No cell can be taken for a formula.
std::string as_csv(const std::vector<Result>& results);
/// A suite for each student.
std::string as_junit(const std::vector<Result>& results);
std::string as_json(const std::vector<Result>& results);
/// Gradescope's results.json.
std::string for_gradescope(const Marks& marks);

/// Between the process that marks and the one that waits for it.
std::string packed(const Marks& marks);
Marks unpacked(const std::string& text);

} // namespace threadmap::homework
