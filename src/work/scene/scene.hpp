// A scene is all that the user can change: what runs, how it is shown, and a lesson's text.
#pragma once

#include "draw/view/view.hpp"
#include "judge/pipeline/job.hpp"
#include "work/formula/formula.hpp"
#include "work/scene/course.hpp"

#include <optional>
#include <string>
#include <vector>

namespace threadmap {

constexpr int scene_version = 1;
/// That a program can be given.
extern const u32 most_devices;

struct LessonText {
    std::string title;
    std::string chapter;
    std::string text;
    std::string try_this;
    /// A puzzle starts with an error, and is solved when a run has none; this is shown then.
    std::string solved;
    bool operator==(const LessonText&) const = default;
};

struct Scene {
    /// If set, it generates the job's source and launch.
    std::optional<Formula> formula;
    Job job;
    /// The source is the file job.source.path, and is saved as a reference to it; otherwise it is inline.
    bool source_is_file = false;
    View view;
    LessonText lesson;
    /// For grading: further sets of --arg values at which a kernel must pass.
    std::vector<std::vector<Setting>> sizes;
    Course course;
    bool operator==(const Scene&) const = default;
};

/// Whether it has anything for a lesson's panel to show.
inline bool has_a_lesson(const Scene& scene) {
    return !scene.lesson.text.empty() || !scene.course.task.ask.empty() || !scene.course.steps.empty();
}

/// The job to run: `scene.job`, with the formula's source and launch if there is one.
Job job_of(const Scene& scene);

/// `path` names the text in messages, and is where relative paths start. Throws a Refusal with the line.
Scene parse_scene(const std::string& toml, const std::string& path);
std::string to_toml(const Scene& scene, const std::string& path);

/// A .toml scene, a lesson's name, or any other file as source. Of a notebook or a Python file, the CUDA in it that
/// `flags` choose, unless they bring its PTX.
Scene open_input(const std::string& input, const Job& flags = {});
/// Whether open_input would take it for a scene or a lesson.
bool names_a_scene(const std::string& input);

struct Lesson {
    std::string name;
    Scene scene;
};
/// The built-in lessons, in teaching order.
const std::vector<Lesson>& lessons();
/// 07-flattening.toml is the lesson "flattening"; the number only gives the order.
std::string lesson_name_of(const std::string& path);

/// By its key in view_settings(). Throws a Refusal that lists the values allowed.
void set_view_setting(View& view, std::string_view key, std::string_view value);

} // namespace threadmap
