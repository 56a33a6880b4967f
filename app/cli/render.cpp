#include "base/file_draft.hpp"
#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "draw/figures/figure.hpp"
#include "draw/panes/axis_roles.hpp"
#include "draw/render/headless_gl.hpp"
#include "work/handout/slides.hpp"
#include "work/handout/web_page.hpp"
#include "work/scene/changes.hpp"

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

/// The flags of a view hold for every step of a lecture, unless the step says otherwise.
Scene scene_to_draw(const Arguments& arguments) {
    Scene scene = scene_from(arguments.inputs.front(), arguments);
    scene.view = view_from(scene.view, arguments);
    if (arguments.slide == 0) return scene;
    if (arguments.slide > scene.course.steps.size())
        throw Refusal("--slide: the scene has " + counted(scene.course.steps.size(), "step"));
    scene = scenes_of_steps(scene)[arguments.slide - 1];
    scene.view = view_from(scene.view, arguments);
    return scene;
}

Status write_page(const Arguments& arguments, Scene scene) {
    for (const Setting& slider : arguments.variations) put_setting(scene.course.sliders, slider.name, slider.value);
    Terminal terminal;
    Runner runner;
    if (!arguments.size.empty())
        terminal.warn({{.message = "--size has no effect, as a web page suits its screen", .is_warning = true}});
    Outcome planned = runner.prepare(job_of(scene), arguments.run, terminal.progress());
    account_for_flags(planned, arguments, terminal);
    write_file(arguments.output, handout::web_page(scene, runner, arguments.run, terminal.progress()));
    return Status::Passed;
}

Status write_slides(const Arguments& arguments, const Scene& scene) {
    Terminal terminal;
    const render::HeadlessGl gl;
    Runner runner(gl.for_engine());
    if (!arguments.size.empty())
        terminal.warn({{.message = "--size has no effect, as slides are 16:9", .is_warning = true}});
    Outcome planned = runner.prepare(job_of(scene), arguments.run, terminal.progress());
    account_for_flags(planned, arguments, terminal);
    write_file(arguments.output,
               handout::to_pdf(handout::slides_of(scene, runner, arguments.run, terminal.progress())));
    return Status::Passed;
}

} // namespace

Status render(const Arguments& arguments) {
    const bool is_a_page = has_ending(arguments.output, ".html") || has_ending(arguments.output, ".htm");
    const render::Format format = is_a_page ? render::Format::Svg : render::format_of(arguments.output);
    if (!is_a_page && !arguments.variations.empty()) throw Refusal("--vary makes a slider, and needs an .html file");
    const render::Size size = size_from(arguments.size);
    if (!arguments.animate.empty() &&
        (format != render::Format::Gif || (arguments.animate != "playback" && arguments.animate != "orbit")))
        throw Refusal("--animate takes playback or orbit, and needs a .gif file");
    require_harmless_outputs(arguments);
    const Scene scene = scene_to_draw(arguments);
    if (is_a_page) return write_page(arguments, scene);
    if (format == render::Format::Pdf && !scene.course.steps.empty()) return write_slides(arguments, scene);
    View view = scene.view;
    if (view.title.empty() && find_setting(arguments.view, "title") == nullptr) view.title = scene.lesson.title;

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
