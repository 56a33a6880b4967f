#include "work/handout/run_data.hpp"

#include "draw/diagrams/choice.hpp"
#include "draw/web/boards.hpp"
#include "work/handout/pictured.hpp"

#include <fmt/format.h>

namespace threadmap::handout {
namespace {

using web::Json;

constexpr std::size_t most_findings = 8;
constexpr std::size_t most_output_bytes = 4000;

/// Each line as pairs of a text and its colour.
Json code_of(const std::string& text, Theme theme) {
    Json lines = Json::array({Json::array()});
    const auto add = [&](std::string_view piece, const std::string& color) {
        for (bool is_first = true; const std::string_view part : split(piece, '\n')) {
            if (!std::exchange(is_first, false)) lines.push_back(Json::array());
            if (!part.empty()) lines.back().push_back(Json::array({part, color}));
        }
    };
    std::size_t done = 0;
    for (const Token& token : tokenize(text)) {
        add(std::string_view(text).substr(done, token.offset - done), "");
        add(token.text, web::css_of(render::color_of_code(render::palette_of(theme), token)));
        done = token.end();
    }
    return lines;
}

Json findings_of(const Outcome& outcome) {
    Json findings = Json::array();
    for (const Finding& finding : outcome.analysis.findings) {
        if (finding.severity == Severity::Note || findings.size() == most_findings) continue;
        std::string text = finding.line > 0 ? capitalised(outcome.plan->line_name(finding.line)) + ": " : "";
        text += finding.message;
        findings.push_back({{"isError", finding.is_error()}, {"text", text}, {"cause", finding.explanation}});
    }
    for (const Unchecked& part : outcome.analysis.unchecked)
        findings.push_back({{"isError", false}, {"text", "Not checked: " + uncapitalised(part.what)}, {"cause", ""}});
    return findings;
}

/// For whoever cannot see the picture.
std::vector<std::string> description_of(const Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    std::vector<std::string> sentences;
    if (!plan.launches.empty())
        sentences.push_back(fmt::format("{} in {} of {} blocks, with {} threads in each.",
                                        counted(plan.threads(), "thread"),
                                        plan.launches.size() == 1 ? "a grid" : "several launches; the first has a grid",
                                        to_string(plan.launches[0].grid), to_string(plan.launches[0].block)));
    for (std::size_t i = 0; i < plan.arrays.size(); ++i) {
        const Array& array = plan.arrays[i];
        const Totals& writes = outcome.record->arrays[i].writes->totals;
        if (array.is_internal) continue;
        sentences.push_back(fmt::format("{}{}{} has {}: {} read, {} written, {} written by several threads.",
                                        array.space == Space::Shared ? "The shared array " : "", array.name,
                                        array.extents_text(), counted(array.cells(), "cell"),
                                        grouped(outcome.record->arrays[i].reads->totals.touched),
                                        grouped(writes.touched), grouped(writes.several_threads)));
    }
    return sentences;
}

std::string output_of(const Outcome& outcome) {
    std::string text = outcome.plan->program ? outcome.plan->program->output : "";
    for (const PrintedText& printed : outcome.plan->program ? std::vector<PrintedText>() : outcome.record->printed)
        text += printed.text;
    return text.size() > most_output_bytes ? text.substr(0, most_output_bytes) + "…" : text;
}

} // namespace

bool fits_a_page(const Plan& plan, u64 most_cells) {
    u64 cells = 0;
    for (const Array& array : plan.arrays) cells += array.is_internal ? 0 : array.cells();
    return cells <= most_cells && plan.threads() <= most_threads_of_a_page;
}

Json RunWriter::picture(const Outcome& outcome, View view) const {
    // The page has these as text, where they can wrap.
    view.show_title = view.show_launch = view.show_source = view.transparent = false;
    view.camera = {.yaw = view.camera.yaw, .pitch = view.camera.pitch};
    const web::Shown shown{picture_of(outcome, view, runner, options, progress), view,
                           !fits_a_page(*outcome.plan, most_cells)};
    progress.begin("Drawing");
    return shown.picture->diagram ? web::plate_of(shown, stock, runner, progress)
                                  : web::cubes_of(shown, stock, progress);
}

Json RunWriter::run(const Outcome& outcome, const View& view) const {
    const Plan& plan = *outcome.plan;
    Json views = Json::array();
    if (render::has_something_to_draw(plan))
        views.push_back({{"name", "Overview"}, {"picture", picture(outcome, view)}});
    // Only an array that stands alone can be turned and sliced.
    const bool is_a_diagram = !views.empty() && views[0]["picture"]["kind"] == "plate";
    for (const Array& array : plan.arrays)
        if (is_a_diagram && fits_a_page(plan, most_cells) && !array.is_internal && render::rank_of(array) > 2)
            views.push_back(
                {{"name", array.name}, {"picture", picture(outcome, {.array = array.name, .theme = view.theme})}});
    return {{"status", name_of(outcome.analysis.status())},
            {"verdict", outcome.analysis.verdict},
            {"launch", plan.launches.empty() ? "" : plan.launch_line(0)},
            {"findings", findings_of(outcome)},
            {"description", description_of(outcome)},
            {"code", code_of(outcome.job.source.text, view.theme)},
            {"output", output_of(outcome)},
            {"views", views}};
}

} // namespace threadmap::handout
