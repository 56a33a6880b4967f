// A lesson's text, and its task: the hints, and whether it is done.
#pragma once

#include "state/background.hpp"
#include "state/focus.hpp"
#include "work/grade/marks.hpp"
#include "work/workspace/state_file.hpp"

namespace threadmap::window {

enum class LessonButton : u8 { None, Back, Next, Gallery, StartTask, Present };

class LessonPanel {
public:
    LessonPanel(workspace::Document& document, std::set<std::string>& tasks_done, const workspace::LiveRun& run,
                Focus& focus, const Background& background)
        : document_(document), tasks_done_(tasks_done), run_(run), focus_(focus), background_(background),
          cells_(background.mailbox), marks_(background.mailbox) {}

    /// Returns the button that was pressed.
    LessonButton draw();
    /// Once a frame, shown or not.
    void follow_task();
    bool is_busy() const { return is_checking_; }

private:
    /// Of the task that is open.
    struct Attempt {
        std::string task;
        std::size_t hints_shown = 0;
        bool is_predicting = false;
        bool is_done = false;
        std::string reply; ///< why it is not done yet
    };
    void follow_prediction();
    void follow_code();
    void ask_the_question();
    LessonButton draw_task();
    LessonButton draw_way_on() const;

    workspace::Document& document_;
    std::set<std::string>& tasks_done_;
    const workspace::LiveRun& run_;
    Focus& focus_;
    Background background_;
    Attempt attempt_;
    bool is_checking_ = false;
    workspace::Query<u64, std::set<s64>> cells_;
    workspace::Query<u64, Marks> marks_;
};

} // namespace threadmap::window
