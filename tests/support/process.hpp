// Runs another program to its end.
#pragma once

#include "base/text.hpp"

#include <string>
#include <vector>

namespace threadmap::test {

struct Finished {
    int status = 0;
    std::string out;
    std::string err;
};

/// `environment` adds to the test's own. Throws if the program cannot be started.
Finished run_process(const std::vector<std::string>& command, const std::vector<Setting>& environment = {},
                     const std::string& folder = {});

} // namespace threadmap::test
