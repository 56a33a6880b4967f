// What an attempt at an assignment has earned.
#pragma once

#include "base/text.hpp"

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace threadmap {

/// For one size, or for one requirement.
struct Mark {
    std::string name;
    double most = 0;
    bool is_met = false;
    std::string detail; ///< empty while it has not been reached

    double points() const { return is_met ? most : 0; }
};

struct Marks {
    std::vector<Mark> each;
    /// Why the attempt could not be run, or not to its end; empty if it was.
    std::string problem;
    std::string compiler_output;

    double points() const { return sum_of(&Mark::points); }
    double most() const { return sum_of(&Mark::most); }
    bool are_all_met() const { return std::ranges::all_of(each, &Mark::is_met); }
    /// The first thing that is wrong.
    std::string summary() const {
        if (!problem.empty()) return problem;
        const auto unmet = std::ranges::find(each, false, &Mark::is_met);
        return unmet == each.end() ? "All is right." : "Not met: " + uncapitalised(unmet->name) + ". " + unmet->detail;
    }

private:
    template <typename Part> double sum_of(Part part) const {
        double sum = 0;
        for (const Mark& mark : each) sum += std::invoke(part, mark);
        return sum;
    }
};

} // namespace threadmap
