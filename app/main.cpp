#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "code/compile/compiler.hpp"
#include "code/syntax/syntax.hpp"
#include "work/report/json.hpp"
#include "work/report/text.hpp"

#include <cstdio>
#include <new>

namespace {

using namespace threadmap;

cli::Status run(const cli::Arguments& arguments) {
    switch (arguments.command) {
    case cli::Command::Window: return cli::open_window(arguments);
    case cli::Command::Check:
    case cli::Command::Run: return cli::check(arguments);
    case cli::Command::Render: return cli::render(arguments);
    case cli::Command::Sweep: return cli::sweep(arguments);
    case cli::Command::Diff: return cli::diff(arguments);
    case cli::Command::Grade: return cli::grade(arguments);
    case cli::Command::Site: return cli::site(arguments);
    case cli::Command::Lessons: return cli::list_lessons(arguments);
    case cli::Command::Doctor: return cli::doctor(arguments);
    case cli::Command::Serve: return cli::serve();
    }
    return cli::Status::Refused;
}

cli::Status refuse(const Refusal& refusal, bool as_json) {
    if (as_json)
        std::fputs(report::as_json(refusal).c_str(), stdout);
    else
        std::fputs(report::as_text(refusal, cli::ink_for(stderr)).c_str(), stderr);
    return cli::Status::Refused;
}

cli::Status run_and_report(int argc, char** argv) {
    const bool as_json = cli::asks_for_json(argc, argv);
    try {
        const std::optional<cli::Arguments> arguments = cli::parse_arguments(argc, argv);
        return arguments ? run(*arguments) : cli::Status::Passed;
    } catch (const Refusal& refusal) {
        return refuse(refusal, as_json);
    } catch (const Cancelled&) {
        refuse(Refusal("cancelled"), as_json);
        return cli::Status::Interrupted;
    } catch (const std::bad_alloc&) {
        return refuse(Refusal("there is not enough memory", "Try smaller sizes, or --map-only."), as_json);
    } catch (const std::exception& error) {
        return refuse(Refusal(error.what()), as_json);
    }
}

} // namespace

int main(int argc, char** argv) {
    serve_compiler_if_asked(argc, argv);
    serve_parser_if_asked(argc, argv);
    const cli::Status status = run_and_report(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        std::perror("error: cannot write to standard output");
        return static_cast<int>(cli::Status::Refused);
    }
    return static_cast<int>(status);
}
