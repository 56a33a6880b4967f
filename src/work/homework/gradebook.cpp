#include "work/homework/gradebook.hpp"

#include "base/files.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include <cmath>
#include <sstream>

namespace threadmap::homework {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double points) {
    return std::round(points * 100) / 100;
}

std::string dumped(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string status_of(const Marks& marks) {
    return marks.are_all_met() ? "passed" : (marks.problem.empty() ? "failed" : "refused");
}

std::string detail_of(const Mark& mark, const Marks& marks) {
    return mark.detail.empty() ? marks.problem : mark.detail;
}

/// A spreadsheet runs a cell that starts as a formula does, in quotes or not, and makes a number of one like 007.
std::string text_cell(const std::string& text) {
    const std::string line(trim(replace_all(valid_utf8(text), "\n", " ")));
    const bool needs_a_mark = !line.empty() && (std::string_view("=+-@").contains(line.front()) ||
                                                (line.front() == '0' && line.size() > 1 && is_digit(line[1])));
    return fmt::format("\"{}{}\"", needs_a_mark ? "'" : "", replace_all(line, "\"", "\"\""));
}

Json json_of(const Marks& marks) {
    Json each = Json::array();
    for (const Mark& mark : marks.each)
        each.push_back({{"name", mark.name},
                        {"met", mark.is_met},
                        {"points", mark.points()},
                        {"of", mark.most},
                        {"detail", mark.detail}});
    return {{"result", status_of(marks)},
            {"points", rounded(marks.points())},
            {"of", rounded(marks.most())},
            {"summary", marks.summary()},
            {"problem", marks.problem},
            {"compiler_output", marks.compiler_output},
            {"marks", each}};
}

} // namespace

std::string score_text(const Marks& marks) {
    return fmt::format("{} / {}", rounded(marks.points()), rounded(marks.most()));
}

std::string as_csv(const std::vector<Result>& results) {
    std::string text = std::string(byte_order_mark) + "student,points,of,result";
    for (const Mark& mark : results.front().marks.each) text += "," + text_cell(mark.name);
    text += ",file,summary\r\n";
    for (const auto& [submission, marks] : results) {
        text += fmt::format("{},{},{},{}", text_cell(submission.student), rounded(marks.points()),
                            rounded(marks.most()), status_of(marks));
        for (const Mark& mark : marks.each) text += fmt::format(",{}", rounded(mark.points()));
        text += fmt::format(",{},{}\r\n", text_cell(submission.path), text_cell(marks.summary()));
    }
    return text;
}

std::string as_junit(const std::vector<Result>& results) {
    pugi::xml_document document;
    pugi::xml_node root = document.append_child("testsuites");
    for (const auto& [submission, marks] : results) {
        pugi::xml_node suite = root.append_child("testsuite");
        int failures = 0;
        int errors = 0;
        for (const Mark& mark : marks.each) {
            pugi::xml_node test = suite.append_child("testcase");
            test.append_attribute("name") = valid_utf8(mark.name).c_str();
            test.append_attribute("classname") = submission.student.c_str();
            if (mark.is_met) continue;
            ++(mark.detail.empty() ? errors : failures);
            test.append_child(mark.detail.empty() ? "error" : "failure").append_attribute("message") =
                valid_utf8(detail_of(mark, marks)).c_str();
        }
        suite.append_attribute("name") = submission.student.c_str();
        suite.append_attribute("tests") = marks.each.size();
        suite.append_attribute("failures") = failures;
        suite.append_attribute("errors") = errors;
    }
    std::ostringstream out;
    document.save(out, "  ");
    return out.str();
}

std::string as_json(const std::vector<Result>& results) {
    Json students = Json::array();
    for (const auto& [submission, marks] : results) {
        Json student{{"student", submission.student}, {"file", submission.path}};
        student.update(json_of(marks));
        students.push_back(student);
    }
    return dumped({{"version", 1}, {"students", students}});
}

std::string for_gradescope(const Marks& marks) {
    Json tests = Json::array();
    for (const Mark& mark : marks.each)
        tests.push_back({{"name", mark.name},
                         {"score", rounded(mark.points())},
                         {"max_score", rounded(mark.most)},
                         {"status", mark.is_met ? "passed" : "failed"},
                         {"output", detail_of(mark, marks)}});
    return dumped({{"score", rounded(marks.points())},
                   {"output", marks.compiler_output.empty() ? marks.summary() : marks.compiler_output},
                   {"output_format", "text"},
                   {"test_output_format", "text"},
                   {"test_name_format", "text"},
                   {"tests", tests}});
}

std::string packed(const Marks& marks) {
    return dumped(json_of(marks));
}

Marks unpacked(const std::string& text) {
    const Json json = Json::parse(text);
    Marks marks{.problem = json.at("problem"), .compiler_output = json.at("compiler_output")};
    for (const Json& mark : json.at("marks"))
        marks.each.push_back({mark.at("name"), mark.at("of"), mark.at("met"), mark.at("detail")});
    return marks;
}

} // namespace threadmap::homework
