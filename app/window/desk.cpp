#include "window/desk.hpp"

#include "base/files.hpp"

#include <imgui_internal.h>

namespace threadmap::window {

using namespace std::chrono_literals;
using workspace::Clock;
using workspace::Document;

Desk::Desk(const Start& start, Platform desktop, workspace::StoredState state)
    : platform(std::move(desktop)), runner(platform.gl), mailbox(std::make_shared<workspace::Mailbox>(platform.wake)),
      document(Document::of(lessons().front().scene, lessons().front().name)), history(document),
      backend(start.backend), run(runner, *mailbox), compared_run(runner, *mailbox), state_(std::move(state)) {
    attempt([&] {
        workspace::StoredState::Loaded loaded = state_.load();
        preferences = loaded.preferences;
        if (loaded.document) document = *loaded.document;
    });
    if (start.scene) {
        replace(Document::of(*start.scene, start.input));
        if (document.lesson.empty()) preferences.add_recent(start.input);
    }
    history = workspace::History(document);
    tab = scene().lesson.text.empty() ? Tab::Findings : Tab::Lesson;
    run.follow(scene(), backend);
}

bool Desk::poll() {
    bool changed = mailbox->deliver();
    changed |= !attempt([&] {
        const std::optional<std::string> text = watch_.changed_text(document);
        if (!text) return;
        history.commit(document);
        tell(document.has_unsaved_code() ? "Reloaded the file, which was saved elsewhere. Undo brings your edits back."
                                         : "Reloaded the file.");
        ImGui::ClearActiveID();
        document.saved_code = scene().job.source.text = *text;
        changed = true;
    });
    if (notice && Clock::now() - notice->since > (notice->is_problem ? 15s : 5s)) notice.reset(), changed = true;
    if (unstored_since_ && Clock::now() - *unstored_since_ > 2s) store();
    return changed;
}

void Desk::follow_changes(bool is_settled) {
    if (is_settled && !is_playing && history.commit(document) && !unstored_since_) unstored_since_ = Clock::now();
    run.follow(scene(), backend);
    if (!compared) return;
    compared->scene.view = view();
    compared_run.follow(compared->scene, backend);
}

void Desk::store() {
    unstored_since_.reset();
    attempt([&] { state_.store(preferences, document); });
}

void Desk::tell(std::string text) {
    notice = {std::move(text), false, Clock::now()};
}

bool Desk::attempt(const std::function<void()>& action) {
    try {
        action();
        return true;
    } catch (const Refusal& refusal) {
        const Diagnostic& first = refusal.diagnostics().front();
        const std::string place = first.line > 0 ? first.file + ":" + std::to_string(first.line) + ": " : "";
        notice = {place + first.message + (first.hint.empty() ? "" : ". " + first.hint), true, Clock::now()};
    } catch (const std::bad_alloc&) {
        notice = {"There is not enough memory for that.", true, Clock::now()};
    }
    return false;
}

void Desk::choose_file(const FileRequest& request, const std::function<void(const std::string&)>& use) {
    platform.choose_file(request,
                         [this, request, use, box = std::weak_ptr(mailbox)](const std::optional<std::string>& path) {
                             if (const auto open_box = box.lock())
                                 open_box->post([this, request, use, path] {
                                     if (!path)
                                         typed_file = {request, use};
                                     else if (!path->empty())
                                         attempt([&] { use(*path); });
                                 });
                         });
}

void Desk::open(const std::string& input) {
    attempt([&] {
        const bool is_lesson = names_a_scene(input) && !has_ending(input, ".toml");
        replace(Document::of(open_input(is_lesson ? input : std::filesystem::absolute(input).string()), input));
        if (!is_lesson) preferences.add_recent(input);
    });
}

void Desk::open_code(const std::string& code) {
    replace({.scene = {.job = {.source = {"pasted.cu", with_plain_line_endings(code)}}}});
}

void Desk::keep_unsaved_code(const Document& leaving) {
    if (!leaving.has_unsaved_code() || trim(leaving.scene.job.source.text).empty()) return;
    attempt([&] {
        preferences.add_recent(state_.keep(leaving));
        tell("The code that was not saved is kept under File > Open recent.");
    });
}

void Desk::replace(Document next) {
    keep_unsaved_code(document);
    history.commit(document);
    ImGui::ClearActiveID();
    if (next.scene.view.theme == Theme::Dark) next.scene.view.theme = view().theme;
    document = std::move(next);
    run.clear();
    picked.reset();
    is_playing = false;
    tab = scene().lesson.text.empty() ? Tab::Findings : Tab::Lesson;
}

void Desk::open_lesson_beside(int step) {
    const auto index = std::ranges::find(lessons(), document.lesson, &Lesson::name) - lessons().begin();
    const auto next = index == std::ssize(lessons()) ? 0 : index + step;
    if (next >= 0 && next < std::ssize(lessons())) replace(Document::of(lessons()[next].scene, lessons()[next].name));
}

void Desk::save() {
    if (!document.has_a_file()) return save_as(false);
    if (attempt([&] { document.save(); }))
        tell(document.scene_path.empty() ? "Saved the code. To keep the launch and the view too, save a scene."
                                         : "Saved " + document.title());
}

void Desk::save_as(bool only_code) {
    const FileRequest request = only_code ? FileRequest{true, "CUDA source", "cu", "kernel.cu"}
                                          : FileRequest{true, "Scenes", "toml", "scene.toml"};
    choose_file(request, [this, only_code](const std::string& chosen) {
        const std::string path = only_code || has_ending(chosen, ".toml") ? chosen : chosen + ".toml";
        if (path != chosen && std::filesystem::exists(path))
            throw Refusal(path + " is already there", "Choose it by its whole name to replace it.");
        document.save_as(path);
        preferences.add_recent(path);
        tell("Saved " + path);
    });
}

void Desk::step_history(bool back) {
    ImGui::ClearActiveID();
    is_playing = false;
    back ? history.undo(document) : history.redo(document);
    unstored_since_ = Clock::now();
}

void Desk::compare_with(Document other) {
    compared = std::move(other);
    compared_run.clear();
}

void Desk::set_job(Job job) {
    history.commit(document);
    ImGui::ClearActiveID();
    document.turn_formula_into_code();
    scene().job = std::move(job);
}

void Desk::go_to(u32 array, s64 cell) {
    const Outcome& shown = *outcome();
    view().array = shown.plan->arrays[array].name;
    view().reads = shown.record->arrays[array].writes->at(cell).count == 0 &&
                   shown.record->arrays[array].reads->at(cell).count > 0;
    if (view().layout == Layout::Launch) view().layout = Layout::Array;
    view().selection.reset();
    picked = {view().array, cell};
    flies_to_picked = true;
}

void Desk::go_to_fault() {
    if (outcome() == nullptr) return;
    for (const Finding& finding : outcome()->analysis.findings)
        if (finding.is_error() && finding.array && finding.cell) return go_to(*finding.array, *finding.cell);
    tell("No cell is at fault.");
}

void Desk::select_thread(ThreadId thread) {
    const ThreadPlace place = outcome()->plan->place_of(thread);
    view().selection = {.launch = place.launch, .block = place.block, .thread = place.thread};
    view().shared_block = place.block;
    view().line = 0;
}

} // namespace threadmap::window
