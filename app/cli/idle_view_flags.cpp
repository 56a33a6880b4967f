#include "cli/idle_view_flags.hpp"

#include "draw/diagrams/diagram.hpp"
#include "draw/panes/axis_roles.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap::cli {
namespace {

using render::AxisRole;
using render::Role;

class FlagChecker {
public:
    FlagChecker(const render::Picture& picture, const View& view, const std::vector<Setting>& flags)
        : picture_(picture), view_(view), flags_(flags) {}

    void check_launch_layout() {
        for (const char* key : {"show", "reads", "axes", "cut", "all_frames", "line", "shared_block", "shared_interval",
                                "play_by", "play_step"})
            idle_if(true, key, "the picture shows threads, not an array");
        beyond("frame", view_.frame, std::ssize(picture_.plan().launches), "the last launch");
    }

    void check_diagram(const render::Diagram& diagram) {
        for (const char* key : {"axes", "cut", "wrap", "frame", "all_frames", "block_gap", "layer_gap", "yaw", "pitch",
                                "only_faults", "play_by", "play_step", "shared_interval"})
            idle_if(diagram.panes.empty(), key, "this layout draws no whole array");
        const bool is_of_a_warp = diagram.layout > Layout::Flow;
        idle_if(diagram.panes.empty() && diagram.layout != Layout::Sectors && diagram.layout != Layout::Lanes, "reads",
                "this layout shows reads and writes alike");
        idle_if(diagram.layout == Layout::Branches || diagram.layout == Layout::Fragments, "show",
                "this layout draws no array of your choice");
        idle_if(diagram.layout == Layout::Banks, "play_step", "this layout shows one request");
        idle_if(is_of_a_warp && diagram.panes.empty(), "color", "this layout has colours of its own");
        idle_if(is_of_a_warp && diagram.panes.empty() && view_.labels != CellLabel::None, "labels",
                "this layout numbers lanes");
        idle_if(diagram.focus.block != view_.shared_block ||
                    (diagram.thread_row && diagram.thread_row->has_all_threads) ||
                    (diagram.flow && !diagram.flow->is_of_one_block),
                "shared_block", "it does not choose what is drawn here");
        idle_if(view_.line != 0 && diagram.layout != Layout::Branches && !diagram.sheet &&
                    !std::ranges::contains(diagram.log->touches, view_.line, &Touch::line),
                "line", "that line reads or writes nothing");
        if (view_.block_step >= 0) beyond("block_step", view_.block_step, diagram.block_steps(), "the last step");
        for (const char* key : {"trace", "line"})
            idle_if(view_.block_step >= 0 && (diagram.requests.empty() || key == std::string_view("trace")), key,
                    "--block-step takes its place");
        if (diagram.iterations() > 0)
            beyond("iteration", view_.iteration, static_cast<s64>(diagram.iterations()),
                   diagram.sheet ? "the last" : "the last request");
    }

    void check_axes() {
        const std::vector<AxisRole> axes = render::axis_roles(picture_.array(), view_);
        const bool is_flat_memory = view_.layout == Layout::Memory;
        for (const char* key : {"axes", "cut"}) idle_if(is_flat_memory, key, "memory is drawn flat");
        for (const Cut& cut : view_.cuts)
            if (const auto axis = std::ranges::find(axes, cut.axis, &AxisRole::name);
                axis != axes.end() && !is_flat_memory)
                beyond("cut", cut.last, axis->extent, "the last index of " + cut.axis);

        const auto has = [&](Role role) {
            return !is_flat_memory && std::ranges::contains(axes, role, &AxisRole::role);
        };
        for (const char* key : {"frame", "all_frames"}) idle_if(!has(Role::Frames), key, "no axis is drawn as frames");
        if (has(Role::Frames)) {
            idle_if(view_.all_frames, "frame", "all frames are drawn; add --no-all-frames");
            beyond("frame", view_.frame, std::ranges::find(axes, Role::Frames, &AxisRole::role)->extent,
                   "the last frame");
        }
        for (const char* key : {"yaw", "pitch", "layer_gap"})
            idle_if(!has(Role::Depth), key, "the picture is no volume");
        idle_if(has(Role::Down), "wrap", "the picture is no strip");
    }

    void check_parts_of_the_run(render::Format format) {
        const Plan& plan = picture_.plan();
        const bool is_shared = picture_.array().space == Space::Shared;
        for (const char* key : {"shared_block", "shared_interval"})
            idle_if(!is_shared, key, picture_.array().name + " is no shared array");
        if (is_shared && !plan.launches.empty()) {
            const auto widest =
                std::ranges::max_element(plan.launches, {}, [](const Launch& l) { return l.grid.volume(); });
            beyond("shared_block", static_cast<s64>(view_.shared_block), static_cast<s64>(widest->grid.volume()),
                   "the last block");
            beyond("shared_interval", view_.shared_interval, std::ssize(picture_.barrier_lines), "the last interval");
        }
        idle_if(view_.play_step < 0 && format != render::Format::Gif, "play_by", "there is no --play-step");
        if (picture_.playback)
            beyond("play_step", view_.play_step, static_cast<s64>(picture_.playback->steps()) + 1, "the last step");
        idle_if(view_.line != 0 && !picture_.diagram, "select", "--line takes its place");
        idle_if(picture_.lit && picture_.lit->totals.accesses + picture_.lit->totals.strays == 0, "line",
                fmt::format("that line {} nothing in {}", picture_.subject.reads ? "reads" : "writes",
                            picture_.array().name));
    }

    void idle_if(bool is_idle, const std::string& key, const std::string& why) {
        if (is_idle) warn(key, "has no effect: " + why);
    }

    std::vector<Diagnostic> warnings;

private:
    void warn(const std::string& key, const std::string& rest) {
        if (find_setting(flags_, key) != nullptr)
            warnings.push_back(
                {.message = fmt::format("--{} {}", replace_all(key, "_", "-"), rest), .is_warning = true});
    }

    void beyond(const std::string& key, s64 value, s64 count, const std::string& last) {
        if (value >= count)
            warn(key, fmt::format("asks for {}, but {} is {}, so that is drawn", value, last, count - 1));
    }

    const render::Picture& picture_;
    const View& view_;
    const std::vector<Setting>& flags_;
};

} // namespace

std::vector<Diagnostic> idle_view_flags(const render::Picture& picture, const View& view,
                                        const std::vector<Setting>& flags, render::Format format) {
    FlagChecker checker(picture, view, flags);
    checker.idle_if(!view.show_title, "title", "there is no heading");
    checker.idle_if(picture.subject.contents && view.color != ColorBy::Value && view.color != ColorBy::Auto, "color",
                    "no thread touched the array, so its contents are drawn");
    checker.idle_if(view.layout == Layout::Launch && !picture.threads, "layout", "there is no launch");
    checker.idle_if(!picture.diagram || picture.diagram->requests.empty(), "iteration", "the picture shows no request");
    checker.idle_if(view.block_step < 0 && format != render::Format::Gif, "block_step_by", "there is no --block-step");
    const std::string why_plain = picture.threads ? "the picture shows only threads" : "no launch ran to its end";
    checker.idle_if(!picture.diagram && view.layout > Layout::Launch && view.layout != Layout::Auto, "layout",
                    why_plain);
    for (const char* key : {"trace", "note", "block_step"}) checker.idle_if(!picture.diagram, key, why_plain);
    if (picture.diagram) {
        checker.check_diagram(*picture.diagram);
        if (picture.diagram->panes.size() == 1 && picture.diagram->layout != Layout::Banks) {
            checker.check_axes();
            checker.check_parts_of_the_run(format);
        }
    } else if (picture.threads) {
        checker.check_launch_layout();
    } else {
        checker.check_axes();
        checker.check_parts_of_the_run(format);
    }
    return checker.warnings;
}

} // namespace threadmap::cli
