#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "code/build/toolchain.hpp"
#include "code/compile/nvrtc.hpp"
#include "draw/render/headless_gl.hpp"
#include "window/screen.hpp"

#include <fmt/format.h>

namespace threadmap::cli {

namespace {

constexpr std::size_t label_width = 12;

std::string driver_and_reasons(const render::GlChoice& choice) {
    return choice.info.description + "\n" + join(choice.reasons, "\n");
}

std::string interop_of(const gpu::DeviceInfo& gpu, const std::optional<render::GlChoice>& window) {
    if (!gpu.has_interop) throw Refusal(gpu.why_no_interop + ", so records are copied");
    if (window && window->info.device != render::GlDevice::Nvidia)
        return "in `render` only: the window is not drawn by NVIDIA's driver, so its records are copied";
    return "records go straight into OpenGL buffers";
}

} // namespace

Status doctor(const Arguments& arguments) {
    Terminal terminal;
    terminal.warn(arguments.warnings);
    const auto print = [&](std::string_view what, const std::string& found) {
        const std::string indented = replace_all(found, "\n", "\n" + std::string(label_width, ' '));
        terminal.print(fmt::format("{:<{}}{}\n", what, label_width, indented));
    };
    const auto tell = [&](std::string_view what, const std::function<std::string()>& find, bool with_hint = false) {
        try {
            print(what, find());
            return true;
        } catch (const Refusal& refusal) {
            const Diagnostic& why = refusal.diagnostics().front();
            print(what, "none: " + why.message + (with_hint ? "\n" + why.hint : ""));
            return false;
        }
    };
    // The window's drivers are tried first, while this process has loaded none.
    std::optional<render::GlChoice> screen;
    tell("Window", [&] { return driver_and_reasons(screen.emplace(window::choose_screen())); });
    std::optional<render::HeadlessGl> gl;
    tell("OpenGL", [&] {
        gl.emplace();
        return driver_and_reasons(render::headless_choice());
    });
    Runner runner(gl ? gl->for_engine() : gpu::SharedGlContext{});
    const auto try_engine = [&](BackendChoice backend) {
        const Outcome outcome =
            runner.run(to_job(Formula{}), {.backend = backend, .depth = Depth::Map}, terminal.progress());
        if (outcome.analysis.has_errors()) throw Refusal("a test kernel went wrong: " + outcome.analysis.verdict);
        return std::string("ran a test kernel");
    };
    tell("Compiler", [] { return nvrtc_version(); });
    tell("Programs", [&] { return describe_toolchain(terminal.progress()); }, true);
    tell("Confinement", [&] { return describe_confinement(terminal.progress()); }, true);
    const bool works = tell("CPU engine", [&] {
        return fmt::format("{}, {}", try_engine(BackendChoice::Cpu),
                           counted(std::thread::hardware_concurrency(), "core"));
    });
    const bool has_gpu = tell("GPU", [&] {
        const gpu::DeviceInfo info = runner.gpu().info();
        return fmt::format("{}, compute capability {}.{}, {}, driver for {}", info.name, info.compute_capability / 10,
                           info.compute_capability % 10, byte_size(info.memory_bytes), info.driver);
    });
    if (has_gpu) tell("GPU engine", [&] { return try_engine(BackendChoice::Cuda); });
    tell("Interop", [&] {
        if (!has_gpu) throw Refusal("it needs a GPU");
        return interop_of(runner.gpu().info(), screen);
    });
    return works ? Status::Passed : Status::Refused;
}

} // namespace threadmap::cli
