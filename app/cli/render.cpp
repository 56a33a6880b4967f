#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "pipeline/contents.hpp"
#include "render/axis_roles.hpp"
#include "render/figure.hpp"
#include "render/headless_gl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace threadmap::cli {
namespace {

render::Size size_from(const std::string& text) {
    render::Size size{render::default_figure_width, 0};
    if (text.empty()) return size;
    const char* const end = text.data() + text.size();
    std::from_chars_result parsed = std::from_chars(text.data(), end, size.width);
    const bool has_height = parsed.ec == std::errc() && parsed.ptr != end && *parsed.ptr == 'x';
    if (has_height) parsed = std::from_chars(parsed.ptr + 1, end, size.height);
    if (parsed.ec != std::errc() || parsed.ptr != end || (has_height && size.height == 0))
        throw Refusal("--size takes WIDTHxHEIGHT or WIDTH, not '" + text + "'");
    return size;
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
    if (picture.threads) return;
    const std::vector<render::AxisRole> axes = render::axis_roles(picture.array(), view);
    std::vector<std::string> names = view.axes;
    for (const Cut& cut : view.cuts) names.push_back(cut.axis);
    for (const std::string& name : names)
        if (name != "-" && !std::ranges::contains(axes, name, &render::AxisRole::name))
            throw Refusal(fmt::format("{} has no axis called '{}'", picture.array().name, name));
}

} // namespace

Status render(const Arguments& arguments) {
    const render::Format format = render::format_of(arguments.output);
    const render::Size size = size_from(arguments.size);
    if (!arguments.animate.empty() &&
        (format != render::Format::Gif || (arguments.animate != "playback" && arguments.animate != "orbit")))
        throw Refusal("--animate takes playback or orbit, and needs a .gif file");
    const Scene scene = scene_from(arguments.inputs.front(), arguments);
    View view = view_from(scene, arguments);

    Terminal terminal;
    const render::HeadlessGl gl;
    Runner runner(gl.for_engine());
    RunOptions options = arguments.run;
    options.depth = Depth::Errors;
    const Outcome outcome = runner.run(job_of(scene), options, terminal.progress());
    if (!view.array.empty()) view.array = outcome.plan->arrays[array_named(*outcome.plan, view.array, "--show")].name;
    terminal.progress().begin("Drawing");
    const render::PicturePtr picture = render::gather(outcome, view, terminal.progress());
    require_known_names(*picture, view);
    render::Renderer renderer;
    if (format == render::Format::Gif) {
        render::Animation animation(picture, view, size,
                                    arguments.animate == "orbit" ? render::Animation::Kind::Orbit
                                                                 : render::Animation::Kind::Playback,
                                    terminal.progress());
        while (animation.add_frame(renderer, terminal.progress())) {
        }
        write_file(arguments.output, animation.finish());
    } else {
        write_file(arguments.output, render::still_figure(renderer, picture, view, size, format));
    }
    return Status::Passed;
}

} // namespace threadmap::cli
