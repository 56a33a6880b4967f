#include "panels/source_panel.hpp"

#include "code/module/compiled.hpp"
#include "widgets/editor.hpp"
#include "widgets/widgets.hpp"

namespace threadmap::window {
namespace {

std::vector<LineMark> marks_of(const Scene& scene, const workspace::LiveRun& run, const Focus& focus) {
    std::vector<LineMark> marks;
    if (focus.line() != 0)
        marks.push_back({focus.line(), look().accent, "Click again to stop lighting this line's cells"});
    if (run.refusal()) {
        for (const Diagnostic& diagnostic : run.refusal()->diagnostics())
            if (scene.formula || diagnostic.file == scene.job.source.path)
                marks.push_back({diagnostic.line, diagnostic.is_warning ? look().warning : look().fault,
                                 diagnostic.message, diagnostic.column});
    } else if (run.outcome() != nullptr && run.is_current()) {
        for (const Finding& finding : run.outcome()->analysis.findings) {
            if (!finding.is_error()) continue;
            marks.push_back({finding.line, look().fault, finding.message});
            for (const Witness& witness : finding.witnesses)
                marks.push_back({witness.line, look().fault, finding.message});
        }
    }
    for (const int line : focus.lit_lines) marks.push_back({line, look().accent});
    if (focus.marked_line() != 0) marks.push_back({focus.marked_line(), look().text});
    return marks;
}

/// Those in one source, by their numbers there.
std::vector<LineMark> marks_within(std::vector<LineMark> marks, std::size_t source) {
    std::erase_if(marks, [&](const LineMark& mark) { return std::cmp_not_equal(mark.line / lines_a_source, source); });
    for (LineMark& mark : marks) mark.line = line_within(mark.line);
    return marks;
}

std::string file_name(const Source& source) {
    return std::filesystem::path(source.path).filename();
}

std::string with_launch_code(const Formula& formula) {
    try {
        return to_job(formula).source.text + "\n" + launch_code(formula);
    } catch (const Refusal&) {
        return "";
    }
}

} // namespace

std::span<const Source> SourcePanel::other_sources() const {
    if (run_.outcome() == nullptr) return {};
    return run_.outcome()->plan->other_sources;
}

void SourcePanel::draw_source_menu() {
    if (chip("Files ▾", false, "The program's other sources, to read")) ImGui::OpenPopup("sources");
    if (!ImGui::BeginPopup("sources")) return;
    for (std::size_t i = 0; i <= other_sources().size(); ++i) {
        const WithId each(i);
        const Source& source = i == 0 ? editing_.scene().job.source : other_sources()[i - 1];
        if (ImGui::Selectable(file_name(source).c_str(), i == shown_)) shown_ = i;
        tip(source.path);
    }
    ImGui::EndPopup();
}

void SourcePanel::draw_header(const std::string& text, bool& shows_launch) {
    if (chip(shows_launch ? "▴###launch" : "Launch ▾###launch", false, "Fold or unfold the sizes and the launch"))
        shows_launch = !shows_launch;
    ImGui::SameLine(0, scaled(2));
    const bool is_formula = editing_.scene().formula.has_value();
    const float right = ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x;
    const float buttons = button_width("Copy") + (is_formula ? button_width("Edit as code") : 0) +
                          (other_sources().empty() ? 0 : button_width("Files ▾"));
    std::string name = is_formula ? "The code that runs" : file_name(editing_.scene().job.source);
    if (editing_.has_unsaved_code()) name += "  •  edited";
    if (shown_ > 0) name = file_name(other_sources()[shown_ - 1]) + "  •  read-only";
    label(shortened(name, ImGui::GetContentRegionAvail().x - buttons));
    ImGui::SameLine(right - buttons);
    if (!other_sources().empty()) {
        draw_source_menu();
        ImGui::SameLine(0, 0);
    }
    if (is_formula) {
        if (chip("Edit as code", false, "Leave the menus behind and change the kernel itself"))
            notices_.attempt([&] { editing_.set_job(job_of(editing_.scene())); });
        ImGui::SameLine(0, 0);
    }
    if (!chip("Copy", false, is_formula ? "Copy the kernel and its launch" : "Copy the code")) return;
    ImGui::SetClipboardText(text.c_str());
    notices_.tell("Copied.");
}

void SourcePanel::draw_variables(const render::Diagram& diagram) {
    const float top = ImGui::GetCursorPosY();
    const std::vector<Setting>* const variables = diagram.variables();
    paragraph(capitalised(thread_text(diagram.plan(), diagram.thread())) + ", after this step", look().dim);
    code_paragraph(variables != nullptr ? to_string(*variables, "  ") : "");
    variables_height_ = ImGui::GetCursorPosY() - top;
}

int SourcePanel::line_to_show(std::span<const LineStep> steps) {
    int wanted = 0;
    if (const Outcome* const outcome = run_.outcome(); outcome != nullptr && !outcome->plan->launches.empty()) {
        const Kernel& kernel = outcome->plan->code->kernels[outcome->plan->launches.front().kernel];
        if (std::exchange(kernel_, kernel.name) != kernel.name && kernel.line < lines_a_source &&
            !ImGui::IsAnyItemActive())
            wanted = kernel.line;
    }
    if (const int line = steps.empty() ? 0 : steps.back().line; std::exchange(stepped_line_, line) != line && line != 0)
        wanted = line;
    const int asked = focus_.take_line_to_scroll_to();
    return asked != 0 ? asked : wanted;
}

void SourcePanel::draw(bool is_presenting, bool& shows_launch) {
    const render::Diagram* const diagram = run_.picture() ? run_.picture()->diagram.get() : nullptr;
    const std::span<const LineStep> steps = diagram != nullptr ? diagram->steps_shown() : std::span<const LineStep>{};
    const int wanted_line = line_to_show(steps);
    if (wanted_line != 0) shown_ = wanted_line / lines_a_source;
    if (shown_ > other_sources().size()) shown_ = 0;
    const std::size_t shown = shown_;
    const std::optional<Formula>& formula = editing_.scene().formula;
    const bool is_compiled = !editing_.scene().job.compiler.ptx.empty(); // an edit would not change what runs
    const bool is_read_only = formula || shown > 0 || is_compiled;
    std::string copy = formula ? with_launch_code(*formula) : (is_compiled ? editing_.code() : "");
    if (shown > 0) copy = other_sources()[shown - 1].text;
    if (!is_presenting) draw_header(is_read_only ? copy : editing_.code(), shows_launch);

    const WithId scope(shown);

    ImGui::BeginChild("editor",
                      {0, steps.empty() ? 0 : -std::min(variables_height_, ImGui::GetContentRegionAvail().y / 2)});
    const EditorEvents events = draw_editor(is_read_only ? copy : editing_.code(), is_read_only,
                                            marks_within(marks_of(editing_.scene(), run_, focus_), shown),
                                            line_within(wanted_line), is_presenting ? 0.7F : 1);
    ImGui::EndChild();
    if (!steps.empty()) draw_variables(*diagram);
    focus_.pointed_line = events.pointed_line == 0 ? 0 : static_cast<int>(shown) * lines_a_source + events.pointed_line;
    if (events.changed) {
        focus_.light_line(0);
        focus_.scroll_to_line(0);
    }
    if (events.clicked_line == 0) return;
    const int line = static_cast<int>(shown) * lines_a_source + events.clicked_line;
    focus_.light_line(focus_.line() == line ? 0 : line);
}

} // namespace threadmap::window
