#include "work/report/program_text.hpp"

#include "run/launch/step_text.hpp"
#include "work/report/places.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace threadmap::report {
namespace {

using Kind = ProgramStep::Kind;
using Row = std::vector<std::string>;

constexpr std::size_t most_timeline_rows = 14;
constexpr std::size_t last_timeline_rows = 4;
constexpr std::size_t most_names_a_row = 4;
constexpr std::size_t longest_name = 60;
/// A program's last lines tend to hold its result.
constexpr std::size_t last_printed_lines = 10;

bool share_a_row(const ProgramStep& a, const ProgramStep& b) {
    if (a.kind == Kind::Launch) return is_a_repeat(a, b);
    return a.kind == b.kind && a.device == b.device && a.times == b.times && a.kind != Kind::Library;
}

Row timeline_row(const Outcome& outcome, std::span<const ProgramStep> steps) {
    const u64 times = steps.front().kind == Kind::Launch ? times_of(steps) : steps.front().times;
    if (steps.front().kind == Kind::Launch) steps = steps.first(1);
    std::vector<std::string> names;
    u64 bytes = 0;
    for (const ProgramStep& step : steps) {
        bytes += step.bytes;
        std::string name = step_subject(*outcome.plan, step);
        if (name.size() > longest_name) name = name.substr(0, longest_name) + "...";
        if (names.size() < most_names_a_row) names.push_back(name.empty() ? "memory" : name);
    }
    std::string subject = join(names, ", ");
    if (steps.size() > names.size()) subject += fmt::format(" and {} more", grouped(steps.size() - names.size()));
    const ProgramStep& first = steps.front();
    Row row{short_place(outcome, first.line),
            step_text(first.kind, subject) + (times > 1 ? " x " + grouped(times) : ""),
            bytes > 0 ? byte_size(bytes) : ""};
    if (outcome.plan->program->devices > 1) row.insert(row.begin() + 1, std::to_string(first.device));
    return row;
}

std::string stream_text(std::string_view name, std::string_view whole, Ink ink) {
    if (whole.empty()) return "";
    if (whole.ends_with('\n')) whole.remove_suffix(1);
    const std::vector<std::string_view> lines = split(whole, '\n');
    const std::size_t left_out = lines.size() - std::min(lines.size(), most_printed_lines);
    std::string text;
    bool is_cut = false;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        if (left_out > 0 && i == most_printed_lines - last_printed_lines) {
            text += fmt::format("  ... {} left out, of {} in all. --json has them all.\n", counted(left_out, "line"),
                                grouped(lines.size()));
            i += left_out;
        }
        std::string_view line = lines[i];
        if (line.ends_with('\r')) line.remove_suffix(1);
        text += ink.dim(fmt::format("  {} | ", name)) + printable(line.substr(0, longest_printed_line)) + "\n";
        is_cut |= line.size() > longest_printed_line;
    }
    if (is_cut && left_out == 0) text += "  ... cut short. --json has the whole text.\n";
    return text;
}

} // namespace

std::string timeline_text(const Outcome& outcome, Ink ink) {
    const ProgramRun& program = *outcome.plan->program;
    if (program.steps.empty()) return "";
    std::vector<std::span<const ProgramStep>> runs;
    for (const auto steps : program.steps | std::views::chunk_by(share_a_row)) runs.emplace_back(steps);

    std::vector<Row> rows{program.devices > 1 ? Row{"line", "device", "step", "size"} : Row{"line", "step", "size"}};
    const std::size_t columns = rows.front().size();
    const auto add_gap = [&](u64 steps) {
        rows.emplace_back(columns)[columns - 2] = "... " + counted(steps, "more step");
    };
    const std::size_t left_out = runs.size() - std::min(runs.size(), most_timeline_rows);
    for (std::size_t i = 0; i < runs.size(); ++i) {
        if (left_out > 1 && i == most_timeline_rows - last_timeline_rows) {
            add_gap(runs[i + left_out].data() - runs[i].data());
            i += left_out;
        }
        rows.push_back(timeline_row(outcome, runs[i]));
    }
    if (program.steps_left_out > 0) add_gap(program.steps_left_out);
    return "\n" + table(rows, columns - 1, ink);
}

std::string output_text(const ProgramRun& program, Ink ink) {
    const std::string ending = ending_text(program);
    return "\n" + stream_text("stdout", program.output, ink) + stream_text("stderr", program.errors, ink) + "  " +
           (program.has_finished && program.exit == 0 ? ink.dim(ending) : ink.warning(ending)) + "\n";
}

} // namespace threadmap::report
