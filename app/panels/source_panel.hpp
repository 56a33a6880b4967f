// The kernel's source, or another of a program's, with its errors and findings at their lines.
#pragma once

#include "state/editing.hpp"
#include "state/focus.hpp"
#include "state/notices.hpp"

namespace threadmap::window {

class SourcePanel {
public:
    SourcePanel(const workspace::LiveRun& run, Editing& editing, Focus& focus, Notices& notices)
        : run_(run), editing_(editing), focus_(focus), notices_(notices) {}

    /// The header folds and unfolds what stands above it.
    void draw(bool is_presenting, bool& shows_launch);

private:
    /// Empty but for a program with several.
    std::span<const Source> other_sources() const;
    void draw_source_menu();
    void draw_variables(const render::Diagram& diagram);
    void draw_header(const std::string& text, bool& shows_launch);
    /// One that has just come into focus, or 0.
    int line_to_show(std::span<const LineStep> steps);

    const workspace::LiveRun& run_;
    Editing& editing_;
    Focus& focus_;
    Notices& notices_;
    /// 0 for the scene's own source, and from 1 for a program's others, which are only shown.
    std::size_t shown_ = 0;
    int stepped_line_ = 0;
    std::string kernel_;
    float variables_height_ = 0;
};

} // namespace threadmap::window
