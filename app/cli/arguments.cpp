#include "cli/arguments.hpp"

#include "base/diagnostic.hpp"
#include "base/expression.hpp"
#include "draw/view/view.hpp"

#include "cli/program_words.hpp"
#include "work/scene/scene.hpp"
#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace threadmap::cli {
namespace {

constexpr const char* examples = R"(INPUT is a .cu, .ptx, .py or .ipynb file, a .toml scene, or a lesson's name.

Examples:
  threadmap                       open the window
  threadmap program.cu            ... on a whole program, which is built and run
  threadmap check main.cu --with kernels.cu --argv 1024 --devices 2
  threadmap run -- ./program 1024
  threadmap check kernel.cu --arg n=1000 --array out=n --block 256 --grid 'ceil_div(n,256)'
  threadmap render volume -o volume.svg --theme light
  threadmap sweep image --vary nx=1..20 --vary ny=1..20
  threadmap grade homework.toml submissions -o results

Exit status: 0 no error found, 1 the kernel or its launch has an error, 2 the input could not be run.)";

constexpr u64 most_seconds = 86'400;
constexpr u64 most_slides = 1000;

using Take = std::function<void(const std::string&)>;

/// A flag that may be repeated, with one value each time.
CLI::Option* add_repeated(CLI::App& app, const std::string& flag, const std::string& form, const std::string& help,
                          const Take& take) {
    return app.add_option_function<std::string>(flag, take, help)->option_text(form)->trigger_on_parse();
}

CLI::Option* add_settings(CLI::App& app, const std::string& flag, const std::string& form, const std::string& help,
                          std::vector<Setting>& settings, std::vector<Diagnostic>* repeats = nullptr) {
    return add_repeated(app, flag, form, help, [flag, form, &settings, repeats](const std::string& text) {
        const std::size_t equals = text.find('=');
        const std::string_view name = trim(std::string_view(text).substr(0, equals));
        if (equals == std::string::npos || name.empty())
            throw Refusal(flag + " takes " + form + ", not '" + text + "'");
        if (const std::string* const earlier = find_setting(settings, name); earlier != nullptr && repeats != nullptr)
            repeats->push_back({.message = fmt::format("{0} {1}={2} has no effect, as a later {0} {1} takes its place",
                                                       flag, name, *earlier),
                                .is_warning = true});
        put_setting(settings, name, std::string(trim(std::string_view(text).substr(equals + 1))));
    });
}

template <typename Count>
void add_count(CLI::App& app, const std::string& flag, const std::string& form, u64 most, const std::string& help,
               Count& count) {
    const auto take = [flag, most, &count](const std::string& text) {
        const std::optional<Count> number = number_from<Count>(trim(text));
        if (!number || *number < 1 || *number > most)
            throw Refusal(fmt::format("{} takes a whole number from 1 to {}, not '{}'", flag, grouped(most), text));
        count = *number;
    };
    app.add_option_function<std::string>(flag, take, help)->option_text(form);
}

void add_launch_flags(CLI::App& app, Arguments& arguments) {
    app.option_defaults()->group("Launch");
    LaunchSpec& launch = arguments.flags.launch;
    app.add_option("--kernel", launch.kernel, "Needed if there are several; may be ns::name<float,128>")
        ->option_text("NAME");
    app.add_option("--grid", launch.grid, "Blocks; sizes are C expressions of the --arg names")
        ->option_text("X[,Y[,Z]]");
    app.add_option("--block", launch.block, "Threads in a block")->option_text("X[,Y[,Z]]");
    app.add_option("--shared", launch.shared, "Dynamic shared memory")->option_text("BYTES");
    add_settings(app, "--arg", "NAME=VALUE", "A scalar parameter or a size; t=0..6 launches seven times", launch.args);
    add_settings(app, "--array", "NAME=A[,B...]", "A pointer parameter's shape, slowest axis first", launch.arrays);
    add_settings(app, "--fill", "NAME=HOW", "Starting contents: zeros, iota, random, FILE.npy or FILE.bin",
                 launch.fills);
    app.add_option("--probe", launch.probe, "Write to cell EXPR of the array 'probe' at that line")
        ->option_text("LINE:EXPR");
    app.add_flag("--guess", arguments.run.guess, "Guess what the flags leave open, as the window does");
    add_repeated(app, "--allow", "KIND[:ARRAY]", "This kind of error is intended, and becomes a note",
                 [&](const std::string& text) { arguments.flags.allow.push_back(text); });
    add_repeated(app, "--deny", "KIND[:ARRAY]", "This kind of warning or note counts as an error",
                 [&](const std::string& text) { arguments.flags.deny.push_back(text); });
    add_settings(app, "--expect", "ARRAY=WHAT", "Contents at the end: FILE.npy, REFERENCE.cu or an expression",
                 arguments.flags.expect, &arguments.warnings);
    app.add_option("--tolerance", arguments.tolerance, "For expected floats, relative; 1e-4 unless given")
        ->option_text("T")
        ->check(CLI::NonNegativeNumber);
}

void add_backend(CLI::App& app, Arguments& arguments) {
    app.add_option_function<std::string>(
           "--backend",
           [&](const std::string& name) {
               if (name != "auto" && name != "cuda" && name != "cpu")
                   throw Refusal("--backend takes auto, cuda or cpu, not '" + name + "'");
               arguments.run.backend =
                   name == "auto" ? BackendChoice::Auto : (name == "cuda" ? BackendChoice::Cuda : BackendChoice::Cpu);
           },
           "cuda fails rather than fall back to the CPU")
        ->option_text("auto|cuda|cpu");
}

void add_unconfined(CLI::App& app, Arguments& arguments) {
    app.add_flag("--unconfined", arguments.run.is_unconfined,
                 "Build and run it with all your own rights. Only for code that you trust");
}

void add_program_flags(CLI::App& app, Arguments& arguments) {
    app.option_defaults()->group("Whole programs");
    ProgramSpec& program = arguments.flags.program;
    add_repeated(app, "--with", "FILE", "Another source file of the program",
                 [&](const std::string& file) { program.with.push_back(file); });
    // Its values never get here: see program_words.hpp.
    app.add_option("--argv", "One argument for main; repeat it for each")->option_text("WORD");
    app.add_option("--stdin", program.input, "Its standard input, which is otherwise empty")->option_text("FILE");
    app.add_option("--entry", program.entry, "Call this host function in place of main, with --arg and --array")
        ->option_text("FUNCTION");
    add_count(app, "--devices", "N", most_devices, "How many GPUs the program sees", program.devices);
    add_count(app, "--time-limit", "SECONDS", most_seconds,
              fmt::format("CPU time for its host code; {} unless given", RunOptions{}.program_seconds),
              arguments.run.program_seconds);
    add_unconfined(app, arguments);
}

void add_engine_flags(CLI::App& app, Arguments& arguments) {
    app.option_defaults()->group("Compiler and engine");
    CompileOptions& compiler = arguments.flags.compiler;
    add_repeated(app, "-D", "NAME[=VALUE]", "Define a macro", [&](const std::string& text) {
        const std::size_t equals = text.find('=');
        put_setting(compiler.defines, text.substr(0, equals),
                    equals == std::string::npos ? "1" : text.substr(equals + 1));
    });
    add_repeated(app, "-I", "DIR", "Look for headers here too",
                 [&](const std::string& text) { compiler.include_dirs.push_back(text); });
    app.add_option("--arch", compiler.arch, "The architecture to compile for")->option_text("sm_NN");
    app.add_flag("--optimized", compiler.optimized, "Record what the optimiser made of the accesses");
    app.add_option("--ptx", compiler.ptx, "Run this, which another compiler made of the input")->option_text("FILE");
    add_repeated(app, "--param", "NAME=TYPE", "For PTX, the next parameter, such as out=float*",
                 [&](const std::string& text) {
                     const std::size_t equals = text.find('=');
                     if (equals == std::string::npos || equals == 0)
                         throw Refusal("--param takes NAME=TYPE, not '" + text + "'");
                     compiler.parameters.push_back({text.substr(0, equals), text.substr(equals + 1)});
                 });
    add_backend(app, arguments);
    app.add_option_function<std::string>(
           "--loop-budget",
           [&](const std::string& text) {
               const s64 budget = Expression(text).integer();
               if (budget < 1) throw Refusal("--loop-budget must be at least 1");
               arguments.run.limits.loop_budget = budget;
           },
           "Loop iterations after which a thread counts as endless")
        ->option_text("N");
}

void add_view_flags(CLI::App& app, Arguments& arguments) {
    app.option_defaults()->group("View");
    for (const ViewSetting& setting : view_settings()) {
        const std::string key(setting.key);
        const std::string flag = replace_all(key, "_", "-");
        const std::string help(setting.help);
        if (app.get_option_no_throw("--" + flag) != nullptr) continue;
        if (setting.kind == ViewSetting::Kind::Switch) {
            app.add_flag_function(
                "--" + flag + ",!--no-" + flag,
                [key, &arguments](s64 count) { put_setting(arguments.view, key, count > 0 ? "true" : "false"); }, help);
        } else if (setting.kind == ViewSetting::Kind::Lines) {
            add_repeated(app, "--" + flag, "TEXT", help, [key, &arguments](const std::string& line) {
                const std::string* const earlier = find_setting(arguments.view, key);
                put_setting(arguments.view, key, earlier != nullptr ? *earlier + "\n" + line : line);
            });
        } else {
            app.add_option_function<std::string>(
                   "--" + flag,
                   [key, &arguments](const std::string& value) { put_setting(arguments.view, key, value); }, help)
                ->option_text(setting.kind == ViewSetting::Kind::Numeric ? "N" : "TEXT");
        }
    }
}

void add_run_flags(CLI::App& app, Arguments& arguments) {
    add_launch_flags(app, arguments);
    add_program_flags(app, arguments);
    add_engine_flags(app, arguments);
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, Command command, const std::string& name,
                      const std::string& help, const std::string& example) {
    CLI::App& added = *app.add_subcommand(name, help);
    added.footer(example.empty() ? "" : "Example:\n  threadmap " + name + " " + example);
    added.preparse_callback([command, &arguments](std::size_t) { arguments.command = command; });
    if (command != Command::Render && command != Command::Doctor && command != Command::Site)
        added.add_flag("--json", arguments.json, "Print one JSON object and nothing else");
    return added;
}

void add_map_only(CLI::App& app, Arguments& arguments) {
    app.add_flag_callback(
        "--map-only", [&] { arguments.run.depth = Depth::Map; }, "Skip the analyses that need a replay");
}

void add_check_flags(CLI::App& app, Arguments& arguments) {
    add_map_only(app, arguments);
    app.add_flag("--strict", arguments.strict, "Exit with 2 if anything was stopped, sampled or only printed");
    add_settings(app, "--dump", "ARRAY=FILE.npy",
                 "Save an array's final contents, or ARRAY.writer, .count, .reader or .reads", arguments.dumps,
                 &arguments.warnings);
    app.add_option("--trace", arguments.trace, "Say what a cell, such as c[2][3], was computed from and what it feeds")
        ->option_text("CELL");
    app.add_option("--junit", arguments.junit, "Also write the results as JUnit XML")->option_text("FILE");
    add_run_flags(app, arguments);
}

void add_teachers_commands(CLI::App& app, Arguments& arguments) {
    CLI::App& grade = add_command(app, arguments, Command::Grade, "grade", "Give marks to attempts at an assignment",
                                  "homework.toml submissions -o results");
    grade.add_option("INPUT", arguments.inputs, "The assignment, and then files or folders of submissions")->required();
    grade.add_option("-o,--output", arguments.output, "For the gradebook, and for each student's feedback")
        ->option_text("FOLDER");
    add_count(grade, "--time-limit", "SECONDS", most_seconds,
              fmt::format("For each submission; {} unless given", arguments.seconds_each), arguments.seconds_each);
    add_backend(grade, arguments);
    add_unconfined(grade, arguments);
    grade.add_flag("--mark-one", arguments.marks_one)->group("");

    CLI::App& site =
        add_command(app, arguments, Command::Site, "site", "Write lessons as web pages that need no server",
                    "my-lessons -o public --theme light");
    site.add_option("FOLDER", arguments.inputs, "Of scenes; the built-in lessons unless given")->expected(0, 1);
    site.add_option("-o,--output", arguments.output, "Where the pages go")->option_text("FOLDER")->required();
    site.add_option("--title", arguments.site_title, "Of the first page")->option_text("TEXT");
    site.add_option_function<std::string>(
            "--theme", [&](const std::string& theme) { put_setting(arguments.view, "theme", theme); },
            "In place of each scene's own")
        ->option_text("dark|light|print");
    add_backend(site, arguments);
    add_unconfined(site, arguments);
}

void add_commands(CLI::App& app, Arguments& arguments) {
    CLI::App& check =
        add_command(app, arguments, Command::Check, "check", "Run a kernel, and say what is wrong and why",
                    "kernel.cu --arg n=1000 --array out=n --block 256 --grid 'ceil_div(n,256)'");
    check.add_option("INPUT", arguments.inputs, "With one scene among source files, they are graded against it")
        ->required();
    add_check_flags(check, arguments);

    CLI::App& run = add_command(app, arguments, Command::Run, "run", "Check a program that you have built yourself",
                                "--strict -- ./program 1024");
    run.add_option("PROGRAM", arguments.inputs, "The program and its arguments, after --");
    add_check_flags(run, arguments);

    CLI::App& render = add_command(app, arguments, Command::Render, "render", "Draw a figure, with no display",
                                   "volume -o volume.svg --color warp --theme light");
    render.add_option("INPUT", arguments.inputs)->required()->expected(1);
    render.add_option("-o,--output", arguments.output, "A .png, .svg, .pdf, .gif or .html file")
        ->option_text("FILE")
        ->required();
    render.add_option("--size", arguments.size, "In pixels")->option_text("WxH");
    render.add_option("--animate", arguments.animate, "What a GIF shows")->option_text("playback|orbit");
    add_settings(render, "--vary", "NAME=A..B[:STEP]", "A slider of a web page; or a list of values",
                 arguments.variations, &arguments.warnings);
    add_count(render, "--slide", "N", most_slides, "Only this step of a lecture, counted from 1", arguments.slide);
    add_view_flags(render, arguments);
    add_run_flags(render, arguments);

    CLI::App& sweep =
        add_command(app, arguments, Command::Sweep, "sweep", "Try many sizes, and find the smallest that fails",
                    "kernel.cu --array out=n --block 32 --grid n/32 --vary n=32..100");
    sweep.add_option("INPUT", arguments.inputs)->required()->expected(1);
    add_settings(sweep, "--vary", "NAME=A..B[:STEP]", "Or a list of values; awkward sizes unless given",
                 arguments.variations, &arguments.warnings);
    add_map_only(sweep, arguments);
    add_run_flags(sweep, arguments);

    CLI::App& diff = add_command(app, arguments, Command::Diff, "diff",
                                 "Compare how two kernels map threads to cells, and what each costs",
                                 "transpose-naive transpose-padded");
    diff.add_option("INPUT", arguments.inputs)->required()->expected(2);
    add_map_only(diff, arguments);
    add_run_flags(diff, arguments);

    add_teachers_commands(app, arguments);
    add_command(app, arguments, Command::Lessons, "lessons", "List the built-in lessons", "");
    add_command(app, arguments, Command::Doctor, "doctor", "Say which GPU, driver, OpenGL and interop there are", "");
    add_command(app, arguments, Command::Serve, "serve", "Answer the Python module", "").group("");
}

/// The first of the words that `run` was given is the program, and the rest are its arguments.
void take_command(Arguments& arguments, const std::vector<std::string>& after_dashes) {
    std::vector<std::string> words = arguments.inputs;
    words.insert(words.end(), after_dashes.begin(), after_dashes.end());
    if (words.empty()) throw Refusal("run needs a program", "For example: threadmap run -- ./program 1024");
    ProgramSpec& program = arguments.flags.program;
    program.executable = find_program(words.front());
    program.argv.insert(program.argv.end(), words.begin() + 1, words.end());
    arguments.inputs = {program.executable};
}

void warn_of_idle_flags(Arguments& arguments) {
    const auto warn = [&](std::string message) {
        arguments.warnings.push_back({.message = std::move(message), .is_warning = true});
    };
    const RunOptions& run = arguments.run;
    const bool has_run_flags = arguments.flags != Job{} || arguments.tolerance || run.guess ||
                               run.backend != BackendChoice::Auto || run.limits.loop_budget || run.is_unconfined ||
                               run.program_seconds != RunOptions{}.program_seconds;
    if ((arguments.command == Command::Lessons || arguments.command == Command::Doctor) &&
        (has_run_flags || !arguments.inputs.empty()))
        warn("this command runs no input, so what stands before it has no effect");
    if (arguments.command == Command::Diff &&
        (!arguments.flags.expect.empty() || !arguments.flags.allow.empty() || !arguments.flags.deny.empty()))
        warn("diff compares two maps and judges neither, so --expect, --allow and --deny do not change its result");
    const std::size_t most_inputs = arguments.command == Command::Diff ? 2 : 1;
    if (arguments.command != Command::Check && arguments.command != Command::Grade &&
        arguments.command != Command::Lessons && arguments.command != Command::Doctor &&
        arguments.inputs.size() > most_inputs)
        warn(fmt::format("'{}' is one input too many, and is not used", arguments.inputs.back()));
}

} // namespace

std::optional<Arguments> parse_arguments(int argc, char** argv) {
    Arguments arguments;
    CLI::App app("threadmap shows which CUDA thread touches which array element.", "threadmap");
    app.get_formatter()->column_width(32);
    app.get_formatter()->enable_footer_formatting(false);
    app.option_defaults()->take_last();
    app.set_version_flag("--version", "threadmap " THREADMAP_VERSION);
    app.require_subcommand(0, 1);
    add_commands(app, arguments);
    app.footer(examples);
    app.add_option_function<std::string>(
        "INPUT", [&](const std::string& input) { arguments.inputs.push_back(input); }, "What to open in the window");
    add_run_flags(app, arguments);
    const ProgramWords words = sort_words({argv, argv + argc});
    arguments.flags.program.argv = words.argv;
    try {
        app.parse(std::vector(words.own.rbegin(), words.own.rend()));
    } catch (const CLI::Success& done) {
        app.exit(done);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        throw Refusal(error.what(),
                      "See `threadmap " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help`.");
    }
    if (arguments.command == Command::Run) take_command(arguments, words.command);
    warn_of_idle_flags(arguments);
    return arguments;
}

Arguments parse_served_arguments(const std::vector<std::string>& words) {
    Arguments arguments{.command = Command::Check};
    CLI::App app;
    app.set_help_flag();
    app.option_defaults()->take_last();
    app.add_option("INPUT", arguments.inputs)->required()->expected(1);
    add_check_flags(app, arguments);
    add_view_flags(app, arguments);
    std::vector<std::string> line{"threadmap"};
    line.insert(line.end(), words.begin(), words.end());
    const ProgramWords sorted = sort_words(line);
    arguments.flags.program.argv = sorted.argv;
    app.parse(std::vector(sorted.own.rbegin(), sorted.own.rend()));
    if (!arguments.trace.empty()) put_setting(arguments.view, "trace", arguments.trace);
    return arguments;
}

bool asks_for_json(int argc, char** argv) {
    return std::ranges::contains(sort_words({argv, argv + argc}).own, "--json");
}

} // namespace threadmap::cli
