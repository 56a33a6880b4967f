// The right of the window: tabs about the run, with the inspector under them.
#pragma once

#include "panels/cost_panel.hpp"
#include "panels/findings_panel.hpp"
#include "panels/inspector.hpp"
#include "panels/output_panel.hpp"
#include "panels/sweep_panel.hpp"
#include "window/desk.hpp"

namespace threadmap::window {

class SideColumn {
public:
    explicit SideColumn(Desk& desk);

    void draw();
    bool is_busy() const { return sweep_.is_busy(); }

private:
    Desk& desk_;
    FindingsPanel findings_;
    CostPanel cost_;
    SweepPanel sweep_;
    OutputPanel output_;
    Inspector inspector_;
};

} // namespace threadmap::window
