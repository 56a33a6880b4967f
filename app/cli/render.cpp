#include "base/file_draft.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "draw/figures/figure.hpp"
#include "draw/panes/axis_roles.hpp"
#include "draw/render/headless_gl.hpp"

#include <fmt/format.h>

#include "cli/idle_view_flags.hpp"
#include "cli/outputs.hpp"
#include "draw/diagrams/choice.hpp"
#include <algorithm>

namespace threadmap::cli {
namespace {

render::Size size_from(const std::string& text) {
    if (text.empty()) return {render::default_figure_width, 0};
    const std::vector<std::string_view> sides = split(text, 'x');
    const std::optional<int> width = number_from<int>(sides.front());
    const std::optional<int> height = number_from<int>(sides.back());
    if (!width || !height || sides.size() > 2 || (sides.size() == 2 && height == 0))
        throw Refusal("--size takes WIDTHxHEIGHT or WIDTH, not '" + text + "'");
    return {*width, sides.size() == 2 ? *height : 0};
}

View view_from(const Scene& scene, const Arguments& arguments) {
    View view = scene.view;
    if (view.title.empty()) view.title = scene.lesson.title;
    for (const auto& [key, value] : arguments.view) {
        try {
            std::ranges::find(view_settings(), key, &ViewSetting::key)->set(view, value);
        } catch (const Refusal& refusal) {
            throw Refusal("--" + replace_all(key, "_", "-") + ": " + refusal.diagnostics().front().message,
                          refusal.diagnostics().front().hint);
        }
    }
    return view;
}

/// The window passes over names that an array lacks, as they may be meant for another; a flag is a mistake.
void require_known_names(const render::Picture& picture, const View& view) {
    if (view.selection && view.line == 0 && !render::valid_selection(picture.plan(), view))
        throw Refusal("--select: the launch has no such block, warp or thread");
    if (picture.threads || (picture.diagram && picture.diagram->arrays.size() > 1)) return;
    const std::vector<render::AxisRole> axes = render::axis_roles(picture.array(), view);
    std::vector<std::string> names = view.axes;
    for (const Cut& cut : view.cuts) names.push_back(cut.axis);
    for (const std::string& name : names)
        if (name != "-" && !std::ranges::contains(axes, name, &render::AxisRole::name))
            throw Refusal(fmt::format("{} has no axis called '{}'", picture.array().name, name));
}

Refusal unknown_step(const Plan& plan, s64 step) {
    if (!plan.program) return Refusal("--step: only a whole program has a timeline");
    if (step < std::ssize(plan.program->steps))
        return Refusal(fmt::format("--step: what the arrays held after step {} was not kept", step),
                       "Choose an earlier step.");
    return Refusal(
        fmt::format("--step: the program has {}, numbered from 0", counted(plan.program->steps.size(), "step")));
}

} // namespace

Status render(const Arguments& arguments) {
    const render::Format format = render::format_of(arguments.output);
    const render::Size size = size_from(arguments.size);
    if (!arguments.animate.empty() &&
        (format != render::Format::Gif || (arguments.animate != "playback" && arguments.animate != "orbit")))
        throw Refusal("--animate takes playback or orbit, and needs a .gif file");
    require_harmless_outputs(arguments);
    const Scene scene = scene_from(arguments.inputs.front(), arguments);
    View view = view_from(scene, arguments);

    Terminal terminal;
    const render::HeadlessGl gl;
    Runner runner(gl.for_engine());
    RunOptions options = arguments.run;
    options.depth = Depth::Map;
    Outcome outcome = runner.run(job_of(scene), options, terminal.progress());
    // A bank conflict chooses a layout.
    const bool needs_costs =
        view.layout == Layout::Auto && std::ranges::contains(outcome.plan->arrays, Space::Shared, &Array::space);
    options.depth = needs_costs ? Depth::Full : Depth::Errors;
    runner.deepen(outcome, options, terminal.progress());
    account_for_flags(outcome, arguments, terminal);
    if (const std::optional<std::size_t> step = render::valid_step(*outcome.plan, view))
        outcome = runner.at_step(outcome, outcome.plan->program->steps[*step], options, terminal.progress());
    else if (view.step >= 0 && find_setting(arguments.view, "step") != nullptr)
        throw unknown_step(*outcome.plan, view.step);
    if (!view.array.empty() && !render::names_several(*outcome.plan, view))
        view.array = outcome.plan->arrays[array_named(*outcome.plan, view.array, "--show")].name;
    terminal.progress().begin("Drawing");
    const render::PicturePtr picture = render::gather_with_diagram(outcome, view, runner, terminal.progress());
    require_known_names(*picture, view);
    terminal.warn(idle_view_flags(*picture, view, arguments.view, format));
    const auto motion = arguments.animate == "orbit" ? render::Motion::Orbit : render::Motion::Playback;
    render::Figure figure(picture, view, size, format, motion, runner, terminal.progress());
    FileDraft file(arguments.output);
    for (bool has_more = true; has_more; file.append(figure.take_bytes()))
        has_more = figure.advance(terminal.progress());
    file.finish();
    for (const std::string& note : figure.lost_notes())
        terminal.warn({{.message = "the note '" + note + "' is left out, as the picture does not show what it is about",
                        .is_warning = true}});
    return Status::Passed;
}

} // namespace threadmap::cli
