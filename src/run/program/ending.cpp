#include "run/program/ending.hpp"

#include "code/syntax/loops.hpp"
#include "code/syntax/size_constants.hpp"
#include "confine/command.hpp"
#include "run/launch/slots.hpp"
#include "run/program/program_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

namespace threadmap {
namespace {

constexpr const char* files_hint = "It can read the files in and below its source's folder. ";

} // namespace

bool Ending::has_hit_a_limit() const {
    return program_.end.way == ProgramEnd::Way::OutOfTime || lacked_memory();
}

bool Ending::excuses(const HostFault& fault) const {
    using enum HostFault::Kind;
    return (fault.kind == Endless && is_only_slow()) || (fault.kind == Crash && lacked_memory()) ||
           ((fault.kind == Crash || fault.kind == ExitStatus) && lacked_a_file());
}

std::shared_ptr<const Syntax> Ending::syntax() const {
    return syntax_of(plan_.code->request.source, plan_.code->request.options);
}

int Ending::line_of_the_end() const {
    return program_.device.history().crash ? lines_.of(program_.device.history().crash->site) : 0;
}

bool Ending::is_only_slow() const {
    return program_.end.way == ProgramEnd::Way::OutOfTime &&
           runs_only_in_loops_that_may_end(syntax()->file(), line_of_the_end());
}

bool Ending::lacked_memory() const {
    const History& history = program_.device.history();
    if (!history.has_run_out_of_heap) return false;
    // The program may have dealt with that, and ended for another reason.
    if (program_.end.way == ProgramEnd::Way::Exited) return history.run.launches == 0;
    const std::optional<Crash>& crash = history.crash;
    if (program_.end.way != ProgramEnd::Way::Signalled || !crash || crash->signal != program_.end.status) return false;
    const bool follows_a_null_pointer =
        crash->signal == SIGSEGV && !crash->words.empty() && crash->words[0] >> 32U == 0;
    return follows_a_null_pointer || (crash->signal == SIGABRT && program_.end.errors.contains("alloc"));
}

bool Ending::lacked_a_file() const {
    const History& history = program_.device.history();
    const bool has_failed = program_.end.way == ProgramEnd::Way::Signalled ||
                            (program_.end.way == ProgramEnd::Way::Exited && program_.end.status != 0);
    return has_failed && history.missing_file && history.missing_file->launches_before == history.run.launches;
}

std::optional<Diagnostic> Ending::why_stopped() const {
    if (const std::optional<MissingFile>& file = program_.device.history().missing_file; file && lacked_a_file())
        return Diagnostic{.message = "it fails after it cannot open " + file->path,
                          .line = lines_.of(file->site),
                          .hint =
                              std::string(files_hint) + (may_lack_standard_input() ? "--stdin gives it input. " : "")};
    if (lacked_memory())
        return Diagnostic{.message = fmt::format(
                              "it ends after an allocation on the host has failed, where threadmap gives it {} in all",
                              byte_size(confine::Limits{}.memory_bytes)),
                          .line = line_of_the_end(),
                          .hint = way_to_shrink(*syntax()) + "--arg changes a size. "};
    if (is_only_slow())
        return Diagnostic{.message = "its host code takes over " + counted(program_.seconds, "second"),
                          .line = line_of_the_end(),
                          .hint = way_to_shrink(*syntax()) + "--time-limit gives it longer. "};
    const Served& served = program_.served;
    if (served.end != Served::End::Refused && served.end != Served::End::TooLong) return std::nullopt;
    Diagnostic why = served.why;
    why.line = served.is_in_a_kernel ? why.line : lines_.of(why.line);
    return why;
}

void Ending::refuse(Diagnostic why) const {
    if (why.message.starts_with("--")) throw Refusal(why); // a flag's fault, and not the program's
    const Source& source = plan_.source_of(why.line);
    why.file = source.path;
    why.line = line_within(why.line);
    why.excerpt = line_text(source.text, why.line);
    if (why.hint == "Try smaller sizes.") why.hint = way_to_shrink(*syntax());
    throw program_refusal(std::move(why));
}

bool Ending::is_in_a_source(const Kernel& kernel) const {
    const std::string_view name = std::string_view(kernel.name).substr(0, kernel.name.find('<'));
    return Outline(plan_.source_of(kernel.line).text).function_named(name.substr(name.rfind(':') + 1)) != nullptr;
}

void Ending::refuse_a_crash_for_want_of_input(const ProgramRun& run) const {
    if (program_.end.way != ProgramEnd::Way::Signalled || run.launches > 0 ||
        !std::ranges::contains(run.faults, HostFault::Kind::Crash, &HostFault::kind))
        return;
    if (may_lack_standard_input() && run.steps.empty())
        refuse({.message = "it is given no standard input, and crashes before it uses the device",
                .line = line_of_the_end(),
                .hint = "--stdin gives it input. "});
    if (program_.end.status == SIGFPE ? divides_by_an_argument_on(*syntax(), line_of_the_end())
                                      : uses_arguments_on(*syntax(), line_of_the_end()))
        refuse({.message = "it crashes where it uses its arguments",
                .line = line_of_the_end(),
                .hint = "--argv gives it an argument. "});
}

void Ending::refuse_for_want_of_other_gpus(const ProgramRun& run) const {
    const wire::Facts& facts = program_.device.setup().facts;
    if (run.launches > 0) return;
    const auto wants_more_shared_memory = [](const HostFault& fault) {
        return fault.kind == HostFault::Kind::Expectable && fault.message.contains("--arch");
    };
    const auto tests_the_version = [](const Node& node) {
        return node.is(Node::Kind::Member, "major") &&
               node.around([&](const Node& branch) { return branch.is(Node::Kind::If) && branch.test().holds(node); });
    };
    const auto tests_the_number = [](const Node& node) {
        const Node* const count =
            node.is(Node::Kind::Call, "cudaGetDeviceCount") ? node[1].root().declaration : nullptr;
        return count != nullptr && std::ranges::any_of(count->uses, [](const Node* use) {
                   const Node& test = use->user();
                   return (test.is_any(Node::Kind::Binary, {"<", ">="}) && test[1].equals(2)) ||
                          (test.is_any(Node::Kind::Binary, {"<=", ">"}) && test[1].equals(1));
               });
    };
    const bool gives_up_at_once = run.has_finished && run.steps.empty();
    if (facts.devices == 1 && gives_up_at_once && syntax()->file().has(tests_the_number))
        refuse({.message = "it ends without launching a kernel, and may need a second GPU",
                .hint = "--devices 2 shows it one. "});
    if ((facts.compute_capability < 90 && gives_up_at_once && syntax()->file().has(tests_the_version)) ||
        (run.exit != 0 && std::ranges::any_of(run.faults, wants_more_shared_memory)))
        refuse({.message = fmt::format("it ends without launching a kernel, and may need a newer GPU than sm_{}",
                                       facts.compute_capability),
                .hint = "--arch sm_90 shows it one. "});
}

void Ending::refuse_empty_launches_for_want_of_input() const {
    const auto is_empty = [](const Launch& launch) { return launch.grid.volume() == 0 || launch.block.volume() == 0; };
    if (plan_.launches.empty() || !std::ranges::all_of(plan_.launches, is_empty)) return;
    if (const std::optional<MissingFile>& file = program_.device.history().missing_file)
        refuse({.message = "it cannot open " + file->path + ", and launches no threads",
                .line = lines_.of(file->site),
                .hint = files_hint});
    if (may_lack_standard_input())
        refuse({.message = "it is given no standard input, and launches no threads",
                .line = plan_.launches.front().line,
                .hint = "--stdin gives it input. "});
}

void Ending::refuse_empty_arrays_for_want_of_a_file(const ProgramRun& run) const {
    const std::optional<MissingFile>& file = program_.device.history().missing_file;
    if (!file || file->launches_before > 0 || plan_.launches.empty() ||
        !std::ranges::contains(run.faults, HostFault::Kind::OutOfBounds, &HostFault::kind))
        return;
    const Launch& first = plan_.launches.front();
    for (const Slot& slot : slots_of(*plan_.code, plan_.code->kernels[first.kernel]))
        if (slot.kind == Slot::Kind::Pointer && slot.bits_in(first.arguments) == 0)
            refuse({.message = fmt::format("it cannot open {}, and has no memory for {}", file->path, slot.name),
                    .line = lines_.of(file->site),
                    .hint = files_hint});
}

bool Ending::may_lack_standard_input() const {
    return !program_.had_input && reads_standard_input(*syntax());
}

void Ending::require_something_to_show(ProgramRun& run) const {
    refuse_empty_launches_for_want_of_input();
    refuse_empty_arrays_for_want_of_a_file(run);
    if (!plan_.launches.empty()) return;
    refuse_a_crash_for_want_of_input(run);
    refuse_for_want_of_other_gpus(run);
    if (const std::optional<Diagnostic> why = why_stopped()) refuse(*why);
    const bool has_kernels = std::ranges::any_of(plan_.code->kernels, std::not_fn(&Kernel::is_of_a_library));
    const auto says_why = [](const HostFault& fault) {
        return fault.kind != HostFault::Kind::Expectable && fault.kind != HostFault::Kind::OddPrintfFormat &&
               fault.kind != HostFault::Kind::ExitStatus;
    };
    if (std::ranges::any_of(run.faults, says_why)) return;
    if (!program_.device.setup().spec.kernel.empty())
        refuse({"it does not launch " + program_.device.setup().spec.kernel});
    const auto is_work = [](const ProgramStep& step) {
        return step.kind == ProgramStep::Kind::Launch || step.kind == ProgramStep::Kind::Library;
    };
    const std::string& text = plan_.code->request.source.text;
    const bool asks_for_arguments = run.exit != 0 && run.steps.empty() && text.contains("argc");
    if ((!has_kernels && !asks_for_arguments) || std::ranges::any_of(run.steps, is_work)) return;
    // One that gives up before it has used the device most likely lacks an argument or a file.
    if (run.exit != 0 && !run.steps.empty() && !program_.device.setup().needs_a_launch && !may_lack_standard_input())
        return;
    const bool may_lack_input = reads_standard_input(*syntax()) || program_.device.history().missing_file ||
                                (run.steps.empty() && text.contains("argv["));
    if (run.exit == 0 && !program_.device.setup().needs_a_launch && !may_lack_input) {
        const auto idle = std::ranges::find_if(plan_.code->kernels, std::bind_front(&Ending::is_in_a_source, this));
        const bool only_asks_about_the_device = run.steps.empty() &&
                                                !syntax()->file().has(of_kind(Node::Kind::Chevrons)) &&
                                                syntax()->file().has(calling({"cudaGetDeviceProperties"}));
        if (idle != plan_.code->kernels.end() && !only_asks_about_the_device)
            run.faults.push_back(
                {HostFault::Kind::NoLaunch, idle->line, {}, "The program ends without launching any of its kernels."});
        return;
    }

    const std::string_view said = trim(run.errors.empty() ? run.output : run.errors);
    Diagnostic why{"it ends without launching a kernel"};
    if (const std::optional<MissingFile>& file = program_.device.history().missing_file)
        why.message += " after it cannot open " + file->path;
    if (!said.empty())
        why.message += ", and says \"" + printable(said.substr(said.rfind('\n') + 1).substr(0, 200)) + "\"";
    if (text.contains("argv[") || text.contains("argc")) why.hint += "--argv gives it an argument. ";
    if (may_lack_standard_input()) why.hint += "--stdin gives it input. ";
    refuse(why);
}

} // namespace threadmap
