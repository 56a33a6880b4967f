// What one launch did, when it is run only for its values and nothing is recorded.
#pragma once

#include "run/record/record.hpp"

#include <string>
#include <vector>

namespace threadmap {

struct Effects {
    struct Use {
        u32 array = 0;
        bool reads = false; ///< an atomic does both
        bool writes = false;
        Totals strays; ///< only the stray counts are set
    };

    std::vector<Use> uses; ///< of the arrays that it touched, ascending
    std::vector<Fault> faults;
    std::string printed; ///< in the order of the calls
    bool ended_early = false;
};

} // namespace threadmap
