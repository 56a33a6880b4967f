// What there is to draw, apart from how (view/view.hpp).
#pragma once

#include "pipeline/runner.hpp"

#include <string>

namespace threadmap::render {

struct Picture {
    Outcome outcome;
    std::string launch_line;
};

} // namespace threadmap::render
