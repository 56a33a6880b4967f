// Changes to the host code of a whole program.
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/guarding.hpp"
#include "judge/diagnose/host_launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

namespace threadmap {
namespace {

using enum Node::Kind;

/// Multiplies each size that has no sizeof.
std::vector<TextEdit> sizes_in_bytes(const Suspect& suspect, const Array& array, const Names& calls) {
    const auto makes_bytes = [](const Node& node) { return node.is(SizeOf) && !node.user().is(Binary, "/"); };
    std::vector<TextEdit> edits;
    for (const Node* const call : suspect.syntax->file().find(calling(calls)))
        if (const Node& size = (*call)[3]; size && !comes_from(size, makes_bytes))
            edits.push_back(
                replacing(size.span, fmt::format("{} * sizeof({})", suspect.as_a_factor(size), array.type_name)));
    return edits;
}

} // namespace

void propose_dim3s(Suspect& suspect) {
    suspect.propose(Cause::CommaForDim3,
                    "Without dim3 before it, (a, b) is the comma operator: it gives b alone, as the size along x.",
                    "Write dim3 before the list", HostLaunch(suspect).edits_for_commas(), true);
}

void propose_rounding_up(Suspect& suspect, const std::string& explanation) {
    const auto rounds_down = [](const Node& node) {
        return node.is_any(Binary, {"/", ">>"}) && node.is_integer() && !node[1].has(of_kind(SizeOf));
    };
    std::vector<TextEdit> edits;
    for (const Node* const source : HostLaunch(suspect).grid_sources())
        for (const Node* const quotient : source->find(rounds_down)) {
            const Node& dividend = (*quotient)[0];
            const std::string text = suspect.text_of(dividend), divisor = suspect.text_of((*quotient)[1]);
            if (text.contains(divisor) &&
                dividend.has([](const Node& node) { return node.is_any(Binary, {"+", "-"}); }))
                continue;
            edits.push_back(
                replacing(dividend.span, fmt::format("({} + {} - 1)", text,
                                                     quotient->name == "/" ? divisor : "(1 << " + divisor + ")")));
        }
    suspect.propose_all_or_each(Cause::GridTooSmall, explanation, "Round the number of blocks up", edits, true);
}

void propose_skipped_launches(Suspect& suspect) {
    const Launch& launch = suspect.launch;
    // A size that is 0 every time is more likely the fault itself.
    const auto runs_there = [&](const Launch& other) { return other.line == launch.line && other.refusal.empty(); };
    if (launch.grid.volume() != 0 || std::ranges::none_of(suspect.plan.launches, runs_there)) return;
    const HostLaunch host(suspect);
    for (const Slot& slot : suspect.slots)
        if (const Node& size = host.argument_for(slot); slot.is_integer() && slot.bits_in(launch.arguments) == 0 &&
                                                        size.is(Name) &&
                                                        comes_from(host.chevrons()[1], named(size.name)))
            suspect.propose(
                Cause::EmptyLaunch,
                fmt::format("{} is 0 this time, which leaves no blocks. CUDA takes that for an error.", size.name),
                fmt::format("Launch only if {} > 0", size.name),
                guarding(suspect, host.chevrons().statement(), size.name + " > 0"), true);
}

void propose_shifts_to_the_left(Suspect& suspect) {
    std::vector<TextEdit> edits;
    for (const Node* const shift : suspect.syntax->file().find(of_kind(Node::Kind::Binary)))
        if (shift->name == ">>" && (*shift)[0].is(Node::Kind::Literal) && shift->equals(0))
            edits.push_back(replacing(shift->mark, "<<"));
    suspect.propose(Cause::WrongOperator, "A shift to the right makes the size 0. It takes << for a power of two.",
                    "Use << in place of >>", edits, true);
}

void propose_longer_copies(Suspect& suspect) {
    const Finding* const copy = suspect.error(FindingKind::ShortCopy);
    if (copy == nullptr || !copy->array) return;
    suspect.propose_all_or_each(
        Cause::CountForBytes, "A copy's size is in bytes, and this one is given a number of elements.",
        "Multiply the size by the element's size",
        sizes_in_bytes(suspect, suspect.plan.arrays[*copy->array], {"cudaMemcpy", "cudaMemcpyAsync", "cudaMemset"}),
        true);
}

void propose_other_directions(Suspect& suspect) {
    const Finding* call = suspect.error(FindingKind::ApiError);
    if (call == nullptr) call = suspect.error(FindingKind::NoEffect);
    if (call == nullptr || call->message.contains("It covers ")) return; // its size is at fault
    for (const Node* const copy : suspect.syntax->file().find(calling({"cudaMemcpy", "cudaMemcpyAsync"}))) {
        const std::span<const Node* const> arguments = copy->arguments();
        if (arguments.size() < 4 || !copy->spans_line(call->line)) continue;
        // Before the first launch there is nothing to bring back, and after it seldom anything to send.
        const std::string direction =
            call->line > suspect.plan.launches.front().line ? "cudaMemcpyDeviceToHost" : "cudaMemcpyHostToDevice";
        const auto moved = [&](std::size_t to, std::size_t from) {
            return replacing(arguments[to]->span, suspect.text_of(*arguments[from]));
        };
        const TextEdit redirected = replacing(arguments[3]->span, direction);
        const auto propose = [&](const std::string& description, std::vector<TextEdit> edits) {
            suspect.propose(Cause::WrongDirection,
                            "The destination comes first, and the direction must agree with the two pointers.",
                            description, std::move(edits), true);
        };
        if (arguments[3]->name == direction) {
            propose("Exchange the two pointers", {moved(0, 1), moved(1, 0)});
        } else {
            propose("Use " + direction, {redirected});
            propose("Exchange the two pointers, and use " + direction, {moved(0, 1), moved(1, 0), redirected});
        }
        // The line of a helper says nothing of when it runs.
        for (const std::string other : {"cudaMemcpyDeviceToHost", "cudaMemcpyHostToDevice", "cudaMemcpyDeviceToDevice"})
            if (other != arguments[3]->name) propose("Use " + other, {replacing(arguments[3]->span, other)});
    }
}

void propose_other_formats(Suspect& suspect) {
    static const std::regex conversion(R"(%%|%([-+ #0]*\d*)(\.\d+)?(l{0,2}|z)([diufeg]))");
    const Finding& fault = *suspect.error(FindingKind::PrintfFormat);
    const std::size_t argument = fault.message.find("argument is");
    if (argument == std::string::npos) return;
    const std::string given = fault.message.substr(argument, fault.message.find(',', argument) - argument);
    const bool is_real = given.contains("double") || given.contains("float");
    const std::string right =
        is_real ? "f"
                : fmt::format("{}{}", given.contains("long long") ? "ll" : (given.contains("long") ? "l" : ""),
                              given.contains("unsigned") ? 'u' : 'd');
    std::vector<TextEdit> edits;
    for (const Node* const format : suspect.syntax->file().find(of_kind(String))) {
        if (!format->user().spans_line(fault.line)) continue;
        const std::string text = suspect.text_of(*format);
        for (std::sregex_iterator found(text.begin(), text.end(), conversion), end; found != end; ++found)
            if (const std::smatch& match = *found;
                match[4].matched && std::string_view("diu").contains(match[4].str()) == is_real)
                edits.push_back({format->span.begin + static_cast<std::size_t>(match.position()),
                                 static_cast<std::size_t>(match.length()), "%" + match[1].str() + right});
    }
    suspect.propose_all_or_each(Cause::WrongFormat,
                                "printf reads each argument as its conversion says, whatever its type.",
                                "Use %" + right, edits, true);
}

void propose_longer_sets(Suspect& suspect) {
    const Array& array = suspect.plan.arrays[*suspect.error(FindingKind::UninitializedRead)->array];
    if (array.space != Space::Shared && array.element_size > 1)
        suspect.propose_all_or_each(
            Cause::CountForBytes, "A size in bytes is given a number of elements, so only a part is set.",
            "Multiply the size by the element's size", sizes_in_bytes(suspect, array, {"cudaMemset"}), true);
}

} // namespace threadmap
