#include "bench.hpp"
#include "draw/render/gl_info.hpp"
#include "draw/render/headless_gl.hpp"
#include "draw/render/renderer.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "work/workspace/live_run.hpp"

#include <fmt/format.h>
#include <glad/glad.h>

namespace threadmap::bench {
namespace {

/// The window's path from a changed scene to a finished frame, without the panels.
class Bench {
public:
    Bench(const render::HeadlessGl& gl, render::Size size) : runner(gl.for_engine()), size_(size) {}

    double seconds_to_show(const Scene& scene) {
        return seconds_for([&] {
            do {
                run_.follow(scene, BackendChoice::Auto);
                std::this_thread::yield();
                mailbox_.deliver();
            } while (!run_.is_current());
            if (run_.refusal()) throw Refusal(*run_.refusal());
            draw(scene.view, false);
        });
    }

    std::string orbit(Scene scene) {
        seconds_to_show(scene);
        while (!run_.is_complete() && run_.progress() != nullptr) mailbox_.deliver(), std::this_thread::yield();
        const double seconds =
            median_of(61, [&] { return scene.view.camera.yaw += 2.5F, seconds_for([&] { draw(scene.view, true); }); });
        return fmt::format("{:.0f} frames a second at {}x{}", 1 / seconds, size_.width, size_.height);
    }

    Runner runner;

private:
    void draw(const View& view, bool is_moving) {
        renderer_.draw(run_.picture(), view, {.size = size_, .is_moving = is_moving});
        glFinish();
    }

    render::Size size_;
    workspace::Mailbox mailbox_{[] {}};
    workspace::LiveRun run_{runner, mailbox_};
    render::Renderer renderer_;
};

/// From a new place of the pointer to the finished picture, across the output of a tiled matrix multiply.
void measure_pointing(Runner& runner, render::Size size) {
    Progress progress;
    const View view{.layout = Layout::Auto};
    const Outcome outcome = runner.run(job_named("multiply", 32), {}, progress);
    const render::PicturePtr picture = render::gather_with_diagram(outcome, view, runner, progress);
    render::Renderer renderer;
    render::Canvas canvas{.size = size, .is_live = true};
    renderer.draw(picture, view, canvas);
    CellRef cell{outcome.plan->find_array("c").value(), 0};
    const double seconds = median_of(101, [&] {
        cell.cell += 9;
        const render::Point pointer = renderer.plate()->place_of(render::Spot::of(cell)).value().centre();
        return seconds_for([&] {
            canvas.pointed = renderer.plate()->spot_at(pointer);
            renderer.draw(picture, view, canvas);
            glFinish();
        });
    });
    report("32^2 multiply, from the pointer to the frame",
           fmt::format("{:.1f} ms at {}x{}", 1e3 * seconds, size.width, size.height));
}

void measure_trace(Runner& runner) {
    Progress progress;
    const Outcome outcome = runner.run(job_named("multiply", 1024), {.depth = Depth::Map}, progress);
    const CellRef cell = cell_named(*outcome.plan, "c[700][300]", {});
    report("1024^2 multiply, one cell traced",
           fmt::format("{:.2f} s", median_of(5, [&] {
                           return seconds_for([&] { trace_of(*outcome.plan, *outcome.record, cell, 0, progress); });
                       })));
}

void measure_on_a_gpu(Bench& bench) {
    Scene formula{.formula = Formula{.rank = 3, .extent = {246, 256, 256, 1}, .block = {32, 4, 2}}};
    bench.seconds_to_show(formula);
    report("256^3, from a slider to the frame", fmt::format("{:.1f} ms", 1e3 * median_of(21, [&] {
                                                                             return ++formula.formula->extent[0],
                                                                                    bench.seconds_to_show(formula);
                                                                         })));
    formula.formula->extent[0] = 256;
    formula.formula->flattening = Flattening::Custom;
    formula.formula->custom_offset = "(z * ny + y) * nx + x";
    report("256^3, from an edit to the frame",
           fmt::format("{:.0f} ms",
                       1e3 * median_of(9, [&] {
                           // A constant that changes the code, so that the driver's cache cannot help.
                           formula.formula->custom_offset += fmt::format(
                               " + (nx == -{})", workspace::Clock::now().time_since_epoch().count() % 1000000007);
                           formula.formula->custom_offset.erase(21, formula.formula->custom_offset.rfind(" + ") - 21);
                           return bench.seconds_to_show(formula);
                       })));
    report("512^3, orbiting", bench.orbit({.job = job_named("write", 512)}));
    report("512^3, cut away", bench.orbit({.job = job_named("write", 512), .view = {.cuts = {{"z", 200, 511}}}}));
    report("512^3, sparse", bench.orbit({.job = job_named("sparse", 512)}));
    report("1024^3, checked and drawn",
           fmt::format("{:.2f} s", bench.seconds_to_show({.job = job_named("write", 1024)})));
}

} // namespace

void measure_drawing() {
    const test::ScratchFolder folder;
    report("From start to a first picture, as a PNG",
           fmt::format("{:.2f} s", median_of(5, [&] {
                           return seconds_for([&] {
                               test::run_process({test::built_program("threadmap"), "render", "first-steps",
                                                  "--size=1280x720", "-o", folder.path("first.png")});
                           });
                       })));
    const render::HeadlessGl gl;
    report("OpenGL", render::current_gl().description);
    const bool is_software = render::draws_in_software();
    Bench bench(gl, is_software ? render::Size{1280, 720} : render::Size{1920, 1080});
    report("32^3, orbiting", bench.orbit({.job = job_named("write", 32)}));
    measure_pointing(bench.runner, {1280, 720});
    measure_trace(bench.runner);
    if (!is_software) measure_on_a_gpu(bench);
}

} // namespace threadmap::bench
