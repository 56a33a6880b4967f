#include "window/desk.hpp"

#include "base/files.hpp"
#include "widgets/widgets.hpp"
#include "work/scene/changes.hpp"

namespace threadmap::window {

using namespace std::chrono_literals;
using workspace::Clock;
using workspace::Document;

/// Whether or not typing pauses.
constexpr auto time_between_stores = 1s;

Desk::Desk(const Start& start, Platform desktop, workspace::StoredState state)
    : platform(std::move(desktop)), runner(platform.gl), mailbox(std::make_shared<workspace::Mailbox>(platform.wake)),
      backend(start.run.backend), document(Document::of(lessons().front().scene, lessons().front().name)),
      editing(document, history, leave_text_field), state_(std::move(state)) {
    run.options = start.run;
    pieces = start.pieces;
    notices.attempt([&] {
        const workspace::StoredState::Loaded loaded = state_.load();
        preferences = loaded.preferences;
        if (loaded.document) document = *loaded.document;
        if (!loaded.problem.empty()) notices.warn(loaded.problem);
    });
    if (start.scene) notices.attempt([&] { open_scene(*start.scene, start.input); });
    history = workspace::History(document);
    arrangement.tab = has_a_lesson(scene()) ? Tab::Lesson : Tab::Findings;
    run.follow(scene(), backend);
}

bool Desk::poll() {
    bool changed = mailbox->deliver();
    changed |= !notices.attempt([&] {
        const std::optional<std::string> text = watch_.changed_text(document);
        if (text) take_in_code(*text);
        changed |= text.has_value();
    });
    changed |= notices.expire();
    const bool is_due = Clock::now() - stored_at_ > time_between_stores;
    if (is_due && (own_document() != stored_document_ || preferences != stored_preferences_)) store();
    return changed;
}

void Desk::take_in_code(const std::string& saved_elsewhere) {
    const std::optional<std::string> merged =
        merged_lines(document.saved_code, editing.code(), saved_elsewhere, OnClash::GiveUp);
    if (!merged)
        return notices.warn(
            "The file was changed elsewhere, in lines that you have changed too. Saving will ask whose changes stand.");
    notices.tell(document.has_unsaved_code() ? "Took in changes that were saved elsewhere, and kept yours."
                                             : "Reloaded the file.");
    history.commit(document);
    leave_text_field();
    editing.code() = *merged;
    document.saved_code = saved_elsewhere;
}

void Desk::follow_changes(bool is_settled) {
    if (!arrangement.is_presenting) end_lecture();
    if (arrangement.is_presenting && !lecture && !scene().course.steps.empty())
        arrangement.is_presenting = notices.attempt([&] { begin_lecture(); });
    if (is_settled && !player.is_playing()) history.commit(document);
    // Differences are marked on one array.
    if (pinned.document() && view().layout == Layout::Auto) view().layout = Layout::Array;
    run.follow(scene(), backend);
    pinned.follow(view(), backend, run.options);
}

void Desk::store() {
    notices.attempt([&] { state_.store(preferences, own_document()); });
    stored_document_ = own_document();
    stored_preferences_ = preferences;
    stored_at_ = Clock::now();
}

void Desk::open(const std::string& input) {
    notices.attempt([&] {
        const bool is_lesson = names_a_scene(input) && !has_ending(input, ".toml");
        const std::string whole = is_lesson ? input : std::filesystem::absolute(input).string();
        if (holds_embedded_code(whole)) pieces = embedded_code_in(whole);
        if (pieces.size() > 1) return;
        pieces.clear();
        open_scene(open_input(whole), whole);
    });
}

void Desk::open_scene(Scene opened, const std::string& input) {
    Document next = Document::of(std::move(opened), input);
    if (state_.is_kept_work(input)) { // saving it asks for a place of the user's own
        next.scene_path.clear();
        next.saved_scene.clear();
        next.scene.source_is_file = false;
    }
    replace(std::move(next));
    if (document.lesson.empty()) preferences.add_recent(input);
    if (const std::vector<Diagnostic> warnings = warnings_about(input); !warnings.empty())
        notices.warn(Refusal(warnings));
}

void Desk::open_code(const std::string& code) {
    replace(
        {.scene = {.job = {.source = {"pasted.cu", with_plain_line_endings(code)}}, .view = {.layout = Layout::Auto}}});
}

void Desk::begin_lecture() {
    history.commit(document);
    lecture = {document, history, scenes_of_steps(scene())};
    document = {};
    move_in_lecture(0);
}

bool Desk::move_in_lecture(int steps) {
    if (!lecture) return false;
    const s64 step = static_cast<s64>(lecture->step) + steps;
    if (step < 0 || step >= std::ssize(lecture->scenes)) return true;
    lecture->step = step;
    Scene next = lecture->scenes[step];
    next.source_is_file = false;
    show_instead(Document::of(std::move(next), ""));
    history = workspace::History(document);
    return true;
}

void Desk::end_lecture() {
    if (!lecture) return;
    show_instead(std::move(lecture->waiting));
    history = std::move(lecture->waiting_history);
    lecture.reset();
}

/// The last picture stands until the next is ready.
void Desk::show_instead(Document next) {
    if (document.has_unsaved_code()) keep_unsaved_work();
    leave_text_field();
    player.pause();
    focus.let_go();
    document = std::move(next);
}

void Desk::start_task() {
    notices.attempt([&] {
        Scene started = scene();
        started.job.source.text = document.saved_code;
        started = with_task_started(started);
        started.source_is_file = false;
        replace(Document::of(std::move(started), document.lesson));
    });
}

void Desk::keep_unsaved_work() {
    notices.attempt([&] {
        if (!document.has_unsaved_work()) return;
        preferences.add_recent(state_.keep(document));
        notices.tell("What was not saved is kept under File > Open unsaved work.");
    });
}

void Desk::replace(Document next) {
    end_lecture();
    keep_unsaved_work();
    history.commit(document);
    leave_text_field();
    if (next.scene.view.theme == Theme::Dark) next.scene.view.theme = view().theme;
    focus.let_go_of_cell();
    document = std::move(next);
    run.clear();
    focus.scroll_to_line(0);
    player.pause();
    if (!arrangement.is_side_chosen) arrangement.shows_side = false;
    arrangement.tab = has_a_lesson(scene()) ? Tab::Lesson : Tab::Findings;
}

void Desk::open_lesson(const Lesson& lesson) {
    replace(Document::of(lesson.scene, lesson.name));
}

void Desk::open_lesson_beside(int step) {
    const auto index = std::ranges::find(lessons(), document.lesson, &Lesson::name) - lessons().begin();
    const auto next = index == std::ssize(lessons()) ? 0 : index + step;
    if (next >= 0 && next < std::ssize(lessons())) open_lesson(lessons()[next]);
}

void Desk::save(OnClash on_clash) {
    if (!document.has_a_file()) return save_as(false);
    notices.attempt([&] {
        keep_losing_version(on_clash);
        const Document before = document;
        try {
            if (document.save(on_clash)) {
                history.commit(before);
                leave_text_field();
                return notices.tell("Saved " + document.title() + ", together with changes that were made elsewhere.");
            }
        } catch (const workspace::Clash& clash) {
            arrangement.clash = clash.diagnostics().front().message;
            return;
        }
        history.note_save(before, document);
        notices.tell(document.scene_path.empty() ? "Saved the code. To keep the launch and the view too, save a scene."
                                                 : "Saved " + document.title());
    });
}

void Desk::keep_losing_version(OnClash on_clash) {
    if (on_clash == OnClash::GiveUp) return;
    const std::string file = document.scene_path.empty() ? scene().job.source.path : document.scene_path;
    preferences.add_recent(
        state_.keep(on_clash == OnClash::KeepTheirs ? document : Document::of(open_input(file), file)));
}

void Desk::save_as(bool only_code) {
    const FileRequest request = only_code ? FileRequest{true, "CUDA source", "cu", "kernel.cu"}
                                          : FileRequest{true, "Scenes", "toml", "scene.toml"};
    chooser.choose(request, [this, only_code](const std::string& chosen) {
        const std::string path = only_code || has_ending(chosen, ".toml") ? chosen : chosen + ".toml";
        if (path != chosen && std::filesystem::exists(path))
            throw Refusal(path + " is already there", "Choose it by its whole name to replace it.");
        if (document.is_kept_in(path)) return save();
        document.save_as(path);
        preferences.add_recent(path);
        notices.tell("Saved " + path);
    });
}

void Desk::step_history(bool back) {
    leave_text_field();
    player.pause();
    back ? history.undo(document) : history.redo(document);
}

} // namespace threadmap::window
