// The built program, as a user runs it.
#pragma once

#include "support/paths.hpp"
#include "support/process.hpp"

#include <nlohmann/json.hpp>

namespace threadmap::test {

/// `arguments` go through a shell, so they are quoted as a user would quote them.
inline Finished threadmap(const std::string& arguments, const std::string& folder = {},
                          const std::vector<Setting>& environment = {}) {
    return run_process({"sh", "-c", "exec \"$0\" " + arguments, built_program("threadmap")}, environment, folder);
}

inline bool has_x_tools() {
    return run_process({"sh", "-c", "command -v Xvfb && command -v xdotool && command -v xwd"}).status == 0;
}

inline nlohmann::json json_of(const Finished& done) {
    return nlohmann::json::parse(done.out);
}

} // namespace threadmap::test
