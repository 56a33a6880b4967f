// The right of the window: tabs about the run, with the inspector under them.
#pragma once

#include "panels/findings_panel.hpp"
#include "panels/inspector.hpp"
#include "panels/lesson_panel.hpp"
#include "panels/output_panel.hpp"
#include "panels/sweep_panel.hpp"
#include "window/desk.hpp"

namespace threadmap::window {

class SideColumn {
public:
    explicit SideColumn(Desk& desk);

    void draw();
    /// It stands under the source while this column is folded.
    Inspector& inspector() { return inspector_; }
    bool is_busy() const { return sweep_.is_busy(); }
    bool is_checking_a_task() const { return lesson_.is_busy(); }
    void follow_task() { lesson_.follow_task(); }

private:
    Desk& desk_;
    LessonPanel lesson_;
    FindingsPanel findings_;
    SweepPanel sweep_;
    OutputPanel output_;
    Inspector inspector_;
    float tab_height_ = 0; ///< of its contents, in the last frame
};

} // namespace threadmap::window
