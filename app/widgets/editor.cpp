#include "widgets/editor.hpp"

#include "widgets/widgets.hpp"

#include <imgui_internal.h>
#include <imgui_stdlib.h>

#include <algorithm>
#include <cctype>

namespace threadmap::window {
namespace {

/// One row on the screen: a line, or a part of one that was wrapped.
struct Row {
    std::size_t begin = 0;
    std::size_t end = 0;
    int line = 0;
    std::size_t line_begin = 0;
};

/// Breaks where the text field itself does.
std::vector<Row> rows_of(const std::string& text, float width) {
    std::vector<Row> rows;
    int line = 1;
    for (std::size_t begin = 0; begin <= text.size(); ++line) {
        const std::size_t end = std::min(text.find('\n', begin), text.size());
        std::size_t at = begin;
        do {
            const char* const stop =
                ImFontCalcWordWrapPositionEx(ImGui::GetFont(), ImGui::GetFontSize(), text.data() + at,
                                             text.data() + end, width, ImDrawTextFlags_WrapKeepBlanks);
            const std::size_t next = std::min(std::max<std::size_t>(stop - text.data(), at + 1), end);
            rows.push_back({std::exchange(at, next), next, line, begin});
        } while (at < end);
        begin = end + 1;
    }
    return rows;
}

float width_between(const std::string& text, std::size_t begin, std::size_t end) {
    return ImGui::GetFont()->CalcTextSizeA(ImGui::GetFontSize(), FLT_MAX, 0, text.data() + begin, text.data() + end).x;
}

void paint_tokens(ImDrawList& canvas, const std::string& text, const std::vector<Token>& tokens, const Row& row,
                  ImVec2 at) {
    auto token = std::ranges::upper_bound(tokens, row.begin, {}, &Token::end);
    for (; token != tokens.end() && token->offset < row.end; ++token) {
        const std::size_t begin = std::max(token->offset, row.begin);
        canvas.AddText({at.x + width_between(text, row.begin, begin) + 0.5F, at.y},
                       packed(to_imgui(render::color_of_code(*look().palette, *token))), text.data() + begin,
                       text.data() + std::min(token->end(), row.end));
    }
}

void underline(ImDrawList& canvas, const std::string& text, const Row& row, const LineMark& mark, ImVec2 at) {
    const std::size_t begin = row.line_begin + mark.column - 1;
    if (mark.column <= 0 || begin < row.begin || begin >= row.end) return;
    std::size_t end = begin + 1;
    while (end < row.end && (is_word_character(text[end]) || text[end] < 0)) ++end;
    const float y = at.y + ImGui::GetFontSize();
    canvas.AddLine({at.x + width_between(text, row.begin, begin), y}, {at.x + width_between(text, row.begin, end), y},
                   packed(mark.color), scaled(1.5F));
}

/// The field remembers its cursor while other code replaces the text, and loops for ever on one past the end.
void keep_cursor_within(const std::string& text) {
    ImGuiInputTextState* const state = ImGui::GetInputTextState(ImGui::GetID("##code"));
    if (state == nullptr) return;
    const int last = state->HasSelection() ? std::max(state->GetSelectionStart(), state->GetSelectionEnd()) : 0;
    if (std::max(state->GetCursorPos(), last) > std::ssize(text)) state->SetSelection(0, 0);
}

float scale_that_fits(const std::string& text) {
    const WithFont font(look().code, code_size);
    const float margins = ImGui::CalcTextSize("0000").x + scaled(10) + ImGui::GetStyle().ScrollbarSize;
    return ImGui::GetContentRegionAvail().x / (ImGui::CalcTextSize(text.c_str()).x * 1.04F + margins);
}

} // namespace

EditorEvents draw_editor(std::string& text, bool is_read_only, const std::vector<LineMark>& marks, int line_to_show,
                         float least_scale) {
    const WithFont font(look().code, code_size * std::clamp(scale_that_fits(text), least_scale, 1.0F));
    const ImGuiStyle& style = ImGui::GetStyle();
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const ImVec2 size = ImMax(ImGui::GetContentRegionAvail(), {scaled(80), scaled(40)});
    const ImVec2 far_corner{corner.x + size.x, corner.y + size.y};
    const float gutter =
        ImGui::CalcTextSize(std::to_string(std::max<s64>(std::ranges::count(text, '\n') + 1, 10)).c_str()).x +
        scaled(10);
    ImDrawList& behind = *ImGui::GetWindowDrawList();
    behind.AddRectFilled(corner, far_corner, packed(look().canvas), style.FrameRounding);

    const bool is_gutter_clicked = ImGui::InvisibleButton("lines", {gutter, size.y});
    const bool is_gutter_hovered = ImGui::IsItemHovered();
    ImGui::SameLine(0, 0);
    ImGui::PushStyleColor(ImGuiCol_Text, ImVec4{});
    ImGui::PushStyleColor(ImGuiCol_FrameBg, ImVec4{});
    keep_cursor_within(text);
    EditorEvents events;
    events.changed =
        ImGui::InputTextMultiline("##code", &text, {size.x - gutter, size.y},
                                  ImGuiInputTextFlags_WordWrap | (is_read_only ? ImGuiInputTextFlags_ReadOnly
                                                                               : ImGuiInputTextFlags_AllowTabInput));
    ImGui::PopStyleColor(2);
    // Escape would otherwise throw away all that was typed since the field was entered.
    if (ImGuiInputTextState* const state = ImGui::GetInputTextState(ImGui::GetID("##code"));
        state != nullptr && events.changed) {
        state->TextToRevertTo.resize(static_cast<int>(text.size() + 1));
        std::copy_n(text.c_str(), text.size() + 1, state->TextToRevertTo.Data);
    }
    const bool is_pointed_at =
        is_gutter_hovered || (ImGui::IsItemHovered() && (is_read_only || !ImGui::IsItemActive()));
    const bool is_text_clicked = is_read_only && ImGui::IsItemClicked();
    const ImVector<ImGuiWindow*>& children = ImGui::GetCurrentWindow()->DC.ChildWindows;
    if (children.empty()) return events;
    ImGuiWindow& field = *children.back();

    const ImVec2 origin{field.DC.CursorStartPos.x + style.FramePadding.x,
                        field.DC.CursorStartPos.y + style.FramePadding.y};
    const float width = field.ContentRegionRect.Max.x - origin.x - (field.ScrollbarY ? 0 : style.ScrollbarSize);
    const std::vector<Row> rows = rows_of(text, std::max(width, 1.0F));
    const std::vector<Token> tokens = tokenize(text);
    const float height = ImGui::GetFontSize();
    behind.PushClipRect(corner, far_corner, true);
    field.DrawList->PushClipRect(ImMax(field.ClipRect.Min, corner), ImMin(field.ClipRect.Max, far_corner));
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const Row& row = rows[i];
        const ImVec2 at{origin.x, origin.y + static_cast<float>(i) * height};
        const bool starts_line = row.begin == row.line_begin;
        if (starts_line && row.line == line_to_show && (at.y < corner.y || at.y + 4 * height > far_corner.y))
            ImGui::SetScrollY(&field, static_cast<float>(i) * height - size.y / 3);
        if (at.y + height < corner.y || at.y > far_corner.y) continue;
        const auto mark = std::ranges::find(marks, row.line, &LineMark::line);
        if (mark != marks.end()) {
            behind.AddRectFilled({corner.x, at.y}, {far_corner.x, at.y + height}, packed(mark->color, 0.16F));
            underline(*field.DrawList, text, row, *mark, at);
        }
        const std::string number = starts_line ? std::to_string(row.line) : "";
        behind.AddText({corner.x + gutter - scaled(3) - ImGui::CalcTextSize(number.c_str()).x, at.y},
                       mark != marks.end() ? packed(mark->color) : packed(look().dim, 0.6F), number.c_str());
        paint_tokens(*field.DrawList, text, tokens, row, at);
        if (ImGui::GetMousePos().y < at.y || ImGui::GetMousePos().y >= at.y + height) continue;
        if (is_pointed_at) events.pointed_line = row.line;
        if (is_gutter_clicked || is_text_clicked) events.clicked_line = row.line;
        if (is_gutter_hovered) {
            const WithFont regular(look().regular, text_size);
            ImGui::SetNextWindowSize({scaled(300), 0});
            ImGui::BeginTooltip();
            paragraph(mark != marks.end() && !mark->help.empty() ? mark->help
                                                                 : "Click to light the cells that this line touches");
            ImGui::EndTooltip();
        }
    }
    field.DrawList->PopClipRect();
    behind.PopClipRect();
    return events;
}

} // namespace threadmap::window
