#include "panels/inspector.hpp"

#include "widgets/widgets.hpp"

#include <fmt/format.h>

namespace threadmap::window {
namespace {

constexpr u32 most_listed = 1024;
constexpr std::size_t longest_line = 36;

/// Returns whether it was closed.
bool draw_title(const std::string& title) {
    const float right = ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x - button_width("×");
    {
        const WithFont font(look().medium, text_size + 1);
        ImGui::PushTextWrapPos(right);
        label(title, look().text);
        ImGui::PopTextWrapPos();
    }
    ImGui::SameLine(right);
    const WithId scope(title);
    return chip("×", false, "Let go of it (Esc)");
}

void draw_note_field(Focus& focus) {
    ImGui::SetNextItemWidth(-1);
    if (std::string text = focus.note();
        text_field("##note", text, "Your own label", "It is drawn in the picture, and in figures"))
        focus.set_note(text);
}

void draw_variables(const std::vector<Setting>& variables) {
    if (!variables.empty()) code_paragraph(to_string(variables, "  "), look().dim);
}

void draw_access(Focus& focus, const Plan& plan, const CellAccess& access) {
    if (link(capitalised(thread_text(plan, access.thread)),
             "See all that this thread did, and light its warp or block"))
        focus.select_thread(access.thread);
    const char* const verb = access.kind == cpu::AccessKind::Read
                                 ? "reads"
                                 : (access.kind == cpu::AccessKind::Write ? "writes" : "atomically updates");
    paragraph(fmt::format("{} {} at {}", verb, access.value, plan.line_name(access.line)), look().dim);
    if (ImGui::IsItemClicked()) focus.scroll_to_line(access.line);
    std::vector<std::string> lines;
    for (const Arithmetic& step : access.arithmetic) {
        std::string line = to_string(step);
        if (line.size() > longest_line && step.filled != step.formula)
            line = replace_all(line, " = " + step.filled + " =", "\n  = " + step.filled + " =");
        lines.push_back(step.name.empty() ? replace_all(line, " = ", " is ") : line);
    }
    if (!lines.empty()) code_paragraph(join(lines, "\n"));
    draw_variables(access.variables);
    ImGui::Spacing();
}

void draw_story(Focus& focus, const Plan& plan, const ThreadStory& story) {
    paragraph(story.summary);
    draw_variables(story.variables);
    if (story.accesses.empty() || !ImGui::BeginTable("accesses", 2, ImGuiTableFlags_BordersInnerV)) return;
    for (const bool reads : {true, false}) {
        ImGui::TableNextColumn();
        paragraph(counted(reads ? story.total_reads : story.total_writes, reads ? "read" : "write"), look().dim);
        for (const CellAccess& access : story.accesses) {
            if ((access.kind == cpu::AccessKind::Read) != reads) continue;
            const std::string cell = cell_text(plan.arrays[access.array], access.cell);
            if (!link(cell + (access.is_stray ? " ✗" : ""),
                      fmt::format("{} at {}{}", access.value, plan.line_name(access.line),
                                  access.is_stray ? ", out of bounds" : "")))
                continue;
            focus.go_to_access(access.array, access.cell, reads);
        }
    }
    ImGui::EndTable();
    if (story.accesses.size() < story.total_reads + story.total_writes)
        paragraph(fmt::format("The first {} are listed.", story.accesses.size()), look().dim);
}

} // namespace

std::optional<u32> Inspector::picked_array() const {
    return focus_.cell() ? run_.shown_outcome()->plan->find_array(focus_.cell()->array) : std::nullopt;
}

bool Inspector::has_a_subject() const {
    return run_.shown_outcome() != nullptr && (picked_array() || focus_.threads());
}

void Inspector::draw() {
    if (!has_a_subject()) return;
    if (const std::optional<Selection> selection = focus_.threads()) draw_selection(*selection);
    if (const std::optional<u32> array = picked_array()) draw_cell(*array, focus_.cell()->cell);
}

void Inspector::draw_cell(u32 array, s64 cell) {
    const Outcome& outcome = *run_.shown_outcome();
    if (draw_title(fmt::format("{}   offset {}", cell_text(outcome.plan->arrays[array], cell), cell)))
        focus_.let_go_of_cell();
    if (outcome.plan->launches.empty()) return paragraph("No thread wrote it.", look().dim);
    if (!focus_.is_tracing() && static_cast<u64>(cell) < outcome.plan->arrays[array].cells()) {
        if (button("Trace", "Light the cells that its value came from, and those that it goes into"))
            focus_.trace(array, cell);
        ImGui::SameLine();
    }
    draw_note_field(focus_);
    const CellQuery query{array, cell, focus_.shared_block(), limit_};
    const CellHistory* const history =
        history_.get({run_.shown_serial(), array, cell, query.shared_block, limit_},
                     [plan = outcome.plan, record = outcome.record, query](Progress& progress) {
                         return inspect_cell(*plan, *record, query, progress);
                     });
    if (history == nullptr)
        return paragraph(history_.error().empty() ? "Replaying…" : capitalised(history_.error()), look().dim);
    if (history->total_writes == 0) paragraph("No thread wrote it.", look().dim);
    for (const bool reads : {false, true}) {
        const std::vector<CellAccess>& accesses = reads ? history->reads : history->writes;
        const u64 total = reads ? history->total_reads : history->total_writes;
        if (total > 1 || (reads && total > 0)) section(counted(total, reads ? "read" : "write"));
        for (const CellAccess& access : accesses) draw_access(focus_, *outcome.plan, access);
        if (accesses.size() >= total) continue;
        paragraph(fmt::format("and {} more", grouped(total - accesses.size())), look().dim);
        if (limit_ < most_listed &&
            button(reads ? "List more##reads" : "List more", "Replay again, and list four times as many"))
            limit_ *= 4;
    }
}

void Inspector::draw_selection(const Selection& selection) {
    const Outcome& outcome = *run_.shown_outcome();
    const Plan& plan = *outcome.plan;
    const u32 in_block = selection.thread.value_or(selection.warp.value_or(0) * warp_size);
    const ThreadId thread = plan.thread_at(selection.launch, selection.block, in_block);
    const std::string block = block_text(plan, selection.launch, selection.block);
    const std::string title = selection.thread
                                  ? thread_text(plan, thread)
                                  : (selection.warp ? fmt::format("warp {} of {}", *selection.warp, block) : block);
    const bool is_closed = draw_title(capitalised(title));

    constexpr std::array<Choice, 3> reaches{{{"", "Thread", "Light one thread's cells"},
                                             {"", "Warp", "Light its warp's cells"},
                                             {"", "Block", "Light its block's cells"}}};
    int reach = selection.thread ? 0 : (selection.warp ? 1 : 2);
    Selection chosen = selection;
    if (choose_in_row("reach", reach, reaches)) {
        chosen.thread = reach == 0 ? std::optional(in_block) : std::nullopt;
        chosen.warp = reach == 1 ? std::optional(in_block / warp_size) : std::nullopt;
    }
    const Launch& launch = plan.launches[selection.launch];
    const u64 count =
        reach == 2 ? launch.grid.volume() : ceil_div<u64>(launch.block.volume(), reach == 1 ? warp_size : 1);
    auto number = static_cast<s64>(reach == 2 ? chosen.block : chosen.thread.value_or(chosen.warp.value_or(0)));
    beside_if_room(scaled(70));
    ImGui::SetNextItemWidth(-1);
    if (slider("##which", number, 0, static_cast<s64>(std::min<u64>(count, u64{1} << 60U)) - 1, "%lld",
               "Move to another")) {
        if (reach == 2)
            chosen.block = number;
        else
            (reach == 1 ? chosen.warp : chosen.thread) = static_cast<u32>(number);
    }
    if (chosen != selection) focus_.select(chosen);
    if (is_closed) focus_.let_go_of_threads();
    if (!picked_array()) draw_note_field(focus_);
    if (selection.thread) {
        const ThreadStory* const story = story_.get(
            {run_.shown_serial(), thread}, [kept = outcome.plan, record = outcome.record, thread](Progress& progress) {
                return thread_story(*kept, *record, thread, progress);
            });
        if (story != nullptr)
            draw_story(focus_, plan, *story);
        else
            paragraph(story_.error().empty() ? "Replaying…" : capitalised(story_.error()), look().dim);
    }
    ImGui::Separator();
}

} // namespace threadmap::window
