// A copy or a launch that names one array in another's place. Each access is then sound, and only the names tell.
#include "code/syntax/addresses.hpp"
#include "judge/diagnose/quantities.hpp"
#include "judge/diagnose/source_faults.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

/// "a" for d_a, hostA or a_gpu.
std::string without_its_side(const std::string& name) {
    std::string lower = lower_case(name);
    for (const std::string side : {"device", "dev", "gpu", "d", "host", "cpu", "h"}) {
        if (lower.starts_with(side + "_")) return lower.substr(side.size() + 1);
        if (lower.ends_with("_" + side)) return lower.substr(0, lower.size() - side.size() - 1);
        if (name.starts_with(side) && name[side.size()] != lower[side.size()]) return lower.substr(side.size());
    }
    return lower;
}

bool are_partners(const Node& first, const Node& second) {
    return first.name != second.name && without_its_side(first.name) == without_its_side(second.name);
}

bool is_a_copy(const Node& node) {
    return node.is(Call) && node.name.starts_with("cudaMemcpy");
}

bool is_filled_and_never_sent(const Node& variable, const Node& copy) {
    const auto may_fill_it = [&](const Node* use) {
        const Node& user = use->user();
        return use < &copy && (is_an_access(user) ? is_stored_to(user) : user.is(Call) && user.declaration != nullptr);
    };
    // As a copy of the array that is sent, it holds the same.
    const auto mirrors_the_source = [&](const Node* use) {
        return use->user().is(Call, "memcpy") && use->user()[2].plain().declaration == copy[2].plain().declaration;
    };
    return std::ranges::any_of(variable.uses, may_fill_it) && std::ranges::none_of(variable.uses, mirrors_the_source) &&
           std::ranges::none_of(
               variable.uses, [](const Node* use) { return use->around(is_a_copy) || use->around(of_kind(Chevrons)); });
}

bool is_launched_and_never_fetched(const Node& variable) {
    const auto is_passed = [](const Node* use) { return static_cast<bool>(use->around(of_kind(Chevrons))); };
    const auto is_a_source = [](const Node* use) { return use->around(is_a_copy)[2].holds(*use); };
    return std::ranges::any_of(variable.uses, is_passed) && std::ranges::none_of(variable.uses, is_a_source);
}

bool is_sent_and_never_used(const Node& variable) {
    const auto is_a_target = [](const Node* use) { return use->around(is_a_copy)[1].plain() == *use; };
    return std::ranges::any_of(variable.uses, is_a_target) && std::ranges::all_of(variable.uses, [&](const Node* use) {
               return is_a_target(use) || use->around(calling({"cudaMalloc", "cudaFree"}));
           });
}

bool is_only_read(const Outcome& outcome, u32 array) {
    const ArrayRecord& seen = outcome.record->arrays[array];
    return seen.writes->totals.touched == 0 && seen.reads->totals.touched > 0 &&
           !outcome.plan->arrays[array].has_unrecorded_writes &&
           std::ranges::none_of(outcome.plan->program->steps, [](const ProgramStep& step) {
               return step.kind == ProgramStep::Kind::WithinDevice || step.kind == ProgramStep::Kind::Library;
           });
}

} // namespace

std::optional<SourceFault> crossed_copy_in(const Node& copy, const ProgramStep& step, const Outcome& outcome) {
    const Node &target = copy[1].plain(), &source = copy[2].plain();
    const bool is_sent = step.kind == ProgramStep::Kind::ToDevice;
    const auto pairs_the_source = [&](const Node& other) {
        const Node &own = other[is_sent ? 2 : 1].plain(), &partner = other[is_sent ? 1 : 2].plain();
        return is_a_copy(other) && own.declaration == source.declaration && are_partners(own, partner);
    };
    if (!target.is(Name) || !source.is(Name) || source.declaration == nullptr || are_partners(target, source) ||
        !is_only_read(outcome, *step.array) || !copy.function().has(pairs_the_source))
        return std::nullopt;
    for (const Node* const meant : variables_in_sight_of(copy)) {
        if (!are_partners(*meant, target) || meant->type != source.type || meant->indirections != source.indirections ||
            !(is_sent ? is_filled_and_never_sent(*meant, copy) : is_launched_and_never_fetched(*meant)))
            continue;
        return SourceFault{
            {.kind = is_sent ? FindingKind::UnreadInput : FindingKind::NoEffect,
             .line = copy.line,
             .message = is_sent ? fmt::format("{} is filled, and never reaches the device: {} is given {} instead.",
                                              meant->name, target.name, source.name)
                                : fmt::format("{} never reaches the host: {} is given the input {} instead.",
                                              meant->name, target.name, source.name),
             .count = 1,
             .headline = "the wrong array is copied"},
            Candidate{Cause::WrongPointer,
                      fmt::format("By its name, {} belongs with {}.", target.name, meant->name),
                      {fmt::format("Copy {} in place of {}", meant->name, source.name),
                       {replacing(source.span, meant->name)}}}};
    }
    return std::nullopt;
}

std::optional<SourceFault> repeated_argument_in(const Node& chevrons) {
    const std::span<const Node* const> arguments = chevrons[0].arguments();
    const Nodes parameters = chevrons.declaration == nullptr ? Nodes() : chevrons.declaration->parameters();
    for (std::size_t i = 0; i < std::min(arguments.size(), parameters.size()); ++i) {
        const Node& given = *arguments[i];
        if (!given.is(Name) || given.indirections == 0 || std::ranges::count(arguments, given.name, &Node::name) < 2)
            continue;
        for (const Node* const meant : variables_in_sight_of(chevrons))
            if (without_its_side(meant->name) == without_its_side(parameters[i]->name) && meant->type == given.type &&
                meant->role == Node::Role::None && is_sent_and_never_used(*meant))
                return SourceFault{
                    {.kind = FindingKind::UnreadInput,
                     .line = chevrons.line,
                     .message = fmt::format("{} is sent to the device and never used: this launch is given {} twice.",
                                            meant->name, given.name),
                     .count = 1,
                     .headline = "the wrong array is passed"},
                    Candidate{
                        Cause::WrongArgument,
                        fmt::format("By its name, the parameter {} belongs with {}.", parameters[i]->name, meant->name),
                        {fmt::format("Pass {} in place of {}", meant->name, given.name),
                         {replacing(given.span, meant->name)}}}};
    }
    return std::nullopt;
}

} // namespace threadmap
