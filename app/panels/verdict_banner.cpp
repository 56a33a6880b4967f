#include "panels/verdict_banner.hpp"

#include "widgets/widgets.hpp"
#include <filesystem>

namespace threadmap::window {
namespace {

void banner(const std::string& text, ImVec4 color) {
    const WithFont font(look().medium, heading_size - 1);
    paragraph(text, color);
}

/// What the picture rests on that the user did not write, and what the verdict leaves open.
std::string small_print(const workspace::LiveRun& run) {
    const Outcome& outcome = *run.outcome();
    std::vector<std::string> sentences;
    if (outcome.unprobed) sentences.push_back(outcome.plan->notes.back());
    if (!outcome.warnings.empty()) {
        const std::size_t more = outcome.warnings.size() - 1;
        sentences.push_back("Warning: " + outcome.warnings.front().message +
                            (more > 0 ? " (and " + std::to_string(more) + " more)." : "."));
    }
    if (run.is_complete() && !outcome.analysis.has_errors() && !outcome.analysis.unchecked.empty()) {
        const Unchecked& first = outcome.analysis.unchecked.front();
        sentences.push_back("Not checked: " + uncapitalised(first.what) + " " + first.how);
    }
    if (!run.is_complete() && run.progress() == nullptr)
        sentences.emplace_back("The check was cancelled. F5 runs it again.");
    return join(sentences, "\n");
}

} // namespace

bool draw_verdict(const workspace::LiveRun& run, const std::string& own_path) {
    const Outcome* const outcome = run.outcome();
    if (run.refusal()) {
        const Diagnostic& first = run.refusal()->diagnostics().front();
        const std::string file = std::filesystem::path(first.file).filename();
        const bool is_elsewhere = !file.empty() && !own_path.empty() && first.file != own_path;
        const std::string line =
            first.line > 0 ? (is_elsewhere ? file + ", line " : "Line ") + std::to_string(first.line) + ": " : "";
        const WithFont font(look().medium, heading_size - 1);
        banner(shortened("⚠  " + (line.empty() ? capitalised(first.message) : line + first.message),
                         ImGui::GetContentRegionAvail().x * 1.8F),
               look().warning);
    } else if (outcome == nullptr) {
        banner("Running…", look().dim);
    } else if (outcome->analysis.has_errors()) {
        banner("✗  " + outcome->analysis.verdict, look().fault);
    } else if (!run.is_complete()) {
        banner("…  " + outcome->analysis.verdict, look().dim);
    } else if (outcome->analysis.status() == CheckStatus::Incomplete) {
        banner("?  Incomplete: " + uncapitalised(outcome->analysis.verdict), look().warning);
    } else {
        banner("✓  " + outcome->analysis.verdict, look().good);
    }
    const bool is_clicked = ImGui::IsItemClicked();
    tip("Click for the findings");
    if (const std::string text = outcome != nullptr && !run.refusal() ? small_print(run) : ""; !text.empty()) {
        const WithFont font(look().regular, small_size);
        paragraph(text, look().dim);
    }
    return is_clicked;
}

} // namespace threadmap::window
