// The Python module's way in: a request and its reply are a line of JSON each. The compiler and the GPU stay warm, and
// a run is kept until it is given up, so that only what is asked for is copied out. It is no contract.
#include "base/files.hpp"
#include "cli/commands.hpp"
#include "code/compile/compiler.hpp"
#include "judge/pipeline/contents.hpp"
#include "run/launch/choose_kernel.hpp"
#include "work/handout/web_page.hpp"
#include "work/report/json.hpp"
#include "work/report/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <iostream>

namespace threadmap::cli {
namespace {

using Json = nlohmann::json;

class Server {
public:
    Json answer(const Json& request) {
        for (const u64 run : request.at("forget").get<std::vector<u64>>()) runs_.erase(run);
        std::filesystem::current_path(request.at("folder").get<std::string>());
        Terminal terminal;
        const u64 number = request.at("run");
        if (request.at("do") == "check") return check(number, request, terminal);
        const Run& run = runs_.at(number);
        const std::string file = request.at("file");
        if (request.at("do") == "dump") {
            write_file(file, to_npy(dump_of(*run.outcome.plan, *run.outcome.record, request.at("what"))));
        } else if (request.at("do") == "page") {
            write_file(file, handout::web_page(run.scene, runner_, run.options, terminal.progress()));
        } else {
            write_file(file, to_toml(run.scene, file));
        }
        return Json::object();
    }

private:
    struct Run {
        Scene scene;
        RunOptions options;
        Outcome outcome;
    };

    /// The message about missing flags would mean nothing to a caller in Python.
    void require_as_many_arguments(const Job& job, std::size_t given, Progress& progress) {
        std::shared_ptr<const Compiled> code;
        try {
            code = runner_.compiler().compile({job.source, job.compiler, job.launch.kernel}, progress);
        } catch (const Refusal&) {
            return; // the run has more ways to compile it
        }
        const Kernel& kernel = code->kernels[choose_kernel(*code, job.launch.kernel)];
        if (kernel.parameters.size() != given)
            throw Refusal(fmt::format("{} takes {}, and is given {}", kernel.name,
                                      counted(kernel.parameters.size(), "argument"), given));
    }

    Json check(u64 number, const Json& request, Terminal& terminal) {
        const Arguments arguments = parse_served_arguments(request.at("words"));
        Scene scene = scene_from(arguments.inputs.front(), arguments);
        scene.view = view_from(scene.view, arguments);
        if (request.contains("arguments"))
            require_as_many_arguments(scene.job, request.at("arguments"), terminal.progress());
        const CheckReport report = check_scene(scene, arguments, runner_, terminal);
        if (report.too_partial) throw Refusal(*report.too_partial);
        runs_[number] = {scene, arguments.run, report.own};
        std::string text;
        for (const Diagnostic& warning : report.outcome.warnings) text += report::as_text(warning, {});
        std::vector<std::string> parameters;
        if (const Plan& plan = *report.own.plan; !plan.launches.empty())
            for (const Parameter& parameter : plan.code->kernels[plan.launches.front().kernel].parameters)
                parameters.push_back(parameter.name);
        return {{"report", report.json()}, {"text", text + report.text({})}, {"parameters", parameters}};
    }

    Runner runner_;
    std::map<u64, Run> runs_;
};

} // namespace

Status serve() {
    Server server;
    for (std::string line; std::getline(std::cin, line);) {
        Json reply;
        try {
            reply = server.answer(Json::parse(line));
        } catch (const Refusal& refusal) {
            reply = {{"refusal", report::as_text(refusal, {})}};
        } catch (const Cancelled&) {
            reply = {{"refusal", "cancelled"}};
        } catch (const std::exception& error) {
            reply = {{"refusal", error.what()}};
        }
        std::cout << reply.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n' << std::flush;
    }
    return Status::Passed;
}

} // namespace threadmap::cli
