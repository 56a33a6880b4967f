#include "window/source_panel.hpp"

#include "window/editor.hpp"
#include "window/widgets.hpp"

namespace threadmap::window {
namespace {

std::vector<LineMark> marks_of(Desk& desk) {
    std::vector<LineMark> marks;
    if (desk.view().line != 0)
        marks.push_back({desk.view().line, look().accent, "Click again to stop lighting this line's cells"});
    if (desk.run.refusal()) {
        for (const Diagnostic& diagnostic : desk.run.refusal()->diagnostics())
            if (desk.scene().formula || diagnostic.file == desk.scene().job.source.path)
                marks.push_back({diagnostic.line, diagnostic.is_warning ? look().warning : look().fault,
                                 diagnostic.message, diagnostic.column});
    } else if (desk.outcome() != nullptr && desk.run.is_current()) {
        for (const Finding& finding : desk.outcome()->analysis.findings) {
            if (!finding.is_error()) continue;
            marks.push_back({finding.line, look().fault, finding.message});
            for (const Witness& witness : finding.witnesses)
                marks.push_back({witness.line, look().fault, finding.message});
        }
    }
    return marks;
}

std::string with_launch_code(const Formula& formula) {
    try {
        return to_job(formula).source.text + "\n" + launch_code(formula);
    } catch (const Refusal&) {
        return "";
    }
}

void draw_header(Desk& desk, const std::string& text) {
    const bool is_formula = desk.scene().formula.has_value();
    const float right = ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x;
    const float buttons = button_width("Copy") + (is_formula ? button_width("Edit as code") : 0);
    const std::string name =
        is_formula ? "The code that runs" : std::filesystem::path(desk.scene().job.source.path).filename().string();
    label(shortened(name + (desk.document.has_unsaved_code() ? "  •  edited" : ""),
                    ImGui::GetContentRegionAvail().x - buttons));
    ImGui::SameLine(right - buttons);
    if (is_formula) {
        if (chip("Edit as code", false, "Leave the menus behind and change the kernel itself"))
            desk.attempt([&] { desk.set_job(job_of(desk.scene())); });
        ImGui::SameLine(0, 0);
    }
    if (!chip("Copy", false, is_formula ? "Copy the kernel and its launch" : "Copy the code")) return;
    ImGui::SetClipboardText(text.c_str());
    desk.tell("Copied.");
}

} // namespace

void draw_source_panel(Desk& desk) {
    std::string generated = desk.scene().formula ? with_launch_code(*desk.scene().formula) : "";
    if (!desk.is_presenting) draw_header(desk, desk.scene().formula ? generated : desk.scene().job.source.text);
    const bool is_formula = desk.scene().formula.has_value();
    const EditorEvents events = draw_editor(is_formula ? generated : desk.scene().job.source.text, is_formula,
                                            marks_of(desk), std::exchange(desk.line_to_show, 0));
    if (events.changed) desk.view().line = 0;
    if (events.clicked_line != 0) desk.view().line = desk.view().line == events.clicked_line ? 0 : events.clicked_line;
}

} // namespace threadmap::window
