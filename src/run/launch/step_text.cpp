#include "run/launch/step_text.hpp"

#include "base/text.hpp"

#include <fmt/format.h>

#include <array>

namespace threadmap {
namespace {

using Kind = ProgramStep::Kind;

struct Words {
    std::string_view name;
    std::string_view before;
    std::string_view after;
};

/// In the order of the kinds.
constexpr std::array<Words, 8> words{{{"allocate", "allocate", ""},
                                      {"to_device", "copy to", " from the host"},
                                      {"to_host", "copy", " to the host"},
                                      {"within_device", "copy", ""},
                                      {"set", "set", ""},
                                      {"launch", "launch", ""},
                                      {"library", "library call", ""},
                                      {"free", "free", ""}}};

} // namespace

std::string_view name_of(Kind kind) {
    return words[static_cast<std::size_t>(kind)].name;
}

bool is_a_repeat(const ProgramStep& earlier, const ProgramStep& later) {
    const bool may_fold = later.kind == Kind::Launch || later.kind == Kind::Allocate || later.kind == Kind::Free;
    return may_fold && earlier.kind == later.kind && earlier.kernel == later.kernel && earlier.line == later.line &&
           earlier.device == later.device;
}

u64 times_of(std::span<const ProgramStep> steps) {
    u64 times = 0;
    for (const ProgramStep& step : steps) times += step.times;
    return times;
}

std::string step_subject(const Plan& plan, const ProgramStep& step) {
    if (!step.kernel.empty()) return step.kernel;
    if (!step.array) return "";
    const std::string& name = plan.arrays[*step.array].name;
    if (step.kind == Kind::Library) return "on " + name;
    return step.source ? plan.arrays[*step.source].name + " to " + name : name;
}

std::string step_text(Kind kind, const std::string& subject) {
    const Words& chosen = words[static_cast<std::size_t>(kind)];
    if (subject.empty() && kind == Kind::Library) return std::string(chosen.before);
    return fmt::format("{} {}{}", chosen.before, subject.empty() ? "memory" : subject, chosen.after);
}

std::string step_text(const Plan& plan, const ProgramStep& step) {
    std::string text = step_text(step.kind, step_subject(plan, step));
    if (step.bytes > 0) text += ", " + byte_size(step.bytes);
    if (step.times > 1) text += ", " + counted(step.times, "time");
    return text;
}

std::string ending_text(const ProgramRun& program) {
    if (!program.exit) return "The program was stopped before its end.";
    return fmt::format("The program {} with status {}.", program.has_finished ? "exited" : "ended early,",
                       *program.exit);
}

} // namespace threadmap
