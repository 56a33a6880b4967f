#include "draw/diagrams/light.hpp"

#include "draw/diagrams/diagram.hpp"

#include <fmt/format.h>
#include <ranges>

namespace threadmap::render {
namespace {

using Kind = Spot::Kind;

/// A count, as in a histogram, comes only from itself.
bool has_other_sources(const Trace& trace) {
    return !trace.sources.empty() && trace.sources != CellSets{{trace.cell.array, {trace.cell.cell}}};
}

class Lighter {
public:
    explicit Lighter(const Diagram& diagram)
        : diagram_(diagram), plan_(diagram.plan()),
          draws_touches_(diagram.panes.empty() || diagram.layout == Layout::Banks) {}

    /// With `is_faint`, as a background for something else.
    void add_threads(const Spot& spot, bool is_faint) {
        const u64 count = count_of(spot);
        const std::string name = name_of(spot);
        for (const Touch& touch : diagram_.log->touches)
            if (touch.thread - spot.thread < count) add(touch, is_faint);
        light.is_on = true;
        if (is_faint) return void(light.nearby = name);
        light.caption = diagram_.log->covers(plan_, spot.thread)
                            ? fmt::format("Lit: what {} reads and writes.", name)
                            : fmt::format("Select {} to see what it touches.", name);
        for (u64 i = 0; i < count; ++i) light.threads.insert(spot.thread + i);
        add_versions([&](const Version& version) { return version.thread - spot.thread < count; });
    }

    /// In the threads `among`, or in all.
    void add_line(int line, const std::optional<Spot>& among = {}) {
        const ThreadId first = among ? among->thread : 0;
        const u64 count = among ? count_of(*among) : plan_.threads();
        for (const Touch& touch : diagram_.log->touches)
            if (touch.line == line && touch.thread - first < count) add(touch, false);
        add_versions([&](const Version& version) { return version.line == line && version.thread - first < count; });
        light.lines = {light.line = line};
        light.is_on = true;
        light.caption =
            fmt::format("Lit: what {} reads and writes{}.", plan_.line_name(line),
                        among ? " in " + name_of(*among) : (diagram_.log->is_whole ? "" : " in " + block_name()));
    }

    void add_trace(const Trace& trace) {
        const auto add_all = [&](const CellSets& sets, Glow glow) {
            for (const auto& [array, cells] : sets)
                for (const s64 cell : cells) add({array, cell}, glow);
        };
        add_all(trace.sources, Glow::Read);
        add_all(trace.unset, Glow::Read);
        add_all(trace.through, Glow::Passed);
        add_all(trace.feeds.value_or(CellSets{}), Glow::Fed);
        if (trace.cell.array != no_array) light.cells[trace.cell] = trace.writer ? Glow::Written : Glow::Read;
        light.threads.insert(trace.threads.begin(), trace.threads.end());
        light.lines.insert(trace.lines.begin(), trace.lines.end());
        light.trace = trace;
        light.is_on = true;
        if (trace.cell.array == no_array) return;
        light.caption = trace_text(plan_, trace);
        add_users(trace.cell, !trace.writer);
    }

    /// Along the lines of the flow, both ways.
    void add_family(u32 version) {
        std::set<u32> later{version};
        for (const auto& [own, parents] : diagram_.flow->parents)
            if (std::ranges::any_of(parents, [&](u32 parent) { return later.contains(parent); })) later.insert(own);
        light.versions.insert(version);
        for (const auto& [own, parents] : diagram_.flow->parents | std::views::reverse)
            if (light.versions.contains(own)) light.versions.insert(parents.begin(), parents.end());
        light.versions.merge(later);
    }

    void add_cell(CellRef cell) {
        const std::optional<u32> version = version_of(cell);
        if (version && diagram_.has_all_values) return add_trace(trace_in(plan_, *diagram_.values, *version));
        const bool is_written = diagram_.outcome.record->arrays[cell.array].writes->at(cell.cell).count > 0;
        light.is_on = true;
        add(cell, is_written ? Glow::Written : Glow::Read);
        add_users(cell, !is_written);
    }

    std::optional<u32> version_of(CellRef cell) const {
        return diagram_.values ? diagram_.values->last_version(plan_, cell.array, cell.cell, diagram_.thread())
                               : std::nullopt;
    }

    void add_item(u32 index) {
        const SheetItem& item = diagram_.sheet->items[index];
        light = {.lines = item.lines,
                 .versions = {item.related.begin(), item.related.end()},
                 .caption = item.caption,
                 .is_on = true};
        light.versions.insert(index);
    }

    /// On a sheet, the item that holds the traced cell, or else those of the lit threads, line or cells.
    Light finish() {
        if (!diagram_.sheet || !light.is_on || !light.versions.empty()) return std::move(light);
        for (u32 i = 0; const SheetItem& item : diagram_.sheet->items) {
            if (light.trace && std::ranges::contains(item.cells, light.trace->cell)) {
                add_item(i);
                break;
            }
            const bool has_a_lit_cell =
                std::ranges::any_of(item.cells, [&](CellRef cell) { return light.cells.contains(cell); });
            if (item.thread && !light.trace && light.line == 0 ? light.threads.contains(*item.thread)
                                                               : has_a_lit_cell || item.lines.contains(light.line))
                light.versions.insert(i);
            ++i;
        }
        return std::move(light);
    }

    void add_step() {
        const std::span<const LineStep> steps = diagram_.steps_shown();
        if (steps.empty()) return;
        const Selection& focus = diagram_.focus;
        const auto is_focused = [&](ThreadId thread) {
            return thread - diagram_.thread() <
                   (focus.thread ? 1 : (focus.warp ? warp_size : diagram_.launch().block.volume()));
        };
        for (const LineStep& step :
             std::span(steps.data() + steps.size(), diagram_.course->steps.data() + diagram_.course->steps.size()))
            for (const Touch& touch : step.touches)
                if (touch.writes && !draws_touches_ && plan_.arrays[touch.array].space != Space::Shared)
                    add({touch.array, touch.cell}, Glow::Awaited);
        for (const LineStep& step : steps) {
            for (const Touch& touch : step.touches) add(touch, !is_focused(touch.thread));
            light.lines.insert(step.line);
        }
        add_versions([&](const Version& version) {
            return version.thread - diagram_.first_of_block() < diagram_.launch().block.volume() &&
                   version.interval == steps.front().interval && light.lines.contains(version.line);
        });
        light.is_on = true;
        light.nearby = "its other threads";
        const auto first = static_cast<u32>(steps.data() - diagram_.course->steps.data());
        light.steps = {first, first + steps.size()};
        light.caption =
            fmt::format("{}, step {} of {}{}: {}.", capitalised(block_name()),
                        std::min(diagram_.view.block_step + 1, diagram_.block_steps()), diagram_.block_steps(),
                        diagram_.course->is_cut_short ? " and more" : "", step_name(steps.front()));
    }

    Light light;

private:
    std::string block_name() const { return block_text(plan_, diagram_.focus.launch, diagram_.focus.block); }

    u64 count_of(const Spot& threads) const {
        const ThreadPlace place = plan_.place_of(threads.thread);
        const u64 rest = plan_.launches[place.launch].block.volume() - place.thread;
        return threads.kind == Kind::Thread ? 1 : std::min<u64>(rest, threads.kind == Kind::Warp ? warp_size : rest);
    }

    std::string name_of(const Spot& threads) const {
        if (threads.kind == Kind::Thread) return thread_text(plan_, threads.thread);
        const ThreadPlace place = plan_.place_of(threads.thread);
        return (threads.kind == Kind::Warp ? fmt::format("warp {} of ", place.warp()) : "") +
               block_text(plan_, place.launch, place.block);
    }

    std::string step_name(const LineStep& step) const {
        const std::vector<int>& barriers = diagram_.course->barrier_lines;
        if (diagram_.view.block_step_by == StepBy::Line) return plan_.line_name(step.line);
        if (step.interval < barriers.size()) return "up to the barrier at " + plan_.line_name(barriers[step.interval]);
        return barriers.empty() ? "the whole kernel, which has no barrier" : "after the last barrier";
    }

    void add(CellRef cell, Glow glow) {
        Glow& held = light.cells.try_emplace(cell, glow).first->second;
        held = std::max(held, glow);
    }

    void add(const Touch& touch, bool is_faint) {
        const CellRef cell{touch.array, touch.cell};
        if (is_faint) return add(cell, touch.writes ? Glow::WrittenNearby : Glow::ReadNearby);
        add(cell, touch.writes ? Glow::Written : Glow::Read);
        light.threads.insert(touch.thread);
        light.lines.insert(touch.line);
        if (draws_touches_) light.touches.emplace(touch.thread, cell, touch.writes);
    }

    /// The cell's own writers or readers, and what joins the lit threads to the lit cells.
    void add_users(CellRef cell, bool of_reads) {
        const bool is_shared = plan_.arrays[cell.array].space == Space::Shared;
        for (const Touch& touch : diagram_.log->touches)
            if (CellRef{touch.array, touch.cell} == cell && touch.writes != of_reads &&
                (!is_shared || touch.thread - diagram_.first_of_block() < diagram_.launch().block.volume())) {
                light.threads.insert(touch.thread);
                light.lines.insert(touch.line);
            }
        if (!draws_touches_) return;
        for (const Touch& touch : diagram_.log->touches)
            if (light.threads.contains(touch.thread) && light.cells.contains({touch.array, touch.cell}))
                light.touches.emplace(touch.thread, CellRef{touch.array, touch.cell}, touch.writes);
    }

    /// Those that pass the test, with what they were made from.
    template <typename Test> void add_versions(const Test& test) {
        if (!diagram_.flow) return;
        for (const auto& [own, parents] : diagram_.flow->parents)
            if (const Version& version = diagram_.values->versions()[own];
                version.kind != Version::Kind::Input && test(version)) {
                light.versions.insert(own);
                light.versions.insert(parents.begin(), parents.end());
            }
    }

    const Diagram& diagram_;
    const Plan& plan_;
    bool draws_touches_;
};

} // namespace

Spot Spot::of(const Plan& plan, const Selection& threads) {
    return {.kind = threads.thread ? Kind::Thread : (threads.warp ? Kind::Warp : Kind::Block),
            .thread = plan.thread_at(threads.launch, threads.block,
                                     threads.thread.value_or(threads.warp.value_or(0) * warp_size))};
}

Light light_of(const Diagram& diagram, const Spot& spot) {
    Lighter lighter(diagram);
    switch (spot.kind) {
    case Kind::Cell: lighter.add_cell(spot.cell); break;
    case Kind::Line: lighter.add_line(spot.line); break;
    case Kind::Square: lighter.add_item(spot.version); break;
    case Kind::Value:
        lighter.add_family(spot.version);
        lighter.add_trace(trace_in(diagram.plan(), *diagram.values, spot.version));
        if (!diagram.has_all_values) lighter.light.caption.clear(); // it would leave other blocks out
        break;
    default: lighter.add_threads(spot, false);
    }
    return lighter.finish();
}

Light standing_light(const Diagram& diagram) {
    Lighter lighter(diagram);
    const View& view = diagram.view;
    const Spot focus = Spot::of(diagram.plan(), diagram.focus);
    const bool is_selected = view.selection == diagram.focus;
    // These layouts show one warp or one block, so choosing it lights nothing.
    const bool is_of_a_warp = diagram.layout > Layout::Flow;
    const bool lights_selection =
        is_selected &&
        (focus.kind == Kind::Thread ||
         (!is_of_a_warp && (focus.kind == Kind::Warp || diagram.layout == Layout::Array || diagram.log->is_whole)));
    if (view.block_step >= 0) {
        lighter.add_step();
    } else if (diagram.trace) {
        if (lights_selection) lighter.add_threads(focus, true);
        lighter.add_trace(*diagram.trace);
        if (const std::optional<u32> version = lighter.version_of(diagram.trace->cell); version && diagram.flow)
            lighter.add_family(*version);
    } else if (view.line != 0 && (!is_of_a_warp || diagram.layout == Layout::Branches)) {
        lighter.add_line(view.line, is_selected ? std::optional(focus) : std::nullopt);
    } else if (lights_selection) {
        lighter.add_threads(focus, false);
    } else if (view.layout == Layout::Auto && diagram.layout == Layout::Array && diagram.sample &&
               has_other_sources(*diagram.sample) && diagram.fault == nullptr && view.color == ColorBy::Auto &&
               view.play_step < 0) {
        if (diagram.launch().grid.volume() > 1) lighter.add_threads(focus, true);
        lighter.add_trace(*diagram.sample);
    }
    return lighter.finish();
}

} // namespace threadmap::render
