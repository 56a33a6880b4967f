#include "panels/cost_panel.hpp"

#include "widgets/widgets.hpp"

#include <fmt/format.h>

#include <map>

namespace threadmap::window {
namespace {

ImU32 color_of_unit(u32 unit) {
    return packed(to_imgui(look().palette->cells[unit % render::categories]));
}

bool has_lane(cpu::LaneMask mask, u32 lane) {
    return (mask >> lane & 1U) != 0;
}

/// Draws the row of lanes, and returns the corner under it.
ImVec2 draw_lanes(const Request& request, float step) {
    paragraph("Lanes 0 to 31", look().dim);
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    for (u32 lane = 0; lane < warp_size; ++lane) {
        const ImVec2 low{corner.x + step * static_cast<float>(lane), corner.y};
        const ImVec2 high{low.x + step - 1, low.y + scaled(14)};
        if (has_lane(request.strays, lane))
            canvas.AddRect(low, high, packed(look().fault));
        else if (has_lane(request.lanes, lane))
            canvas.AddRectFilled(low, high, color_of_unit(request.unit_of[lane]));
        else
            canvas.AddRect(low, high, packed(look().dim, 0.5F));
        if (has_lane(request.lanes, lane) && ImGui::IsWindowHovered() && ImGui::IsMouseHoveringRect(low, high))
            ImGui::SetTooltip("Lane %u: byte %lld", lane, static_cast<long long>(request.offsets[lane]));
    }
    return {corner.x, corner.y + scaled(14)};
}

void draw_sectors(const Request& request, float width) {
    const float step = width / warp_size;
    const ImVec2 under = draw_lanes(request, step);
    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    std::map<s64, float> lefts;
    for (u32 lane = 0; lane < warp_size; ++lane)
        if (has_lane(request.lanes & ~request.strays, lane)) lefts[request.places[lane]];
    const float box = width / static_cast<float>(std::max<std::size_t>(lefts.size(), 4));
    const float inside = box - std::min(scaled(4), box / 4);
    const float top = under.y + scaled(44);
    for (float left = under.x; auto& entry : lefts) entry.second = std::exchange(left, left + box);
    for (const auto& entry : lefts)
        canvas.AddRectFilled({entry.second, top}, {entry.second + inside, top + scaled(22)}, packed(look().dim, 0.3F));
    for (u32 lane = 0; lane < warp_size; ++lane) {
        if (!has_lane(request.lanes & ~request.strays, lane)) continue;
        const float byte = inside / sector_bytes;
        const float left =
            lefts[request.places[lane]] + byte * static_cast<float>(request.offsets[lane] % sector_bytes);
        const float right = left + std::max(byte * static_cast<float>(request.bytes), 1.0F);
        const ImU32 color = color_of_unit(request.unit_of[lane]);
        canvas.AddRectFilled({left, top}, {right, top + scaled(22)}, color);
        canvas.AddLine({under.x + step * (static_cast<float>(lane) + 0.5F), under.y}, {(left + right) / 2, top}, color);
    }
    ImGui::Dummy({width, scaled(80)});
    paragraph(fmt::format("{} of 32 bytes fetched, where {} would do. Grey bytes are wasted.",
                          counted(request.units, "sector"), request.ideal_units));
}

void draw_banks(const Request& request, float width) {
    const float step = width / warp_size;
    const ImVec2 under = draw_lanes(request, step);
    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    const float top = under.y + scaled(34);
    const float height = std::min(scaled(12), scaled(160) / static_cast<float>(std::max(request.units, 1U)));
    const auto fill = [&](s64 bank, u32 unit, ImU32 color) {
        const ImVec2 low{under.x + step * static_cast<float>(bank % bank_count),
                         top + height * static_cast<float>(unit)};
        canvas.AddRectFilled(low, {low.x + step - 1, low.y + height - 1}, color);
    };
    for (u32 unit = 0; unit < request.units; ++unit)
        for (s64 bank = 0; bank < bank_count; ++bank) fill(bank, unit, packed(look().dim, 0.2F));
    for (u32 lane = 0; lane < warp_size; ++lane) {
        if (!has_lane(request.lanes & ~request.strays, lane)) continue;
        const ImU32 color = color_of_unit(request.unit_of[lane]);
        for (s64 word = 0; word < ceil_div<s64>(request.bytes, bank_bytes); ++word)
            fill(request.places[lane] + word, request.unit_of[lane], color);
        canvas.AddLine({under.x + step * (static_cast<float>(lane) + 0.5F), under.y},
                       {under.x + step * (static_cast<float>(request.places[lane]) + 0.5F), top}, color);
    }
    ImGui::Dummy({width, scaled(48) + height * static_cast<float>(request.units)});
    paragraph(fmt::format("{}, where {} would do. Each row is a wavefront, and each column a bank.",
                          counted(request.units, "wavefront"), request.ideal_units));
}

} // namespace

void CostPanel::draw() {
    if (run_.outcome() == nullptr) return;
    const Analysis& analysis = run_.outcome()->analysis;
    if (!analysis.cost)
        return paragraph(!analysis.why_no_cost.empty()
                             ? "Not counted: " + analysis.why_no_cost
                             : (run_.is_complete() ? "Nothing ran that could be counted." : "Counting…"),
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
                                      false, ImGuiSelectableFlags_SpanAllColumns)) {
                    focus_.scroll_to_line(line.line);
                    wanted_ = {line.line, is_shared, is_load};
                }
                tip(fmt::format("{} at {}. Click to see one.", counted(traffic.requests, "request"),
                                run_.outcome()->plan->line_name(line.line)));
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
    draw_warp();
}

void CostPanel::draw_warp() {
    const Outcome& outcome = *run_.outcome();
    Selection at = focus_.threads().value_or(Selection{});
    if (at.launch >= outcome.plan->launches.size() || outcome.plan->launches[at.launch].threads() == 0) return;
    const Launch& launch = outcome.plan->launches[at.launch];
    section("One warp's access");
    auto block = static_cast<s64>(at.block);
    s64 warp = at.warp.value_or(at.thread.value_or(0) / warp_size);
    ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x / 2);
    bool moved = slider("##block", block, 0, static_cast<s64>(std::min<u64>(launch.grid.volume(), u64{1} << 60U)) - 1,
                        "block %lld", "Which block");
    ImGui::SameLine();
    ImGui::SetNextItemWidth(-1);
    moved |= slider("##warp", warp, 0, ceil_div<s64>(static_cast<s64>(launch.block.volume()), warp_size) - 1,
                    "warp %lld", "Which of its warps");
    at = {at.launch, static_cast<u64>(block), static_cast<u32>(warp)};
    if (moved) focus_.select(at);

    const WarpRequests* const found = requests_.get(
        {run_.serial(), at.launch, at.block, *at.warp}, [outcome, at, &runner = runner_](Progress& progress) {
            return warp_requests(*runner.optimized_plan(outcome, progress), *outcome.record, at.launch, at.block,
                                 *at.warp, progress);
        });
    if (found == nullptr) return paragraph(capitalised(requests_.error()), look().dim);
    if (found->requests.empty()) return paragraph("This warp makes no request.", look().dim);
    const auto is_shared = [&](const Request& request) {
        return outcome.plan->arrays[request.array].space == Space::Shared;
    };
    if (const auto wanted = std::exchange(wanted_, std::nullopt))
        request_ = std::ranges::find(found->requests, *wanted,
                                     [&](const Request& r) {
                                         return std::tuple(r.line, is_shared(r), r.kind == cpu::AccessKind::Read);
                                     }) -
                   found->requests.begin();
    request_ = std::min<s64>(request_, std::ssize(found->requests) - 1);
    const Request& request = found->requests[request_];
    const std::string what = fmt::format("{} {} {}", outcome.plan->line_name(request.line),
                                         request.kind == cpu::AccessKind::Read ? "reads" : "writes",
                                         outcome.plan->arrays[request.array].name);
    ImGui::SetNextItemWidth(-1);
    slider("##request", request_, 0, std::ssize(found->requests) - 1, replace_all(what, "%", "%%"),
           "Which of the warp's accesses, in order");
    (is_shared(request) ? draw_banks : draw_sectors)(request, ImGui::GetContentRegionAvail().x);
}

} // namespace threadmap::window
