#include "panels/cost_panel.hpp"

#include "widgets/widgets.hpp"

#include <fmt/format.h>

namespace threadmap::window {

void draw_costs(const workspace::LiveRun& run, Focus& focus) {
    if (run.outcome() == nullptr) return;
    const Analysis& analysis = run.outcome()->analysis;
    if (!analysis.cost)
        return paragraph(!analysis.why_no_cost.empty()
                             ? "Not counted: " + analysis.why_no_cost
                             : (run.is_complete() ? "Nothing ran that could be counted." : "Counting…"),
                         look().dim);
    const Cost& cost = *analysis.cost;
    if (ImGui::BeginTable("lines", 4, ImGuiTableFlags_SizingStretchProp | ImGuiTableFlags_BordersInnerH)) {
        for (const char* const title : {"Line", "Access", "Each", "Ideal"}) {
            ImGui::TableNextColumn();
            ImGui::TextDisabled("%s", title);
        }
        for (const LineCost& line : cost.lines) {
            const std::array kinds{line.memory.global_load, line.memory.global_store, line.memory.shared_load,
                                   line.memory.shared_store};
            for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
                const Traffic& traffic = kinds[kind];
                if (traffic.requests == 0) continue;
                const bool is_shared = kind >= 2;
                const bool is_load = kind % 2 == 0;
                const auto each = [&](u64 units) {
                    return static_cast<double>(units) / static_cast<double>(traffic.requests);
                };
                ImGui::TableNextColumn();
                if (ImGui::Selectable(fmt::format("{}{}##{}-{}", line_within(line.line),
                                                  line.line < lines_a_source ? "" : "*", line.line, kind)
                                          .c_str(),
                                      false, ImGuiSelectableFlags_SpanAllColumns))
                    focus.show_requests(line.line, is_shared, is_load);
                tip(fmt::format("{} at {}. Click to see one.", counted(traffic.requests, "request"),
                                run.outcome()->plan->line_name(line.line)));
                ImGui::TableNextColumn();
                ImGui::TextUnformatted(std::array{"global load", "global store", "shared load", "shared store"}[kind]);
                ImGui::TableNextColumn();
                ImGui::TextColored(traffic.units > (is_shared ? 1 : 2) * traffic.ideal_units ? look().warning
                                                                                             : look().text,
                                   "%.1f %s", each(traffic.units), is_shared ? "waves" : "sectors");
                ImGui::TableNextColumn();
                ImGui::Text("%.1f", each(traffic.ideal_units));
            }
        }
        ImGui::EndTable();
    }
    if (std::ranges::any_of(cost.lines, [](const LineCost& line) { return line.line >= lines_a_source; }))
        paragraph("* in another file", look().dim);
    paragraph(fmt::format("{} idle. {} of {} diverge.{}", counted(cost.idle_threads, "thread"),
                          grouped(cost.divergent_warps), counted(cost.warps, "warp"),
                          cost.coverage.blocks < cost.coverage.of
                              ? fmt::format(" Counted in {} of {} blocks.", grouped(cost.coverage.blocks),
                                            grouped(cost.coverage.of))
                              : ""),
              look().dim);
}

} // namespace threadmap::window
