// Which arrays are made of which, to tell whether anybody looks at what a program works out.
#pragma once

#include "run/record/effects.hpp"

#include <set>

namespace threadmap {

class DataFlow {
public:
    void note_launch(const Effects& effects);
    void note_copy(u32 from, u32 to) { steps_.insert({{from}, {to}}); }
    /// The host or a library reads it, or may.
    void note_seen(u32 array) { seen_.insert(array); }

    /// Those that are seen, and all that they may be made of, whatever the order of the steps.
    std::set<u32> arrays_that_count() const;

private:
    struct Step {
        std::vector<u32> read, written;

        auto operator<=>(const Step&) const = default;
    };

    std::set<Step> steps_;
    std::set<u32> seen_;
};

} // namespace threadmap
