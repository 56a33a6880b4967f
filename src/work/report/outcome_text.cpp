#include "work/report/text.hpp"

#include <fmt/format.h>

#include "judge/analysis/verdict.hpp"
#include "work/report/places.hpp"
#include "work/report/program_text.hpp"
#include <algorithm>
#include <set>

namespace threadmap::report {
namespace {

constexpr std::size_t most_launch_lines = 3;
constexpr std::size_t most_table_rows = 24;
constexpr std::size_t most_findings = 50;
constexpr std::size_t most_notes = 20;

std::string left_out_text(std::size_t count, std::string_view noun) {
    return count == 0 ? "" : fmt::format("  ... and {}. --json has them all.\n", counted(count, noun));
}

std::string launches_text(const Outcome& outcome, Ink ink) {
    const Plan& plan = *outcome.plan;
    std::string text;
    for (u32 i = 0; i < std::min(plan.launches.size(), most_launch_lines); ++i)
        text += printable(plan.launch_line(i)) + "\n";
    if (plan.program && plan.program->launches > plan.launches.size())
        text += fmt::format("... {} recorded, of {} in all\n", grouped(plan.launches.size()),
                            plan.program->launches == 1 ? "1 launch" : grouped(plan.program->launches) + " launches");
    else if (plan.launches.size() > most_launch_lines)
        text += fmt::format("... {} launches in all\n", grouped(plan.launches.size()));
    if (text.empty()) return ink.dim("No kernel was launched.") + "\n";
    return text + ink.dim(fmt::format("{} on {}", counted(plan.threads(), "thread"), outcome.engine)) + "\n";
}

std::string diff_text(std::string_view diff, Ink ink) {
    std::string text;
    for (const std::string_view line : split(diff, '\n')) {
        if (line.empty()) continue;
        const bool is_header = line.starts_with("---") || line.starts_with("+++") || line.starts_with("@@");
        const char* code = line.starts_with('+') ? "32" : "31";
        if (is_header || line.starts_with('\\')) code = "2";
        const bool has_return = line.ends_with('\r'); // which the diff needs, to apply to such a file
        text += ink.paint(code, line.substr(0, line.size() - (has_return ? 1 : 0))) + (has_return ? "\r\n" : "\n");
    }
    return text;
}

std::string finding_text(const Finding& finding, const Outcome& outcome, Ink ink) {
    const Source& source = source_at(outcome, finding.line);
    const std::string& file = source.path.empty() ? outcome.job.program.executable : source.path;
    const int number = line_within(finding.line);
    const std::string label = std::string(name_of(finding.severity)) + ":";
    const std::string painted = finding.is_error()                      ? ink.bad(label)
                                : finding.severity == Severity::Warning ? ink.warning(label)
                                                                        : ink.note(label);
    const std::string place = number > 0 ? fmt::format("{}:{}:", file, number) : file + ":";
    std::string text = fmt::format("{} {} {} {}\n", ink.strong(place), painted, printable(finding.message),
                                   ink.dim(fmt::format("[{}]", name_of(finding.kind))));
    if (const std::string_view line = line_text(source.text, number); number > 0 && !line.empty())
        text += ink.dim(fmt::format("{:>5} | ", number)) + printable(line) + "\n";
    return text;
}

std::string cause_text(const Finding& finding, Ink ink) {
    std::string text;
    if (!finding.cause.empty())
        text += fmt::format("{} {} {}\n", ink.warning("cause:"), printable(finding.explanation),
                            ink.dim("[" + finding.cause + "]"));
    else if (!finding.explanation.empty())
        for (const std::string_view line : split(finding.explanation, '\n'))
            text += fmt::format("{} {}\n", line.starts_with(' ') ? "    " : ink.note("how:"), printable(line));
    if (!finding.fix) return text;
    text += fmt::format("{} {}\n{}", ink.good("fix:"), printable(finding.fix->description),
                        diff_text(finding.fix->diff, ink));
    if (!finding.fix->verified.empty())
        text += fmt::format("{} {}\n", ink.good("verified:"), printable(finding.fix->verified));
    if (!finding.fix->caveat.empty())
        text += fmt::format("{} {}\n", ink.warning("but:"), printable(finding.fix->caveat));
    return text;
}

/// The symptoms of one cause stand together, with the cause and its fix after them.
std::string findings_text(const Outcome& outcome, Ink ink) {
    const std::vector<Finding>& all = outcome.analysis.findings;
    const std::span findings(all.data(), std::min(all.size(), most_findings));
    const auto share_a_cause = [](const Finding& a, const Finding& b) {
        return &a == &b || (!a.cause.empty() && a.cause == b.cause && a.explanation == b.explanation);
    };
    std::string text;
    for (auto first = findings.begin(); first != findings.end(); ++first) {
        if (std::any_of(findings.begin(), first,
                        [&](const Finding& earlier) { return share_a_cause(earlier, *first); }))
            continue;
        text += "\n";
        for (auto symptom = first; symptom != findings.end(); ++symptom)
            if (share_a_cause(*first, *symptom)) text += finding_text(*symptom, outcome, ink);
        text += cause_text(*first, ink);
    }
    text += left_out_text(all.size() - findings.size(), "more finding");
    for (const std::string& remark : remarks_on(outcome.analysis))
        text += fmt::format("{} {}\n", ink.note("note:"), remark);
    return text;
}

/// Those at fault first, and then those that a kernel touched.
std::vector<u32> arrays_by_interest(const Outcome& outcome) {
    std::set<std::optional<u32>> at_fault;
    for (const Finding& finding : outcome.analysis.findings)
        if (finding.is_error()) at_fault.insert(finding.array);
    std::vector<u32> arrays;
    for (u32 i = 0; i < outcome.plan->arrays.size(); ++i)
        if (!outcome.plan->arrays[i].is_internal) arrays.push_back(i);
    std::ranges::stable_sort(arrays, std::greater(), [&](u32 i) {
        const ArrayRecord& record = outcome.record->arrays[i];
        return std::pair(at_fault.contains(i), record.writes->totals.accesses + record.reads->totals.accesses > 0);
    });
    return arrays;
}

std::string arrays_text(const Outcome& outcome, Ink ink) {
    std::vector<u32> listed = arrays_by_interest(outcome);
    const std::size_t count = listed.size();
    listed.resize(std::min(count, most_table_rows));
    std::ranges::sort(listed);
    std::vector<std::vector<std::string>> rows{
        {"array", "type", "writes", "unwritten", "multi-writer", "reads", "out of bounds"}};
    for (const u32 i : listed) {
        const Array& array = outcome.plan->arrays[i];
        const Totals& writes = outcome.record->arrays[i].writes->totals;
        const Totals& reads = outcome.record->arrays[i].reads->totals;
        const std::string type =
            (array.space == Space::Shared ? "shared " : "") + array.type_name + array.extents_text();
        rows.push_back({array.name, type, grouped(writes.accesses),
                        writes.accesses > 0 ? grouped(array.cells() - writes.touched) : "-",
                        grouped(writes.several_threads), grouped(reads.accesses),
                        grouped(writes.strays + reads.strays)});
    }
    return rows.size() > 1 ? "\n" + table(rows, 2, ink) + left_out_text(count - listed.size(), "more array") : "";
}

std::string cost_text(const Outcome& outcome, const Cost& cost, Ink ink) {
    std::vector<std::vector<std::string>> rows{{"line", "access", "cost in", "requests", "each", "ideal"}};
    for (const LineCost& line : cost.lines) {
        const auto add = [&](const char* access, const char* unit, const Traffic& traffic) {
            if (traffic.requests == 0) return;
            const auto each = [&](u64 units) {
                return fmt::format("{:.1f}", static_cast<double>(units) / static_cast<double>(traffic.requests));
            };
            rows.push_back({short_place(outcome, line.line), access, unit, grouped(traffic.requests),
                            each(traffic.units), each(traffic.ideal_units)});
        };
        add("global load", "sectors", line.memory.global_load);
        add("global store", "sectors", line.memory.global_store);
        add("shared load", "wavefronts", line.memory.shared_load);
        add("shared store", "wavefronts", line.memory.shared_store);
    }
    const std::size_t count = rows.size();
    rows.resize(std::min(count, 2 * most_table_rows + 1));
    return count > 1 ? "\n" + table(rows, 3, ink) + left_out_text(count - rows.size(), "more row") : "";
}

/// A flood is cut to its first lines, and summed up.
std::string printed_text(const Outcome& outcome, Ink ink) {
    const std::vector<PrintedText>& printed = outcome.record->printed;
    std::string text;
    std::size_t lines = 0;
    std::size_t shown = 0;
    bool is_cut = false;
    for (; shown < printed.size() && lines < most_printed_lines; ++shown) {
        const ThreadPlace place = outcome.plan->place_of(printed[shown].thread);
        const std::string launch = outcome.plan->launches.size() > 1 ? fmt::format("launch {} ", place.launch) : "";
        const std::string who = fmt::format("  {}block {} thread {} | ", launch, to_string(place.block_index),
                                            to_string(place.thread_index));
        std::string_view whole = printed[shown].text;
        if (whole.ends_with('\n')) whole.remove_suffix(whole.ends_with("\r\n") ? 2 : 1);
        for (const std::string_view line : split(whole, '\n')) {
            const bool has_room = ++lines <= most_printed_lines;
            if (has_room) text += ink.dim(who) + printable(line.substr(0, longest_printed_line)) + "\n";
            is_cut |= !has_room || line.size() > longest_printed_line;
        }
    }
    const u64 calls = printf_calls(*outcome.record);
    if (shown < calls)
        text += fmt::format(
            "  ... and {} left out, of {} in all. {}\n", counted(calls - shown, "more printf call"), grouped(calls),
            calls == printed.size() ? "--json has them all." : "--json has the first " + grouped(printed.size()) + ".");
    else if (is_cut)
        text += "  ... cut short. --json has the whole text.\n";
    return text.empty() ? text : "\n" + text;
}

std::string notes_text(const Outcome& outcome, Ink ink) {
    std::string text;
    const std::vector<std::string>& notes = outcome.plan->notes;
    const std::size_t listed = std::min(notes.size(), most_notes);
    for (std::size_t i = 0; i < listed; ++i) text += fmt::format("{} {}\n", ink.note("note:"), printable(notes[i]));
    return text + left_out_text(notes.size() - listed, "more note");
}

} // namespace

std::string as_text(const Outcome& outcome, Ink ink) {
    const Analysis& analysis = outcome.analysis;
    // A program's output holds what its kernels printed.
    const ProgramRun* const program = outcome.plan->program.get();
    const std::string printed =
        program != nullptr ? timeline_text(outcome, ink) + output_text(*program, ink) : printed_text(outcome, ink);
    return launches_text(outcome, ink) + notes_text(outcome, ink) + printed + arrays_text(outcome, ink) +
           (analysis.cost ? cost_text(outcome, *analysis.cost, ink) : "") + findings_text(outcome, ink) + "\n" +
           verdict_text(analysis.status(), analysis.verdict, analysis.unchecked, ink);
}

} // namespace threadmap::report
