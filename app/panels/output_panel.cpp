#include "panels/output_panel.hpp"

#include "run/launch/step_text.hpp"
#include "widgets/widgets.hpp"

namespace threadmap::window {

namespace {

constexpr std::size_t tab_stop = 8;

constexpr std::array<Choice, 2> orders{{{"", "In order", "All that the program printed, on the host and the device"},
                                        {"", "By thread", "What each thread of the recorded launches printed"}}};

/// After a space if one is near the end, and never inside a character.
std::size_t end_of_row(std::string_view line, std::size_t columns) {
    if (line.size() <= columns) return line.size();
    if (const std::size_t space = line.rfind(' ', columns - 1); space != std::string_view::npos && space > columns / 2)
        return space + 1;
    std::size_t end = columns;
    while (end > 1 && (static_cast<u8>(line[end]) & 0xC0U) == 0x80) --end;
    return end;
}

std::string with_tabs_expanded(std::string_view line) {
    std::string text;
    for (const char byte : line)
        text.append(byte == '\t' ? tab_stop - text.size() % tab_stop : 1, byte == '\t' ? ' ' : byte);
    return text;
}

void draw_by_thread(const Outcome& outcome, Focus& focus) {
    const std::vector<PrintedText>& printed = outcome.record->printed;
    paragraph("By thread. On a GPU the order may differ.", look().dim);
    if (outcome.record->prints_left_out > 0)
        paragraph(counted(outcome.record->prints_left_out, "later call") + " left out.", look().warning);
    ImGui::BeginChild("printed", {}, ImGuiChildFlags_None, ImGuiWindowFlags_HorizontalScrollbar);
    ImGui::PushFont(look().code, code_size);
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(printed.size()));
    while (clipper.Step())
        for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
            ImGui::TextUnformatted(replace_all(std::string(trim(printed[i].text)), "\n", " ↵ ").c_str());
            if (ImGui::IsItemClicked()) focus.select_thread(printed[i].thread);
            tip(capitalised(thread_text(*outcome.plan, printed[i].thread)));
        }
    ImGui::PopFont();
    ImGui::EndChild();
}

} // namespace

void OutputPanel::draw(const Outcome& outcome, Focus& focus) {
    const bool threads_printed = !outcome.record->printed.empty();
    if (outcome.plan->program && threads_printed) row_of("order", is_by_thread_, orders);
    if (outcome.plan->program && !(is_by_thread_ && threads_printed))
        draw_program(outcome.plan->program);
    else
        draw_by_thread(outcome, focus);
}

void OutputPanel::draw_program(const std::shared_ptr<const ProgramRun>& program) {
    if (program != program_) std::tie(program_, columns_) = std::pair(program, 0);
    paragraph(ending_text(*program), program->has_finished && program->exit == 0 ? look().dim : look().fault);
    if (program->output.empty() && program->errors.empty()) return paragraph("It printed nothing.", look().dim);
    beside_if_room(ImGui::CalcTextSize("Copy").x);
    if (link("Copy", "Copy all that it printed")) ImGui::SetClipboardText((program->output + program->errors).c_str());
    ImGui::BeginChild("program");
    {
        const WithFont font(look().code, code_size);
        const float room = ImGui::GetWindowWidth() - ImGui::GetStyle().ScrollbarSize;
        const auto columns = static_cast<std::size_t>(std::max(room / ImGui::CalcTextSize("0").x, 8.0F));
        if (columns != columns_) lay_out(columns);
        ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, 0);
        ImGuiListClipper clipper;
        clipper.Begin(static_cast<int>(rows_.size()));
        while (clipper.Step())
            for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i)
                ImGui::TextColored(rows_[i].is_error ? look().warning : look().text, "%s", rows_[i].text.c_str());
        ImGui::PopStyleVar();
    }
    ImGui::EndChild();
}

void OutputPanel::lay_out(std::size_t columns) {
    columns_ = columns;
    rows_.clear();
    for (const bool is_error : {false, true}) {
        std::string text = replace_all(printable(is_error ? program_->errors : program_->output), "\r\n", "\n");
        if (text.empty()) continue;
        if (text.ends_with('\n')) text.pop_back();
        if (is_error) text.insert(0, rows_.empty() ? "stderr:\n" : "\nstderr:\n");
        for (const std::string_view line : split(text, '\n')) {
            const std::string expanded = with_tabs_expanded(line);
            std::string_view rest = expanded;
            do {
                const std::size_t end = end_of_row(rest, columns);
                rows_.push_back({std::string(rest.substr(0, end)), is_error});
                rest.remove_prefix(end);
            } while (!rest.empty());
        }
    }
}

} // namespace threadmap::window
