// What a program printed and how it ended, and what each thread printed. A click on a thread's line selects it.
#pragma once

#include "state/focus.hpp"

namespace threadmap::window {

class OutputPanel {
public:
    void draw(const Outcome& outcome, Focus& focus);

private:
    struct Line {
        std::string text;
        bool is_error = false;
    };
    void draw_program(const std::shared_ptr<const ProgramRun>& program);
    /// Wraps the output into rows of one height, so that only those in sight need be drawn.
    void lay_out(std::size_t columns);

    bool is_by_thread_ = false;
    std::shared_ptr<const ProgramRun> program_;
    std::size_t columns_ = 0;
    std::vector<Line> rows_;
};

} // namespace threadmap::window
