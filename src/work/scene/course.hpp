// What a scene holds for teaching: a task, the steps of a lecture, the choices of a page, and the points of homework.
#pragma once

#include "base/text.hpp"

#include <optional>
#include <string>
#include <vector>

namespace threadmap {

/// What differs from the scene that it is laid over.
struct Change {
    struct Key {
        std::string table; ///< "launch.args"
        std::string name;
        std::string value; ///< as TOML
        bool operator==(const Key&) const = default;
    };
    std::vector<Key> keys;
    std::optional<std::string> code;
    std::vector<Setting> edits; ///< a text of the code, and what takes its place

    bool has_keys_in(std::string_view table) const;
    bool operator==(const Change&) const = default;
};

/// A step of a lecture, or a variant on a page.
struct Stage {
    std::string title;
    std::string caption;
    Change change;
    bool operator==(const Stage&) const = default;
};

/// Something to do that can be checked: to predict a cell, or to make the code pass.
struct Task {
    std::string ask;
    std::vector<std::string> hints;
    std::string why; ///< shown once it is done

    // A prediction: which cell of the array that one of the first two names does this thread touch?
    std::string writes;
    std::string reads;
    std::string thread; ///< as View's `select`

    Change start;    ///< takes away what is to be written
    Change solution; ///< laid over the start; with none, it is the scene's own code

    bool is_a_prediction() const { return !thread.empty(); }
    bool operator==(const Task&) const = default;
};

/// On how a kernel does its work: a kind of finding that it must not have, or a budget.
struct Requirement {
    std::string name;
    std::string deny;
    std::string measure;
    std::string at_least; ///< expressions of the arguments
    std::string at_most;
    double points = 0;
    bool operator==(const Requirement&) const = default;
};

struct Course {
    Task task;
    std::vector<Stage> steps;
    std::vector<Stage> variants;
    std::vector<Setting> sliders;     ///< a size, and its values as --vary takes them
    double points = 10;               ///< for being right, shared equally between the sizes
    std::vector<std::string> outputs; ///< the arrays to compare with the reference; empty for all that it writes
    std::vector<Requirement> requirements;
    bool operator==(const Course&) const = default;
};

} // namespace threadmap
