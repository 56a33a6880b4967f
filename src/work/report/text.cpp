#include "work/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap::report {
namespace {

std::string sizes_text(const Sweep& sweep, const Trial& trial) {
    return to_string(sweep.named(trial.sizes), " ");
}

template <typename Entry> std::string totals_text(const std::vector<Entry>& entries, std::ptrdiff_t incomplete) {
    const auto count = [&](Entry::Result result) { return std::ranges::count(entries, result, &Entry::result); };
    std::string text =
        fmt::format("{} passed, {} failed", count(Entry::Result::Passed) - incomplete, count(Entry::Result::Failed));
    if (incomplete > 0) text += fmt::format(", {} checked only in part", incomplete);
    if (const auto refused = count(Entry::Result::Refused)) text += fmt::format(", {} could not be run", refused);
    return text;
}

std::string unchecked_text(const std::vector<Unchecked>& unchecked, std::string_view indent, Ink ink) {
    std::string text;
    for (const Unchecked& part : unchecked)
        text += fmt::format("{0}{1} {2}\n{0}  {3}\n", indent, ink.warning("not checked:"), printable(part.what),
                            printable(part.how));
    return text;
}

/// One mark a trial, in the order tried.
std::string plot(const Sweep& sweep, Ink ink) {
    constexpr std::size_t marks_a_row = 64;
    std::string text;
    for (std::size_t i = 0; i < sweep.trials.size(); ++i) {
        const Trial::Result result = sweep.trials[i].result;
        if (result == Trial::Result::Failed)
            text += ink.bad("x");
        else
            text +=
                result == Trial::Result::Refused || sweep.trials[i].is_incomplete() ? ink.warning("?") : ink.good(".");
        if ((i + 1) % marks_a_row == 0 || i + 1 == sweep.trials.size()) text += "\n";
    }
    return text;
}

} // namespace

std::string as_text(const Diagnostic& diagnostic, Ink ink) {
    std::string message = printable(to_string(diagnostic));
    const std::string_view label = diagnostic.is_warning ? "warning:" : "error:";
    if (const auto at = message.find(label); at != std::string::npos)
        message.replace(at, label.size(), diagnostic.is_warning ? ink.warning(label) : ink.bad(label));
    return message + "\n";
}

std::string as_text(const Refusal& refusal, Ink ink) {
    std::string text;
    for (const Diagnostic& diagnostic : refusal.diagnostics()) text += as_text(diagnostic, ink);
    return text;
}

std::string verdict_text(CheckStatus status, const std::string& verdict, const std::vector<Unchecked>& unchecked,
                         Ink ink) {
    if (status == CheckStatus::Passed) return ink.good("✓ " + verdict) + "\n";
    if (status == CheckStatus::Failed) return unchecked_text(unchecked, "", ink) + ink.bad("✗ " + verdict) + "\n";
    return unchecked_text(unchecked, "", ink) + ink.warning("? Incomplete: " + uncapitalised(verdict)) + "\n";
}

std::string as_text(const Grade& grade, Ink ink) {
    const std::array labels{ink.good("pass "), ink.bad("FAIL "), ink.warning("ERROR")};
    const std::string label =
        grade.is_incomplete() ? ink.warning("part ") : labels[static_cast<std::size_t>(grade.result)];
    return fmt::format("{} {} {}\n{}", label, ink.strong(grade.input + ":"),
                       printable(replace_all(grade.summary, "\n", " ")),
                       grade.is_incomplete() ? unchecked_text(grade.outcome->analysis.unchecked, "      ", ink) : "");
}

std::string as_text(const std::vector<Grade>& grades, Ink ink) {
    return ink.strong(totals_text(grades, std::ranges::count_if(grades, &Grade::is_incomplete))) + "\n";
}

std::string as_text(const Sweep& sweep, Ink ink) {
    constexpr int most_listed = 8;
    std::string text = plot(sweep, ink);
    int listed = 0;
    for (const Trial& trial : sweep.trials)
        if (trial.result != Trial::Result::Passed && listed++ < most_listed)
            text += fmt::format("  {}: {}\n", printable(sizes_text(sweep, trial)), printable(trial.verdict));
    if (listed > most_listed) text += fmt::format("  ... and {} more\n", listed - most_listed);
    const std::string totals = totals_text(sweep.trials, std::ranges::count_if(sweep.trials, &Trial::is_incomplete));
    text += verdict_text(sweep.status(), totals, sweep.unchecked(), ink);
    if (!sweep.smallest_failure) return text;
    return text + fmt::format("The smallest failure is {}: {}\n",
                              ink.strong(sizes_text(sweep, *sweep.smallest_failure)),
                              printable(sweep.smallest_failure->verdict));
}

std::string as_text(const Comparison& comparison, Ink ink) {
    constexpr int most_listed = 24;
    std::string text;
    int listed = 0;
    for (const ArrayComparison& array : comparison.arrays)
        if (!array.message.empty() && listed++ < most_listed) text += "  " + printable(array.message) + "\n";
    if (listed > most_listed) text += fmt::format("  ... and {} more\n", listed - most_listed);
    if (!comparison.cost_verdict.empty()) text += comparison.cost_verdict + "\n";
    return text + verdict_text(comparison.status(), comparison.verdict, comparison.unchecked, ink);
}

std::string as_text(const std::vector<Lesson>& lessons, Ink ink) {
    std::string text;
    std::string chapter;
    for (const auto& [name, scene] : lessons) {
        if (scene.lesson.chapter != chapter)
            text += (text.empty() ? "" : "\n") + ink.strong(scene.lesson.chapter) + "\n";
        chapter = scene.lesson.chapter;
        text += fmt::format("  {:<22} {}\n", name, scene.lesson.title);
    }
    return text + "\n" + ink.dim("Open one with: threadmap NAME") + "\n";
}

} // namespace threadmap::report
