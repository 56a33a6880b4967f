#include "panels/sweep_panel.hpp"

#include "widgets/widgets.hpp"
#include "work/scene/overrides.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

namespace threadmap::window {
namespace {

std::string text_of(const Sweep& sweep, const Trial& trial) {
    return replace_all(to_string(sweep.named(trial.sizes), ", "), "=", " = ");
}

} // namespace

void SweepPanel::draw() {
    if (run_.outcome() == nullptr) return;
    std::vector<Variation> variations = awkward_variations(*run_.outcome());
    if (variations.empty())
        return paragraph("This launch has no size to vary. Use an argument in the grid and in the arrays' shapes.",
                         look().dim);
    paragraph("Many faults hide when the sizes are equal, or divide evenly.", look().dim);
    for (const Variation& variation : variations) {
        const WithId each(variation.name);
        const std::string* const given = find_setting(typed_, variation.name);
        std::string text = given != nullptr ? *given : "";
        row(variation.name);
        if (text_field(
                "##values", text,
                shortened(fmt::format("{}", fmt::join(variation.values, ", ")), ImGui::CalcItemWidth() - scaled(16)),
                "The values to try: 1..64, 8..64:8 or 3, 5, 7"))
            put_setting(typed_, variation.name, text);
    }
    if (const Progress* const progress = task_.progress()) {
        if (button("Cancel", "Stop trying sizes")) return task_.cancel();
        ImGui::SameLine();
        ImGui::ProgressBar(static_cast<float>(progress->fraction()), {-1, 0}, "");
    } else if (accent_button("Try other sizes", "Run each combination, and shrink a failure to the smallest")) {
        start(std::move(variations));
    }
    if (!problem_.empty()) paragraph(capitalised(problem_), look().warning);
    if (sweep_.trials.empty()) return;

    const auto count = [&](Trial::Result result) { return std::ranges::count(sweep_.trials, result, &Trial::result); };
    const bool is_of_this_code = swept_->job.source == run_.outcome()->job.source ||
                                 (swept_->followed_main && swept_->job.source.path == run_.outcome()->job.source.path);
    if (!is_of_this_code) return paragraph("The code has changed since the last sweep.", look().dim);
    section(fmt::format(
        "{} pass, {} fail{}", count(Trial::Result::Passed), count(Trial::Result::Failed),
        count(Trial::Result::Refused) > 0 ? fmt::format(", {} cannot run", count(Trial::Result::Refused)) : ""));
    if (const Trial* const clicked = draw_plot()) go_to(*clicked);
    for (const Unchecked& part : task_.progress() == nullptr ? sweep_.unchecked() : std::vector<Unchecked>())
        paragraph("Not checked: " + uncapitalised(part.what), look().warning);
    if (!sweep_.smallest_failure) return;
    paragraph("The smallest failure is at " + text_of(sweep_, *sweep_.smallest_failure) + ": " +
              sweep_.smallest_failure->verdict);
    if (button("Go there", "Set these sizes")) go_to(*sweep_.smallest_failure);
}

void SweepPanel::start(std::vector<Variation> variations) {
    sweep_ = {};
    problem_.clear();
    for (const Variation& variation : variations) sweep_.names.push_back(variation.name);
    swept_ = *run_.outcome();
    swept_->record.reset();
    RunOptions options = run_.options;
    options.backend = background_.backend;
    options.depth = Depth::Errors;
    options.guess = false;
    task_.start(
        [this, outcome = *swept_, variations = std::move(variations), typed = typed_, options,
         &runner = background_.runner](Progress& progress, const workspace::TaskThread::Post& post) mutable {
            for (Variation& variation : variations)
                if (const std::string* const text = find_setting(typed, variation.name);
                    text != nullptr && !trim(*text).empty())
                    variation = variation_from({variation.name, *text});
            const Sweep whole = sweep(outcome, variations, runner, options, progress, [&](const Trial& trial) {
                post([this, trial] { sweep_.trials.push_back(trial); });
            });
            post([this, whole] { sweep_ = whole; });
        },
        [this](const Refusal& refusal) { problem_ = refusal.diagnostics().front().message; });
}

const Trial* SweepPanel::draw_plot() const {
    // The first two sizes are the axes, by rank. Where further ones share a place, a failure shows.
    const auto row_of_trial = [](const Trial& trial) { return trial.sizes.size() > 1 ? trial.sizes[1] : 0; };
    std::map<s64, float> columns, rows;
    std::map<std::pair<s64, s64>, const Trial*> places;
    for (const Trial& trial : sweep_.trials) {
        columns[trial.sizes[0]] = rows[row_of_trial(trial)] = 0;
        const Trial*& shown = places[{trial.sizes[0], row_of_trial(trial)}];
        if (shown == nullptr || (trial.result == Trial::Result::Failed && shown->result != trial.result))
            shown = &trial;
    }
    const WithFont font(look().regular, small_size);
    const bool is_flat = sweep_.names.size() == 1;
    paragraph(is_flat ? sweep_.names[0] + " across" : sweep_.names[0] + " across, " + sweep_.names[1] + " down",
              look().dim);
    const float left = is_flat ? 0 : ImGui::CalcTextSize(std::to_string(rows.rbegin()->first).c_str()).x + scaled(6);
    const float step = std::min((ImGui::GetContentRegionAvail().x - left - scaled(8)) /
                                    static_cast<float>(std::max(columns.size(), rows.size())),
                                scaled(24));
    const float height = is_flat ? scaled(24) : step;
    const ImVec2 corner{ImGui::GetCursorScreenPos().x + left,
                        ImGui::GetCursorScreenPos().y + ImGui::GetTextLineHeightWithSpacing()};
    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    for (float x = corner.x, free_from = 0; auto& [size, place] : columns) {
        place = std::exchange(x, x + step);
        const std::string text = std::to_string(size);
        const float width = ImGui::CalcTextSize(text.c_str()).x;
        if (const float start = std::max(place + (step - width) / 2, corner.x); start >= free_from) {
            canvas.AddText({start, corner.y - ImGui::GetTextLineHeight() - scaled(2)}, packed(look().dim),
                           text.c_str());
            free_from = start + width + scaled(5);
        }
    }
    for (float y = corner.y, free_from = 0; auto& [size, place] : rows) {
        place = std::exchange(y, y + height);
        if (is_flat || place < free_from) continue;
        canvas.AddText({corner.x - left, place + (height - ImGui::GetTextLineHeight()) / 2}, packed(look().dim),
                       std::to_string(size).c_str());
        free_from = place + ImGui::GetTextLineHeight();
    }
    const bool is_clicked = ImGui::InvisibleButton(
        "plot", {std::max(ImGui::GetContentRegionAvail().x, 1.0F),
                 ImGui::GetTextLineHeightWithSpacing() + std::max(height, 1.0F) * static_cast<float>(rows.size())});
    const Trial* hovered = nullptr;
    for (const auto& [place, trial] : places) {
        const ImVec2 low{columns[place.first], rows[place.second]};
        const ImVec2 high{low.x + std::max(step - 2, 1.0F), low.y + std::max(height - 2, 1.0F)};
        const bool has_failed = trial->result == Trial::Result::Failed;
        canvas.AddRectFilled(
            low, high,
            has_failed
                ? packed(look().fault)
                : packed(trial->result == Trial::Result::Passed && trial->unchecked.empty() ? look().good : look().dim,
                         0.45F));
        if (has_failed) canvas.AddLine({low.x, high.y - 1}, {high.x - 1, low.y}, packed(look().panel), scaled(1.5F));
        if (ImGui::IsItemHovered() && ImGui::IsMouseHoveringRect(low, high)) hovered = trial;
    }
    if (hovered != nullptr) ImGui::SetTooltip("%s\n%s", text_of(sweep_, *hovered).c_str(), hovered->verdict.c_str());
    return is_clicked ? hovered : nullptr;
}

void SweepPanel::go_to(const Trial& trial) {
    const std::vector<Setting> sizes = sweep_.named(trial.sizes);
    notices_.attempt([&] {
        if (!editing_.scene().formula) return editing_.set_job(with_sizes(*run_.outcome(), sizes));
        const Scene sized = with_flags(editing_.scene(), {.launch = {.args = sizes}});
        if (sized.formula)
            editing_.set_formula(*sized.formula);
        else
            editing_.set_job(sized.job);
    });
}

} // namespace threadmap::window
