// The whole of the window's state, as its parts. Only the columns and the menus see it; a panel is handed the parts
// that it needs. Whoever changes the scene need do no more, as the run follows.
#pragma once

#include "state/arrangement.hpp"
#include "state/background.hpp"
#include "state/editing.hpp"
#include "state/file_chooser.hpp"
#include "state/focus.hpp"
#include "state/lecture.hpp"
#include "state/pinned.hpp"
#include "state/player.hpp"
#include "window/platform.hpp"
#include "window/window.hpp"
#include "work/workspace/stored_state.hpp"

namespace threadmap::window {

class Desk {
public:
    Desk(const Start& start, Platform desktop, workspace::StoredState state);
    /// The parts refer to each other.
    Desk(const Desk&) = delete;
    Desk& operator=(const Desk&) = delete;

    Platform platform;
    Runner runner;
    /// Shared with file dialogs, which may outlive the desk.
    std::shared_ptr<workspace::Mailbox> mailbox;
    BackendChoice backend;
    workspace::Document document;
    workspace::History history{document};
    workspace::Preferences preferences;
    workspace::LiveRun run{runner, *mailbox};

    Pinned pinned{runner, *mailbox};
    Focus focus{view(), run};
    Player player{view(), run};
    Editing editing;
    Notices notices;
    FileChooser chooser{platform.choose_file, mailbox, notices};
    Arrangement arrangement;
    std::vector<EmbeddedCode> pieces; ///< of a file that is being opened
    std::optional<Lecture> lecture;   ///< while a scene with steps is presented

    Scene& scene() { return document.scene; }
    View& view() { return document.scene.view; }
    Background background() { return {runner, *mailbox, backend}; }

    /// Takes in results and files saved elsewhere. Returns whether anything changed.
    bool poll();
    /// After each frame. `is_settled` if no gesture is under way, so that a drag is one step of undo.
    void follow_changes(bool is_settled);
    void store();
    std::vector<workspace::KeptWork> kept_work() const { return state_.kept_work(); }

    void open(const std::string& input);
    void open_code(const std::string& code);
    void open_lesson(const Lesson& lesson);
    void open_lesson_beside(int step);
    /// In a document of its own, so that a teacher's file is not changed by it.
    void start_task();
    /// Returns false if there is no lecture.
    bool move_in_lecture(int steps);
    void end_lecture();
    void replace(workspace::Document next);
    void save(OnClash on_clash = OnClash::GiveUp);
    void save_as(bool only_code);
    void step_history(bool back);

private:
    const workspace::Document& own_document() const { return lecture ? lecture->waiting : document; }
    void begin_lecture();
    void show_instead(workspace::Document next);
    void keep_unsaved_work();
    void open_scene(Scene opened, const std::string& input);
    void take_in_code(const std::string& saved_elsewhere);
    void keep_losing_version(OnClash on_clash);

    workspace::StoredState state_;
    workspace::SourceWatch watch_;
    workspace::Document stored_document_;
    workspace::Preferences stored_preferences_;
    workspace::Clock::time_point stored_at_;
};

} // namespace threadmap::window
