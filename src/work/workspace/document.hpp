// The scene being worked on, and the files behind it. Saving reads each file again and changes in it only what was
// changed here, so that its bytes, and what another editor did meanwhile, stay.
#pragma once

#include "work/scene/scene_text.hpp"

#include <filesystem>

namespace threadmap::workspace {

/// Another editor has changed what was changed here too. Nothing was written.
class Clash : public Refusal {
public:
    explicit Clash(const std::string& path);
};

struct Document {
    Scene scene;
    std::string scene_path; ///< empty unless it was opened from, or saved as, a scene file
    std::string lesson;     ///< the built-in lesson that it started as
    /// The code, and the text of the scene's file, as they were opened or last saved.
    std::string saved_code;
    std::string saved_scene;
    bool operator==(const Document&) const = default;

    /// `input` is what the scene was opened from: a file, a lesson's name, or nothing.
    static Document of(Scene scene, const std::string& input);

    std::string title() const;
    /// What its task is remembered by.
    std::string task_name() const {
        return lesson.empty() ? scene.lesson.title + ": " + scene.course.task.ask : lesson;
    }
    bool has_unsaved_code() const { return !scene.formula && scene.job.source.text != saved_code; }
    /// Whether something that took effort is in no file: code, formulas of one's own, or changes to a scene file
    /// other than its view.
    bool has_unsaved_work() const;
    /// Whether save() has somewhere to write.
    bool has_a_file() const { return !scene_path.empty() || scene.source_is_file; }
    bool is_kept_in(const std::string& path) const;

    /// Writes the code to its file and the scene to its own, as far as each has one. Returns whether it took in
    /// changes made elsewhere.
    bool save(OnClash on_clash = OnClash::GiveUp);
    /// A scene or, by its ending, only the code. A file that is already there is replaced.
    void save_as(const std::string& path);
    void turn_formula_into_code();
};

/// Notices when another program saves a document's source file.
class SourceWatch {
public:
    /// The file's text, once for each time that it comes to differ from the saved code.
    std::optional<std::string> changed_text(const Document& document);

private:
    /// The path, when it was written, and its size.
    std::tuple<std::string, std::filesystem::file_time_type, std::uintmax_t> seen_;
};

} // namespace threadmap::workspace
