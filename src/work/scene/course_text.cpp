#include "work/scene/course_text.hpp"

#include "work/scene/toml_editor.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

using CheckTables = std::function<void(Section)>;

constexpr std::size_t most_stages = 200;
constexpr double most_points = 1e6;

void read_table_of_a_change(Section table, const std::string& name, const std::vector<std::string>& inner_names,
                            Change& change) {
    for (const std::string& inner_name : inner_names) {
        Section inner = table.section(inner_name);
        for (const auto& [key, value] : inner.settings()) {
            if (expects_a_file(value)) table.refuse(inner_name, "only the scene's own tables can name a file");
            change.keys.push_back({name + "." + inner_name, key, toml_value(value)});
        }
    }
    for (const auto& [key, value] : table.other_values()) {
        if (key == "with" || key == "stdin" || key == "include")
            table.refuse(key, "only the scene's own tables can name a file");
        change.keys.push_back({name, key, value});
    }
}

/// It takes the rest of the section's keys.
Change read_change(Section& section, const CheckTables& check_tables) {
    static const std::vector<std::pair<std::string, std::vector<std::string>>> tables{
        {"formula", {}},       {"launch", {"args", "arrays", "fills"}},
        {"program", {}},       {"compiler", {"defines"}},
        {"check", {"expect"}}, {"view", {}}};
    check_tables(section);
    Change change;
    for (const auto& [name, inner_names] : tables)
        read_table_of_a_change(section.section(name), name, inner_names, change);
    std::string code;
    section.read("code", code);
    if (section.has("code")) change.code = code;
    for (Section& edit : section.sections("edit")) {
        Setting& made = change.edits.emplace_back();
        edit.read("from", made.name);
        edit.read("to", made.value);
        edit.finish();
        if (made.name.empty() || !edit.has("to")) edit.refuse("from", "an edit needs a text 'from', and a 'to'");
    }
    section.finish();
    return change;
}

std::vector<Stage> read_stages(Section& top, std::string_view key, const CheckTables& check_tables) {
    std::vector<Section> sections = top.sections(key);
    if (sections.size() > most_stages) top.refuse(key, fmt::format("a scene may have {} of these", most_stages));
    std::vector<Stage> stages;
    for (Section& section : sections) {
        Stage& stage = stages.emplace_back();
        section.read("title", stage.title);
        section.read("caption", stage.caption);
        stage.change = read_change(section, check_tables);
    }
    return stages;
}

Task read_task(Section section, const CheckTables& check_tables) {
    Task task;
    section.read("ask", task.ask);
    section.read("hints", task.hints);
    section.read("why", task.why);
    section.read("writes", task.writes);
    section.read("reads", task.reads);
    section.read("thread", task.thread);
    for (const auto& [key, change] : {std::pair{"start", &task.start}, {"solution", &task.solution}}) {
        Section inner = section.section(key);
        *change = read_change(inner, check_tables);
    }
    section.finish();
    if (section.exists() && task.ask.empty()) section.refuse("ask", "a task needs 'ask', which says what to do");
    if (task.is_a_prediction() ? task.writes.empty() == task.reads.empty() : !(task.writes + task.reads).empty())
        section.refuse("thread", "a prediction needs 'thread', and one of 'writes' and 'reads'");
    try {
        View unused;
        set_view_setting(unused, "select", task.thread);
    } catch (const Refusal& refusal) {
        section.refuse("thread", refusal.diagnostics().front().message, refusal.diagnostics().front().hint);
    }
    return task;
}

void read_points(Section& section, double& points) {
    section.read("points", points);
    if (points < 0 || points > most_points) section.refuse("points", "'points' must be from 0 to a million");
}

Requirement read_requirement(Section section) {
    Requirement requirement;
    section.read("name", requirement.name);
    section.read("deny", requirement.deny);
    section.read("measure", requirement.measure);
    section.read("at_least", requirement.at_least);
    section.read("at_most", requirement.at_most);
    read_points(section, requirement.points);
    section.finish();
    const bool has_a_limit = !(requirement.at_least + requirement.at_most).empty();
    if (requirement.deny.empty() == requirement.measure.empty() || has_a_limit == requirement.measure.empty())
        section.refuse("measure", "a requirement has either 'deny', or 'measure' with 'at_least' or 'at_most'");
    return requirement;
}

/// Each as `key = value`.
using Pairs = std::vector<std::string>;

void add_text(Pairs& pairs, std::string_view key, const std::string& text) {
    if (!text.empty()) pairs.push_back(fmt::format("{} = {}", key, toml_string(text)));
}

std::string in_braces(const Pairs& pairs) {
    return "{ " + join(pairs, ", ") + " }";
}

Pairs pairs_of(const Change& change, Pairs pairs = {}) {
    for (const Change::Key& key : change.keys)
        pairs.push_back(fmt::format("{}.{} = {}", key.table, toml_key(key.name), key.value));
    if (change.code) pairs.push_back("code = " + toml_string(*change.code));
    const auto as_toml = [](const Setting& edit) {
        return in_braces({"from = " + toml_string(edit.name), "to = " + toml_string(edit.value)});
    };
    if (!change.edits.empty()) pairs.push_back("edit = " + toml_list(change.edits, as_toml));
    return pairs;
}

Pairs pairs_of(const Stage& stage) {
    Pairs pairs;
    add_text(pairs, "title", stage.title);
    add_text(pairs, "caption", stage.caption);
    return pairs_of(stage.change, pairs);
}

Pairs pairs_of(const Requirement& requirement) {
    Pairs pairs;
    add_text(pairs, "name", requirement.name);
    add_text(pairs, "deny", requirement.deny);
    add_text(pairs, "measure", requirement.measure);
    add_text(pairs, "at_least", requirement.at_least);
    add_text(pairs, "at_most", requirement.at_most);
    pairs.push_back(fmt::format("points = {}", requirement.points));
    return pairs;
}

std::string under_a_heading(std::string_view name, const Pairs& pairs) {
    return fmt::format("[[{}]]\n{}\n", name, join(pairs, "\n"));
}

template <typename Item> SceneKey list_of_tables(const std::string& name, const std::vector<Item>& items) {
    SceneKey key{"", name, toml_list(items, [](const Item& item) { return in_braces(pairs_of(item)); }), items.empty()};
    for (const Item& item : items) key.as_tables += "\n" + under_a_heading(name, pairs_of(item));
    return key;
}

} // namespace

Course read_course(Section& top, const CheckTables& check_tables) {
    Course course{.task = read_task(top.section("task"), check_tables),
                  .steps = read_stages(top, "step", check_tables),
                  .variants = read_stages(top, "variant", check_tables),
                  .sliders = top.section("sliders").settings()};
    Section assignment = top.section("assignment");
    read_points(assignment, course.points);
    assignment.read("outputs", course.outputs);
    assignment.finish();
    for (const Section& section : top.sections("requirement")) course.requirements.push_back(read_requirement(section));
    return course;
}

std::vector<SceneKey> keys_of(const Course& course) {
    const Task& task = course.task;
    std::vector<SceneKey> keys;
    for (const auto& [name, text] : {std::pair{"ask", task.ask},
                                     {"why", task.why},
                                     {"writes", task.writes},
                                     {"reads", task.reads},
                                     {"thread", task.thread}})
        keys.push_back({"task", name, toml_string(text), text.empty()});
    keys.push_back({"task", "hints", toml_list(task.hints, toml_string), task.hints.empty()});
    keys.push_back({"task", "start", in_braces(pairs_of(task.start)), task.start == Change{}});
    keys.push_back({"task", "solution", in_braces(pairs_of(task.solution)), task.solution == Change{}});
    for (const auto& [name, values] : course.sliders) keys.push_back({"sliders", name, toml_string(values)});
    keys.push_back({"assignment", "points", fmt::format("{}", course.points), course.points == Course{}.points});
    keys.push_back({"assignment", "outputs", toml_list(course.outputs, toml_string), course.outputs.empty()});
    keys.push_back(list_of_tables("requirement", course.requirements));
    keys.push_back(list_of_tables("variant", course.variants));
    keys.push_back(list_of_tables("step", course.steps));
    return keys;
}

std::string as_a_step(const Change& change) {
    return under_a_heading("step", pairs_of(change, {R"(caption = "")"}));
}

} // namespace threadmap
