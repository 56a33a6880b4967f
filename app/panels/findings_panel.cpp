#include "panels/findings_panel.hpp"

#include "code/syntax/size_constants.hpp"
#include "judge/diagnose/diagnose.hpp"
#include "judge/diagnose/diff.hpp"
#include "widgets/widgets.hpp"

#include <fmt/format.h>

namespace threadmap::window {

constexpr std::size_t most_findings = 100;

void FindingsPanel::draw_title(const std::string& title, ImVec4 color, int line) {
    {
        const WithFont font(look().medium, text_size);
        paragraph(title, color);
    }
    if (line_within(line) == 0) return;
    const std::string place =
        line < lines_a_source ? fmt::format("line {}", line) : run_.outcome()->plan->line_name(line);
    beside_if_room(ImGui::CalcTextSize(place.c_str()).x);
    if (link(place, "Show this line")) focus_.scroll_to_line(line);
}

bool FindingsPanel::draw_remedy(const Remedy& remedy) {
    Job job = scene().job;
    if (remedy.kind == Remedy::Kind::Edit && accent_button(remedy.label, "Change the code; this can be undone")) {
        job.source.text = apply_edits(job.source.text, remedy.edits);
    } else if (remedy.kind == Remedy::Kind::Define &&
               accent_button("Give " + remedy.subject + " a value", "Add a field for this macro, starting at 16")) {
        put_setting(job.compiler.defines, remedy.subject, "16");
    } else {
        for (const std::string& kernel : remedy.choices)
            if (button(kernel, "Run this kernel")) job.launch = {.kernel = kernel};
    }
    if (job == scene().job) return false;
    editing_.set_job(job);
    return true;
}

bool FindingsPanel::draw_diagnostics(const std::vector<Diagnostic>& diagnostics) {
    for (std::size_t i = 0; i < diagnostics.size(); ++i) {
        const WithId each("diagnostic" + std::to_string(i));
        const Diagnostic& diagnostic = diagnostics[i];
        const bool is_here = scene().formula || diagnostic.file == scene().job.source.path;
        draw_title(diagnostic.is_warning ? "Warning" : "Cannot run",
                   diagnostic.is_warning ? look().warning : look().fault, is_here ? diagnostic.line : 0);
        if (!is_here && diagnostic.line > 0)
            paragraph(fmt::format("{}:{}", diagnostic.file, diagnostic.line), look().dim);
        paragraph(diagnostic.message);
        if (!diagnostic.excerpt.empty() && !diagnostic.is_warning) code_paragraph(trim(diagnostic.excerpt), look().dim);
        if (!diagnostic.hint.empty()) paragraph(diagnostic.hint, look().dim);
        if (!scene().formula && run_.is_current() && draw_remedy(diagnostic.remedy)) return true;
        ImGui::Separator();
    }
    return false;
}

void FindingsPanel::draw_refusal(const Refusal& refusal) {
    if (draw_diagnostics(refusal.diagnostics())) return;
    if (run_.outcome() != nullptr) paragraph("The picture is that of the last run that worked.", look().dim);
}

void FindingsPanel::draw_fix(const Fix& fix) {
    section(fix.description);
    // A long diff would push the button out of sight.
    ImGui::BeginDisabled(!run_.is_current());
    if (accent_button("Apply fix", "threadmap has run this change, and it removed the fault. It can be undone.")) {
        Job mended = apply_fix(run_.outcome()->job, fix);
        const std::optional<Formula> formula =
            scene().formula ? formula_giving(*scene().formula, mended) : std::nullopt;
        if (formula)
            editing_.set_formula(*formula);
        else
            editing_.set_job(std::move(mended));
    }
    ImGui::EndDisabled();
    for (const auto& [mark, text] : lines_to_show(fix.diff))
        code_paragraph(fmt::format("{} {}", mark, text),
                       mark == '+' ? look().good : (mark == '-' ? look().fault : look().dim));
    if (!fix.verified.empty()) paragraph(fix.verified, look().dim);
    if (!fix.caveat.empty()) paragraph(fix.caveat, look().warning);
}

void FindingsPanel::draw_finding(const Finding& finding) {
    const ImVec4 color = std::array{look().fault, look().warning, look().dim}[static_cast<int>(finding.severity)];
    const std::string title = capitalised(replace_all(std::string(name_of(finding.kind)), "_", " "));
    draw_title(finding.kind == FindingKind::ApiError ? "CUDA call refused" : title, color, finding.line);
    if (finding.array && finding.cell) {
        beside_if_room(ImGui::CalcTextSize("show").x);
        if (link("show", "Fly to a cell that shows it")) focus_.go_to(*finding.array, *finding.cell);
    }
    paragraph(finding.message);
    if (finding.cause.empty() && !finding.explanation.empty())
        for (const std::string_view line : split(finding.explanation, '\n'))
            line.starts_with(' ') ? code_paragraph(std::string(trim(line))) : paragraph(std::string(line), look().dim);
    for (const Witness& witness : finding.witnesses) {
        if (!link(capitalised(thread_text(*run_.outcome()->plan, witness.thread)) +
                      (line_within(witness.line) > 0 ? ", " + run_.outcome()->plan->line_name(witness.line) : ""),
                  "See all that this thread did"))
            continue;
        focus_.select_thread(witness.thread);
        focus_.scroll_to_line(witness.line);
    }
    if (finding.kind == FindingKind::SizeDependent &&
        button("Try other sizes", "See where it passes and where it fails"))
        tab_ = Tab::Sizes;
    if ((finding.kind == FindingKind::ProgramFailed || finding.kind == FindingKind::PrintfFormat) &&
        run_.outcome()->plan->program && button("Show the output", "What the program printed"))
        tab_ = Tab::Output;
    ImGui::Spacing();
}

void FindingsPanel::draw_unchecked(const Analysis& analysis) {
    for (const Unchecked& part : analysis.unchecked) {
        draw_title("Not checked", look().warning, 0);
        paragraph(part.what);
        paragraph(part.how, look().dim);
        ImGui::Spacing();
    }
}

void FindingsPanel::offer_smaller_sizes() {
    const bool is_large = run_.refusal() || (run_.outcome()->followed_main &&
                                             std::ranges::any_of(run_.outcome()->plan->arrays, [](const Array& array) {
                                                 return array.cells() > 1U << 16U;
                                             }));
    if (!is_large || scene().formula) return;
    for (SizeConstant size : run_.sizes()) {
        if (!size.is_worth_shrinking() || (run_.refusal() && size.value < 1 << 12)) continue;
        const s64 smaller = size.value > 1 << 15 ? 1024 : 64;
        if (!button(fmt::format("Shrink {} to {}##{}", size.name, smaller, size.line),
                    fmt::format("Line {} sets it to {}, which is too large to see cell by cell.", size.line,
                                grouped(size.value))))
            continue;
        Job job = scene().job;
        size.place.replacement = std::to_string(smaller);
        job.source.text = apply_edits(job.source.text, {size.place});
        return editing_.set_job(job);
    }
}

void FindingsPanel::draw() {
    if (run_.refusal()) {
        draw_refusal(*run_.refusal());
        return offer_smaller_sizes();
    }
    if (run_.outcome() == nullptr) return;
    const Analysis& analysis = run_.outcome()->analysis;
    for (const std::string& remark : remarks_on(analysis)) paragraph(remark, look().warning);
    const auto explained =
        std::ranges::find_if(analysis.findings, [](const Finding& finding) { return !finding.cause.empty(); });
    if (explained != analysis.findings.end()) {
        draw_title("Cause", look().accent, 0);
        paragraph(explained->explanation);
        if (explained->fix) draw_fix(*explained->fix);
        ImGui::Spacing();
        ImGui::Separator();
    }
    const std::size_t listed = std::min(analysis.findings.size(), most_findings);
    for (const bool is_symptom : {true, false})
        for (std::size_t i = 0; i < listed; ++i)
            if (const WithId each(i); analysis.findings[i].cause.empty() != is_symptom)
                draw_finding(analysis.findings[i]);
    if (listed < analysis.findings.size())
        paragraph("And " + counted(analysis.findings.size() - listed, "more finding") + ".", look().dim);
    if (!run_.is_complete())
        paragraph(run_.progress() != nullptr ? "Looking closer…" : "The closer look was cancelled.", look().dim);
    else if (analysis.findings.empty() && analysis.unchecked.empty() && run_.outcome()->plan->launches.empty())
        paragraph("Nothing is wrong with the program's CUDA calls.", look().dim);
    else if (analysis.findings.empty() && analysis.unchecked.empty())
        paragraph(scene().job.expect.empty() ? "Nothing is wrong with the mapping. The values were not checked."
                                             : "Nothing is wrong with the mapping or the values.",
                  look().dim);
    if (run_.is_complete()) draw_unchecked(analysis);
    if (draw_diagnostics(run_.outcome()->warnings)) return;
    offer_smaller_sizes();
}

} // namespace threadmap::window
