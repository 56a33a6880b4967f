#include "panels/timeline_bar.hpp"

#include "draw/panes/codes.hpp"
#include "run/launch/step_text.hpp"
#include "widgets/widgets.hpp"

#include <fmt/format.h>
#include <ranges>

namespace threadmap::window {
namespace {

using Kind = ProgramStep::Kind;

/// In the order of the kinds.
constexpr std::array signs{"+", "↓", "↑", "→", "=", "▶", "ƒ", "−"};
constexpr float longest_name = 110;
constexpr float tile_padding = 5;
constexpr float tile_gap = 2;

enum class Detail : u8 { AllNames, NoAllocations, OnlyLaunches };

bool is_lesser(Kind kind) {
    return kind == Kind::Allocate || kind == Kind::Free;
}

/// A click goes to the last at which the arrays are known.
std::size_t step_to_show(std::span<const ProgramStep> steps) {
    std::size_t index = steps.size() - 1;
    while (index > 0 && !steps[index].is_exact) --index;
    return index;
}

/// One step that stands for all of a tile's.
ProgramStep summed_up(std::span<const ProgramStep> steps) {
    ProgramStep step = steps[step_to_show(steps)];
    step.times = times_of(steps);
    if (steps.size() > 1) std::tie(step.array, step.bytes) = std::pair(std::nullopt, 0);
    return step;
}

std::string tile_text(const Plan& plan, const ProgramStep& step, Detail detail) {
    const bool is_named = step.kind == Kind::Launch || detail == Detail::AllNames ||
                          (detail == Detail::NoAllocations && !is_lesser(step.kind));
    std::string text = signs[static_cast<std::size_t>(step.kind)];
    const std::string name = step.kernel.empty() && step.array ? plan.arrays[*step.array].name : step.kernel;
    if (is_named && !name.empty()) text += " " + shortened(name, scaled(longest_name));
    if (step.times > 1) text += " × " + grouped(step.times);
    return text;
}

void draw_tile(const Plan& plan, const ProgramStep& step, const std::string& text, ImVec2 low, ImVec2 high,
               float alpha) {
    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    const float rounding = ImGui::GetStyle().FrameRounding;
    ImVec4 ink = is_lesser(step.kind) ? look().dim : look().text;
    if (step.kind == Kind::Launch) {
        const render::Color fill = look().palette->cells[render::color_of_device(plan, step.device)];
        canvas.AddRectFilled(low, high, packed(to_imgui(fill), alpha), rounding);
        ink = alpha < 1 ? look().text : to_imgui(render::Color::hex(fill.brightness() > 0.47F ? 0x11141A : 0xFFFFFF));
    } else if (is_lesser(step.kind)) {
        canvas.AddRect(low, high, packed(look().dim, 0.45F * alpha), rounding);
    } else {
        canvas.AddRectFilled(low, high, packed(look().dim, 0.3F * alpha), rounding);
    }
    const ImVec2 at{low.x + scaled(tile_padding), std::round((low.y + high.y - ImGui::GetFontSize()) / 2 - scaled(1))};
    canvas.AddText(at, packed(ink, std::max(alpha, 0.55F)), text.c_str());
}

void describe(const Outcome& outcome, std::span<const ProgramStep> steps, std::size_t first) {
    const Plan& plan = *outcome.plan;
    const ProgramStep step = summed_up(steps);
    const WithFont font(look().regular, text_size);
    // Above the timeline and its header, so that it hides neither.
    const float width = scaled(380);
    const float left =
        std::clamp(ImGui::GetMousePos().x - width / 2, 0.0F, std::max(ImGui::GetIO().DisplaySize.x - width, 0.0F));
    ImGui::SetNextWindowPos({left, ImGui::GetWindowPos().y - ImGui::GetFrameHeightWithSpacing() - scaled(4)},
                            ImGuiCond_Always, {0, 1});
    ImGui::SetNextWindowSize({width, 0});
    ImGui::BeginTooltip();
    paragraph(capitalised(step_text(plan, step)));
    std::string place = steps.size() == 1 ? fmt::format("Step {}", first)
                                          : fmt::format("Steps {} to {}", first, first + steps.size() - 1);
    if (plan.program->devices > 1) place += fmt::format(", device {}", step.device);
    if (line_within(step.line) > 0) place += ", " + plan.line_name(step.line);
    paragraph(place, look().dim);
    const Source& source = step.line < lines_a_source ? outcome.job.source : plan.source_of(step.line);
    if (const std::string_view code = trim(line_text(source.text, line_within(step.line))); !code.empty())
        code_paragraph(code.substr(0, 200));
    if (step.kind == Kind::Launch && !steps.back().launch)
        paragraph(steps.size() == 1 ? "It ran, but its threads were not recorded."
                                    : "All ran, but not all were recorded.",
                  look().dim);
    paragraph(step.is_exact ? "Click to see the arrays as they then were." : "What the arrays then held was not kept.",
              look().dim);
    ImGui::EndTooltip();
}

bool is_at_fault(const Analysis& analysis, const ProgramStep& step) {
    return std::ranges::any_of(analysis.findings, [&](const Finding& finding) {
        return finding.is_error() && line_within(finding.line) > 0 && finding.line == step.line &&
               (!finding.array || !step.array || finding.array == step.array || finding.array == step.source);
    });
}

} // namespace

void TimelineBar::draw() {
    const Outcome* const outcome = run_.outcome();
    if (outcome == nullptr || !outcome->plan->program || outcome->plan->program->steps.empty()) return;
    const Plan& plan = *outcome->plan;
    const u32 lanes = plan.program->devices;
    draw_header(plan);

    const WithFont font(look().regular, lanes > 4 ? small_size - 2 : small_size);
    const float lane_height = std::round(ImGui::GetFontSize() + scaled(lanes > 4 ? 2 : (lanes > 2 ? 5 : 9)));
    if (lanes > 1) {
        const ImVec2 corner = ImGui::GetCursorScreenPos();
        for (u32 lane = 0; lane < lanes; ++lane) {
            const float top = corner.y + lane_height * (static_cast<float>(lane) + 0.5F) - ImGui::GetFontSize() / 2;
            ImGui::GetWindowDrawList()->AddText({corner.x, std::round(top)}, packed(look().dim),
                                                fmt::format("device {}", lane).c_str());
        }
        ImGui::SetCursorPosX(ImGui::GetCursorPosX() + button_width("device 0") - scaled(6));
    }
    const float room = std::max(ImGui::GetContentRegionAvail().x, 1.0F);
    lay_out(plan, room);
    const bool scrolls = tiles_.back().right > room;
    const float height = lane_height * static_cast<float>(lanes) + (scrolls ? ImGui::GetStyle().ScrollbarSize : 0);
    if (ImGui::BeginChild("timeline", {room, height}, ImGuiChildFlags_None, ImGuiWindowFlags_HorizontalScrollbar))
        draw_lanes(*outcome, lane_height);
    ImGui::EndChild();
}

void TimelineBar::draw_header(const Plan& plan) {
    const ProgramRun& program = *plan.program;
    const float right = ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x;
    label("Timeline");
    ImGui::SameLine();
    if (button("◂##earlier", "One step earlier ([)")) focus_.move_step(true);
    ImGui::SameLine(0, scaled(2));
    if (button("▸##later", "One step later (])")) focus_.move_step(false);
    ImGui::SameLine();
    const std::optional<std::size_t> step = focus_.step();
    if (!step) {
        std::string text = "The whole run. Click a step to see the arrays then.";
        if (program.steps_left_out > 0)
            text = fmt::format("The first {} steps of {}. Click one to see the arrays then.",
                               grouped(program.steps.size()), grouped(program.steps.size() + program.steps_left_out));
        return label(shortened(text, ImGui::GetContentRegionAvail().x));
    }
    const float back_width = button_width("Back to the end") + scaled(4);
    label(shortened(fmt::format("After step {}: {}", *step, step_text(plan, program.steps[*step])),
                    ImGui::GetContentRegionAvail().x - back_width - scaled(6)),
          look().text);
    ImGui::SameLine(right - back_width);
    if (accent_button("Back to the end", "Show the finished run (Esc)")) focus_.go_to_end();
}

void TimelineBar::lay_out(const Plan& plan, float room) {
    const std::tuple key(run_.serial(), room, look().scale);
    if (std::exchange(laid_out_for_, key) == key) return;
    const auto fits_with = [&](Detail detail) {
        tiles_.clear();
        float left = scaled(tile_gap);
        for (const auto steps : plan.program->steps | std::views::chunk_by(is_a_repeat)) {
            const std::size_t first = tiles_.empty() ? 0 : tiles_.back().end;
            std::string text = tile_text(plan, summed_up(steps), detail);
            const float right = std::ceil(left + ImGui::CalcTextSize(text.c_str()).x + 2 * scaled(tile_padding));
            tiles_.push_back({first, first + steps.size(), std::move(text), left, right});
            left = right + scaled(tile_gap);
        }
        return left <= room;
    };
    if (fits_with(Detail::AllNames) || fits_with(Detail::NoAllocations) || fits_with(Detail::OnlyLaunches)) return;
    fits_with(Detail::NoAllocations);
}

void TimelineBar::follow_step() {
    const std::optional<std::size_t> step = focus_.step();
    if (std::exchange(followed_step_, step) == step || !step) return;
    const Tile& tile = *std::ranges::upper_bound(tiles_, *step, {}, &Tile::end);
    if (tile.left < ImGui::GetScrollX() || tile.right > ImGui::GetScrollX() + ImGui::GetWindowWidth())
        ImGui::SetScrollX((tile.left + tile.right - ImGui::GetWindowWidth()) / 2);
}

void TimelineBar::draw_lanes(const Outcome& outcome, float lane_height) {
    const ProgramRun& program = *outcome.plan->program;
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const float first_seen = ImGui::GetScrollX();
    const float last_seen = first_seen + ImGui::GetWindowWidth();
    const bool is_clicked =
        ImGui::InvisibleButton("steps", {tiles_.back().right, lane_height * static_cast<float>(program.devices)});
    const bool is_hovered = ImGui::IsItemHovered();
    if (ImGui::IsWindowHovered() && ImGui::GetIO().MouseWheel != 0)
        ImGui::SetScrollX(first_seen - ImGui::GetIO().MouseWheel * scaled(120));
    follow_step();

    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    for (u32 lane = 0; lane < program.devices && program.devices > 1; ++lane) {
        const float top = corner.y + lane_height * static_cast<float>(lane);
        canvas.AddRectFilled({corner.x + first_seen, top + 1}, {corner.x + last_seen, top + lane_height - 1},
                             packed(look().panel));
    }
    const std::optional<std::size_t> chosen = focus_.step();
    for (auto tile = std::ranges::lower_bound(tiles_, first_seen, {}, &Tile::right);
         tile != tiles_.end() && tile->left < last_seen; ++tile) {
        const std::span steps = std::span(program.steps).subspan(tile->first, tile->end - tile->first);
        const ProgramStep step = summed_up(steps);
        const ImVec2 low{corner.x + tile->left, corner.y + lane_height * static_cast<float>(step.device) + 1};
        const ImVec2 high{corner.x + tile->right, low.y + lane_height - 2};
        const bool has_yet_to_come = chosen && *chosen < tile->first;
        const bool is_chosen = chosen && !has_yet_to_come && *chosen < tile->end;
        const bool is_under_mouse = is_hovered && ImGui::IsMouseHoveringRect(low, high);
        draw_tile(*outcome.plan, step, tile->text, low, high, has_yet_to_come ? 0.35F : 1);
        if (is_chosen || (is_under_mouse && step.is_exact))
            canvas.AddRect(low, high, packed(look().text), ImGui::GetStyle().FrameRounding, 0,
                           scaled(is_chosen ? 2 : 1));
        if (is_at_fault(outcome.analysis, step))
            canvas.AddCircleFilled({high.x - scaled(3), low.y + scaled(3)}, scaled(3.5F), packed(look().fault));
        if (!is_under_mouse) continue;
        if (!is_chosen) describe(outcome, steps, tile->first); // which would cover the legend of its picture
        if (is_clicked) focus_.go_to_step(tile->first + step_to_show(steps));
    }
}

} // namespace threadmap::window
