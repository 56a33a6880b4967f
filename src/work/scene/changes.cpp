#include "work/scene/changes.hpp"

#include "work/scene/course_text.hpp"
#include "work/scene/scene_text.hpp"
#include "work/scene/toml_editor.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

/// Paths stay as they are through a scene in the working folder.
const std::string nowhere = "scene.toml";

Scene only_what_changes(Scene scene) {
    scene.job.source = {};
    scene.source_is_file = false;
    scene.lesson = {};
    scene.course = {};
    return scene;
}

Scene with_keys(const Scene& scene, const std::vector<Change::Key>& keys) {
    static const std::vector<Setting> implied_choices{
        {"grid", "grid_rule"}, {"custom_index", "index"}, {"custom_offset", "flatten"}, {"size", "rank"}};
    TomlEditor editor({nowhere, to_toml(only_what_changes(scene), nowhere)});
    for (const Change::Key& key : keys)
        if (const std::string* const choice = find_setting(implied_choices, key.name);
            key.table == "formula" && choice != nullptr)
            editor.erase("formula", *choice);
    for (const Change::Key& key : keys) editor.set(key.table, key.name, key.value);
    Scene next = read_scene_text(editor.text(), nowhere).scene;
    next.job.source = scene.job.source;
    next.source_is_file = scene.source_is_file;
    next.lesson = scene.lesson;
    next.course = scene.course;
    return next;
}

} // namespace

bool Change::has_keys_in(std::string_view table) const {
    return std::ranges::any_of(keys, [&](const Key& key) { return key.table.starts_with(table); });
}

Scene changed(Scene scene, const Change& change) {
    const bool changes_code = change.code || !change.edits.empty();
    if (scene.formula && (changes_code || change.has_keys_in("launch"))) {
        scene.job = job_of(scene);
        scene.formula.reset();
    }
    if (!scene.formula && change.has_keys_in("formula"))
        throw Refusal("a formula cannot be changed where the scene has code");
    if (!change.keys.empty()) scene = with_keys(scene, change.keys);
    std::string& code = scene.job.source.text;
    code = change.code.value_or(code);
    for (const auto& [from, to] : change.edits) {
        if (!code.contains(from)) throw Refusal(fmt::format("the code has no '{}' to edit", trim(from)));
        code = replace_all(code, from, to);
    }
    scene.source_is_file &= !changes_code;
    return scene;
}

std::vector<Scene> scenes_of_steps(const Scene& scene) {
    std::vector<Scene> scenes;
    for (const Stage& step : scene.course.steps) {
        Scene before = scenes.empty() ? scene : scenes.back();
        before.view = scene.view;
        before.course = {};
        try {
            scenes.push_back(changed(before, step.change));
        } catch (const Refusal& refusal) {
            throw Refusal(fmt::format("step {}: {}", scenes.size() + 1, refusal.diagnostics().front().message));
        }
        if (!step.title.empty()) scenes.back().lesson.title = step.title;
    }
    return scenes;
}

Scene with_task_started(const Scene& scene) {
    Scene started = changed(scene, scene.course.task.start);
    Task& task = started.course.task;
    if (task.solution == Change{} && started.job.source != scene.job.source && !scene.formula)
        task.solution.code = scene.job.source.text;
    task.start = {};
    return started;
}

Scene with_task_solved(const Scene& scene) {
    const Scene started = with_task_started(scene);
    return changed(started, started.course.task.solution);
}

std::string step_between(const Scene& from, const Scene& to) {
    const std::vector<SceneKey> before = keys_of(only_what_changes(from), nowhere);
    Change change;
    for (const SceneKey& key : keys_of(only_what_changes(to), nowhere))
        if (!std::ranges::contains(before, key)) change.keys.push_back({key.table, key.name, key.value});
    if (!to.formula && to.job.source.text != from.job.source.text) change.code = to.job.source.text;
    return as_a_step(change);
}

} // namespace threadmap
