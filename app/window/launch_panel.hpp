// The launch of the user's own code: a control for each parameter. A field left empty shows, dimmed, what
// main says or what threadmap guessed.
#pragma once

#include "window/desk.hpp"

namespace threadmap::window {

class LaunchPanel {
public:
    void draw(Desk& desk);

private:
    void draw_more(Desk& desk);

    std::string new_name_;
};

} // namespace threadmap::window
