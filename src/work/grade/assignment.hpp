// A scene as homework. Its own code is the reference: an attempt must leave the same values at each of its sizes, and
// meet its requirements at the first.
#pragma once

#include "judge/pipeline/runner.hpp"
#include "work/grade/by_position.hpp"
#include "work/grade/marks.hpp"

#include <functional>

namespace threadmap {

struct Marking {
    Marks marks;
    /// The first run that was not right, or else the one that missed a requirement.
    std::optional<Outcome> failure;
};

class Assignment {
public:
    /// The reference's results are kept in `folder`, and taken from there if they are in it already. With no folder,
    /// or with expected contents in the scene, no reference is run. Throws a Refusal if the reference fails.
    Assignment(const Scene& scene, const std::string& folder, Runner& runner, const RunOptions& options,
               Progress& progress);

    /// With nothing met.
    const Marks& blank_marks() const { return blank_; }

    using OnMark = std::function<void(const Marks&)>;
    /// Its kernel, and its parameters, may have any names.
    Marking mark(const Source& source, const OnMark& on_mark = {}) const;
    /// For an attempt with the reference's names and a launch of its own.
    Marking mark(const Scene& attempt) const;

private:
    std::vector<Setting> answers_at(std::size_t size, const std::string& folder) const;
    /// What the names of the reference become in `attempt`, whose kernel it chooses.
    std::vector<Renaming> fit_to_its_code(Scene& attempt) const;
    Marking mark(const Scene& attempt, const std::vector<Renaming>& renamings, const OnMark& on_mark) const;

    Scene scene_;
    Runner& runner_;
    RunOptions options_;
    Progress& progress_;
    std::vector<std::vector<Setting>> sizes_;    ///< the first is empty, for the scene's own
    std::vector<std::vector<Setting>> expected_; ///< at each
    Marks blank_;
};

} // namespace threadmap
