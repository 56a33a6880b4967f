// The right of the window: tabs about the run, with the inspector under them.
#pragma once

#include "window/cost_panel.hpp"
#include "window/inspector.hpp"
#include "window/sweep_panel.hpp"

namespace threadmap::window {

class SidePanel {
public:
    explicit SidePanel(Desk& desk) : cost_(desk), sweep_(desk), inspector_(desk) {}

    void draw(Desk& desk);
    bool is_busy() const { return sweep_.is_busy(); }

private:
    CostPanel cost_;
    SweepPanel sweep_;
    Inspector inspector_;
};

} // namespace threadmap::window
