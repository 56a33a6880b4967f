// Which parts of the window are showing.
#pragma once

#include "base/numbers.hpp"

#include <string>

namespace threadmap::window {

enum class Tab : u8 { Lesson, Findings, Cost, Sizes, Output };

struct Arrangement {
    Tab tab = Tab::Findings;
    bool shows_code = true;
    bool shows_launch = true; ///< above the code
    /// The right column unfolds by itself once it has something to say, unless the user has folded it.
    bool shows_side = false;
    bool is_side_chosen = false;
    bool is_presenting = false;
    bool shows_gallery = false;
    bool shows_export = false;
    bool shows_help = false;
    /// Why a save waits for the user to choose; empty if none does.
    std::string clash;

    void show(Tab wanted) {
        tab = wanted;
        shows_side = true;
    }
    void toggle_side() {
        shows_side = !shows_side;
        is_side_chosen = true;
    }
};

} // namespace threadmap::window
