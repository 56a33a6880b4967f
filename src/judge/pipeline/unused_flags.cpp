#include "judge/pipeline/unused_flags.hpp"

#include "base/range.hpp"
#include "code/syntax/size_constants.hpp"
#include "judge/pipeline/program_sizes.hpp"
#include "run/launch/slots.hpp"

#include <fmt/format.h>

#include "code/source/outline.hpp"
#include <algorithm>
#include <filesystem>

namespace threadmap {
namespace {

void warn(Outcome& outcome, std::string message, std::string hint = {}) {
    outcome.warnings.push_back({.message = std::move(message), .hint = std::move(hint), .is_warning = true});
}

std::vector<Slot> slots_of_launches(const Plan& plan) {
    std::set<int> kernels;
    std::vector<Slot> slots;
    for (const Launch& launch : plan.launches)
        if (kernels.insert(launch.kernel).second)
            std::ranges::move(slots_of(*plan.code, plan.code->kernels[launch.kernel]), std::back_inserter(slots));
    return slots;
}

/// Whether the expression uses the name, which may be a member or a position.
bool mentions(std::string_view text, std::string_view name) {
    for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
        const std::string_view before = text.substr(0, at);
        const std::string_view after = text.substr(at + name.size());
        const bool is_a_member = before.ends_with('.') && !before.ends_with("..");
        if ((before.empty() || !is_word_character(before.back())) && !is_a_member &&
            (after.empty() || !is_word_character(after[0])))
            return true;
    }
    return false;
}

/// The --arg and -D names that something uses, directly or through another.
Names used_names(const Outcome& outcome) {
    const Job& job = outcome.job;
    std::vector<std::string> users{job.launch.grid, job.launch.block, job.launch.shared};
    for (const std::vector<Setting>* const settings : {&job.launch.arrays, &job.expect})
        for (const Setting& setting : *settings) users.push_back(setting.value);
    for (const Slot& slot : slots_of_launches(*outcome.plan))
        if (!slot.is_array()) users.insert(users.end(), {slot.name, slot.position});
    for (const Setting& size : outcome.plan->code->request.sizes) users.push_back(size.name);
    std::ranges::copy(outcome.set_in_main, std::back_inserter(users));
    for (const Setting& arg : job.launch.args)
        if (is_range(arg.value) && !outcome.followed_main) users.push_back(arg.name); // it repeats the launch

    Names used;
    for (std::size_t i = 0; i < users.size(); ++i)
        for (const std::vector<Setting>* const settings : {&job.launch.args, &job.compiler.defines})
            for (const Setting& setting : *settings)
                if (mentions(users[i], setting.name) && used.insert(setting.name).second)
                    users.push_back(setting.value);
    return used;
}

std::string hint_at_sizes(const Outcome& outcome, const std::string& typed) {
    const std::vector<std::string> sizes = sizes_in_use(outcome);
    const auto near = std::ranges::find_if(sizes, [&](const std::string& name) { return looks_misspelt(typed, name); });
    if (near != sizes.end()) return "Did you mean " + *near + "?";
    return sizes.empty() ? "This launch has no sizes." : "The sizes are " + join(sizes, ", ") + ".";
}

void note_args(Outcome& outcome, const Job& given, const Names& used) {
    const Plan& plan = *outcome.plan;
    for (const Setting& arg : given.launch.args) {
        if (used.contains(arg.name)) continue;
        outcome.unused_args.push_back(arg.name);
        warn(outcome, fmt::format("--arg {} has no effect: no parameter has that name, and no size uses it", arg.name),
             hint_at_sizes(outcome, arg.name));
    }
    for (const std::string& name : plan.overridden)
        warn(outcome,
             fmt::format("--arg {} changes only what the kernel is told: main's arrays and grid keep their sizes, so "
                         "no fix is offered",
                         name),
             "Give the value a variable of its own in main, and --arg changes that.");

    if (plan.launches.empty()) return;
    const Launch& launch = plan.launches.front();
    for (const Slot& slot : slots_of(*plan.code, plan.code->kernels[launch.kernel])) {
        const std::string value = slot.is_integer() ? to_string(slot.scalar, slot.bits_in(launch.arguments)) : "";
        if (slot.is_integer() && std::ranges::contains(outcome.set_in_main, slot.name) &&
            value != std::to_string(whole_arg(given, slot.name).value_or(0)))
            warn(outcome, fmt::format("--arg {0} sets main's {0}, and the kernel's {0} is then {1}", slot.name, value));
    }
    if (outcome.followed_main) return;
    const std::vector<Slot> slots = slots_of_launches(plan);
    const auto is_a_parameter = [&](const Setting& arg) { return std::ranges::contains(slots, arg.name, &Slot::name); };
    if (std::ranges::all_of(given.launch.args, is_a_parameter)) return; // which saves starting the parser
    for (const SizeConstant& constant : size_constants(*syntax_of(outcome.job.source, outcome.job.compiler))) {
        const std::optional<s64> value = whole_arg(given, constant.name);
        if (value && *value != constant.value && constant.function.empty() &&
            find_setting(given.launch.args, constant.name) != nullptr &&
            !std::ranges::contains(slots, constant.name, &Slot::name) &&
            find_setting(plan.code->request.sizes, constant.name) == nullptr)
            warn(outcome, fmt::format("--arg {0} does not change the {0} of line {1}, which stays {2}", constant.name,
                                      constant.line, constant.value));
    }
}

void note_compiler_flags(Outcome& outcome, const Names& used) {
    const CompileOptions& options = outcome.job.compiler;
    const Compiled& code = *outcome.plan->code;
    const bool is_ptx = is_already_compiled(outcome.job) || code.module.text == code.request.source.text;
    for (const Setting& define : options.defines)
        if (!used.contains(define.name) && (is_ptx || std::ranges::contains(code.unused_defines, define.name)))
            warn(outcome, fmt::format("-D {} has no effect: nothing uses that name", define.name));
    if (is_ptx && (!options.include_dirs.empty() || !options.arch.empty() || options.optimized))
        warn(outcome, "-I, --arch and --optimized have no effect on PTX, which is already compiled");
    for (const std::string& folder : options.include_dirs)
        if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
            warn(outcome, fmt::format("-I {} has no effect: there is no such folder", folder));
}

void note_program_flags(Outcome& outcome) {
    const ProgramSpec& program = outcome.job.program;
    if (outcome.followed_main || outcome.plan->left_out) return;
    for (const auto& [flag, is_given] : {std::pair{"--with", !program.with.empty()},
                                         {"--argv", !program.argv.empty()},
                                         {"--stdin", !program.input.empty()},
                                         {"--devices", program.devices != 0}})
        if (is_given) warn(outcome, fmt::format("{} has no effect, as no main is run", flag));
}

void note_arrays(Outcome& outcome, const Job& given) {
    const Plan& plan = *outcome.plan;
    const std::vector<Slot> slots = slots_of_launches(plan);
    for (const auto& [flag, settings] : {std::pair{"--array", &given.launch.arrays}, {"--fill", &given.launch.fills}})
        for (const Setting& setting : *settings) {
            const auto slot = std::ranges::find_if(
                slots, [&](const Slot& each) { return each.name == setting.name || each.position == setting.name; });
            const bool is_a_pointer = slot != slots.end() && settings == &given.launch.arrays && !outcome.followed_main;
            if (!is_a_pointer && !plan.find_array(slot == slots.end() ? setting.name : slot->name))
                warn(outcome, fmt::format("{} {} has no effect: the launch has no array of its own by that name", flag,
                                          setting.name));
        }
    for (const Array& array : plan.arrays) {
        const auto wraps = [&](const Field& field) { return !can_hold(field.type, Scalar::U64, array.cells() - 1); };
        if (array.contents.kind == Contents::Kind::Iota && std::ranges::any_of(array.fields, wraps))
            warn(outcome, fmt::format("--fill {}=iota: {} cannot count to {}, so the values repeat", array.name,
                                      array.type_name, grouped(array.cells() - 1)));
    }
}

} // namespace

void note_unused_flags(Outcome& outcome, const Job& given) {
    const Names used = used_names(outcome);
    note_args(outcome, given, used);
    note_compiler_flags(outcome, used);
    note_arrays(outcome, given);
    note_program_flags(outcome);
}

void note_unreached_probe(Outcome& outcome) {
    if (outcome.job.launch.probe.empty() || outcome.record->ended_early) return;
    const std::optional<u32> probe = outcome.plan->find_array("probe");
    const Totals writes = probe ? outcome.record->arrays[*probe].writes->totals : Totals{};
    if (writes.accesses + writes.strays == 0) warn(outcome, "--probe has no effect: no thread comes to that line");
}

std::vector<std::string> sizes_in_use(const Outcome& outcome) {
    const Names used = used_names(outcome);
    Names names;
    for (const Slot& slot : slots_of_launches(*outcome.plan))
        if (!slot.is_array()) names.insert(slot.name);
    for (const Setting& arg : outcome.job.launch.args)
        if (!std::ranges::contains(outcome.unused_args, arg.name) && used.contains(arg.name)) names.insert(arg.name);
    if (outcome.followed_main)
        for (const SizeConstant& constant : size_constants(*syntax_of(outcome.job.source, outcome.job.compiler)))
            names.insert(constant.name);
    return {names.begin(), names.end()};
}

void require_used(const Outcome& outcome, const std::string& name, const std::string& what) {
    const bool is_an_idle_macro =
        std::ranges::contains(outcome.plan->code->unused_defines, name) && !used_names(outcome).contains(name);
    if (std::ranges::contains(outcome.unused_args, name) || is_an_idle_macro)
        throw Refusal(fmt::format("{}: no parameter is called '{}', and no size uses that name", what, name),
                      hint_at_sizes(outcome, name));
}

} // namespace threadmap
