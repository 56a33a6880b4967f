// The values that a guess might have had instead, short of those at which a slip cannot show.
#pragma once

#include "judge/pipeline/runner.hpp"
#include "run/launch/slots.hpp"

#include <functional>

namespace threadmap {

class OtherGuesses {
public:
    using Change = std::function<void(LaunchSpec&)>;

    /// `first` has been run and analysed.
    explicit OtherGuesses(const Outcome& first);

    /// Likeliest first.
    const std::vector<Change>& changes() const { return changes_; }
    /// Whether any of the kernel's integers is tied to no axis of the launch, and so may mean anything.
    bool has_free_integers() const { return !free_integers_.empty(); }
    /// Whether its sizes are so small, or so alike, that a wrong index would pass.
    bool hides_slips(const Plan& plan) const;

private:
    void add_fills();
    void add_integers();
    void add_launches();

    const Outcome& first_;
    const Launch& launch_;
    std::vector<Slot> extents_; ///< the guessed integers that size the launch
    std::vector<Slot> free_integers_;
    std::vector<Change> changes_;
};

} // namespace threadmap
