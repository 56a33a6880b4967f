#include "judge/diagnose/candidates.hpp"

#include "code/source/size_constants.hpp"

#include "judge/pipeline/program_sizes.hpp"
#include <algorithm>

namespace threadmap {
namespace {

using enum FindingKind;

constexpr std::size_t most_alone = 8;

const Launch& launch_at_fault(const Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    for (const Launch& launch : plan.launches)
        if (!launch.refusal.empty()) return launch;
    const Finding& first = outcome.analysis.findings.front();
    ThreadId thread = first.witnesses.empty() ? 0 : first.witnesses.front().thread;
    if (first.witnesses.empty() && first.array)
        each_touched(*outcome.record->arrays[*first.array].writes,
                     {0, static_cast<s64>(plan.arrays[*first.array].cells())}, [&](s64, const Cell& cell) {
                         thread = cell.highest;
                         return false;
                     });
    return plan.launches[plan.place_of(thread).launch];
}

std::set<int> lines_that_can_run(const Plan& plan) {
    std::set<int> kernels, lines;
    for (const Launch& launch : plan.launches) kernels.insert(launch.kernel);
    for (const int kernel : kernels)
        for (const int function : ptx::reach_of(plan.code->module, plan.code->kernels[kernel].function).functions)
            for (const ptx::Instruction& instruction : plan.code->module.functions[function].body)
                lines.insert(instruction.line);
    return lines;
}

void propose_changes_to_the_mapping(Suspect& suspect) {
    const auto has = [&](FindingKind kind) { return suspect.error(kind) != nullptr; };
    const bool strays = has(OutOfBounds);
    const bool has_gaps = std::ranges::any_of(std::array{Gap, NoEffect, WrongValue, UnreadInput, ProgramFailed}, has);
    const bool races = has(Race);
    const bool is_huge =
        std::ranges::any_of(suspect.plan.arrays, [](const Array& array) { return array.bytes() >> 31U != 0; });
    if (races && !strays) propose_one_thread(suspect);
    if (is_huge) propose_wider_integers(suspect);
    if (strays && suspect.outcome.followed_main) propose_larger_allocations(suspect);
    if (strays) propose_vector_tails(suspect);
    propose_scalar_tails(suspect);
    if (strays) propose_more_shared_memory(suspect);
    if (races) propose_wider_scopes(suspect);
    if (races) propose_fences(suspect);
    propose_loop_steps(suspect);
    propose_built_in_changes(suspect);
    if (strays || has_gaps) propose_exchanged_launches(suspect);
    propose_comparisons(suspect);
    propose_unused_axes(suspect);
    propose_signed_integers(suspect);
    if (races) propose_warp_syncs(suspect);
    if (races) propose_barriers(suspect);
    if (has_gaps) propose_other_grids(suspect, true);
    if (strays || races) propose_guards(suspect);
    propose_scaled_strides(suspect);
    propose_block_offsets(suspect);
    if (races && has_gaps) propose_missing_terms(suspect);
    if (races && !strays && !has_gaps) propose_atomics(suspect);
    propose_other_sizes(suspect);
    propose_other_axes_and_operators(suspect);
    if (has_gaps) propose_missing_factors(suspect);
    if (has_gaps) propose_missing_terms(suspect);
    propose_other_variables(suspect);
    if (races) propose_atomics(suspect);
    if (strays) propose_wider_integers(suspect);
    if (strays || races) propose_other_grids(suspect, false);
}

} // namespace

Suspect::Suspect(const Outcome& failed)
    : outcome(failed), plan(*failed.plan), launch(launch_at_fault(failed)), text(failed.job.source.text), at(text),
      slots(slots_of(*plan.code, plan.code->kernels[launch.kernel])) {
    const std::set<int> lines = lines_that_can_run(plan);
    for (const Declaration& function : at.declarations)
        if (function.body != 0 &&
            lines.lower_bound(at.tokens[function.body].line) != lines.upper_bound(at.tokens[function.end - 1].line))
            functions.push_back(&function);
    if (functions.empty() && plan.code->kernels[launch.kernel].name == "fragment") {
        at.wrap_in_a_function();
        functions = {at.declarations.data()};
    }
    add_macros();
    for (const Slot& slot : slots)
        if (slot.is_integer())
            sizes.emplace_back(slot.name, static_cast<s64>(to_double(slot.scalar, slot.bits_in(launch.arguments))));
    for (const SizeConstant& constant : size_constants(failed.job.source))
        if (const Declaration* owner = at.declaration_at(constant.place.offset); owner == nullptr || owner->body == 0)
            sizes.emplace_back(constant.name, failed.followed_main
                                                  ? whole_arg(failed.job, constant.name).value_or(constant.value)
                                                  : constant.value);
    for (const Setting& size : plan.code->request.sizes)
        if (!std::ranges::contains(sizes, size.name, [](const auto& known) { return known.first; }))
            sizes.emplace_back(size.name, number_from<s64>(size.value).value_or(0));
    for (const Finding& finding : failed.analysis.findings)
        if (array == nullptr && finding.is_error() && finding.array) array = &plan.arrays[*finding.array];
    for (const Array& output : plan.arrays)
        if (array == nullptr && !output.is_read_only && !output.is_internal && output.space == Space::Global)
            array = &output;
}

void Suspect::add_macros() {
    for (const Macro& macro : at.macros) {
        const bool is_used = !tokens_where([&](std::size_t i) { return at[i] == macro.name; }).empty();
        if (macro.body.size() < 3) continue;
        const auto punctuation = [](std::string_view mark, const Token& beside) {
            return Token{Token::Kind::Punctuation, mark, beside.offset, beside.line};
        };
        Declaration& added = macros_.emplace_back(Declaration{.kind = Declaration::Kind::Function,
                                                              .names = {macro.name},
                                                              .begin = at.tokens.size(),
                                                              .body = at.tokens.size()});
        at.tokens.push_back(punctuation("{", macro.body.front()));
        at.tokens.insert(at.tokens.end(), macro.body.begin(), macro.body.end());
        at.tokens.push_back(punctuation("}", macro.body.back()));
        added.end = at.tokens.size();
        if (is_used) functions.push_back(&added);
    }
}

const Finding* Suspect::error(FindingKind kind) const {
    const std::vector<Finding>& findings = outcome.analysis.findings;
    const auto found = std::ranges::find_if(
        findings, [&](const Finding& finding) { return finding.kind == kind && finding.is_error(); });
    return found == findings.end() ? nullptr : &*found;
}

bool Suspect::is_at_fault(std::size_t token) const {
    return at.is_identifier(token) && !at.is_identifier(token - 1) &&
           std::ranges::any_of(outcome.analysis.findings, [&](const Finding& finding) {
               if (!finding.is_error()) return false;
               const bool is_named = finding.array && plan.arrays[*finding.array].name == at[token];
               return is_named || (finding.line == at.tokens[token].line && !plan.find_array(at[token]));
           });
}

const Declaration* Suspect::function_or_macro(std::string_view name) const {
    const auto macro =
        std::ranges::find_if(macros_, [&](const Declaration& each) { return each.names.contains(name); });
    return macro != macros_.end() ? &*macro : at.function_named(name);
}

std::vector<TextEdit> Suspect::twins_of(const std::vector<TextEdit>& edits) const {
    const auto subscript = [&](std::size_t open) { return between(open, closing_bracket(at.tokens, open) + 1); };
    const std::vector<std::size_t> opens = tokens_where([&](std::size_t i) { return at[i] == "["; });
    const auto own = std::ranges::find_last_if(opens, [&](std::size_t open) {
        const std::size_t start = at.tokens[open].offset;
        return start < edits.front().offset &&
               edits.back().offset + edits.back().length < start + subscript(open).size();
    });
    std::vector<TextEdit> twins;
    for (const std::size_t open : own.empty() ? std::vector<std::size_t>() : opens)
        if (open != own.front() && subscript(open) == subscript(own.front()) &&
            at.declaration_at(at.tokens[open].offset) == at.declaration_at(edits.front().offset))
            for (const TextEdit& edit : edits)
                twins.push_back({edit.offset - at.tokens[own.front()].offset + at.tokens[open].offset, edit.length,
                                 edit.replacement});
    return twins;
}

std::vector<std::size_t> Suspect::tokens_where(const std::function<bool(std::size_t)>& test) const {
    std::vector<std::size_t> found;
    for (const Declaration* const function : functions)
        for (std::size_t i = function->body + 1; i + 1 < function->end; ++i)
            if (test(i)) found.push_back(i);
    return found;
}

std::vector<std::pair<std::size_t, std::size_t>> Suspect::statements() const {
    std::vector<std::pair<std::size_t, std::size_t>> found;
    for (const Declaration* const function : functions)
        for (const std::size_t first : at.statements(*function)) {
            const bool has_head =
                at[first] == "if" || at[first] == "for" || at[first] == "while" || at[first] == "switch";
            if (at[first] != "do")
                found.emplace_back(
                    first, std::min(has_head ? closing_bracket(at.tokens, first + 1) + 1 : at.end_of_statement(first),
                                    at.tokens.size()));
        }
    return found;
}

std::string Suspect::between(std::size_t first, std::size_t end) const {
    return first >= end || end > at.tokens.size()
               ? ""
               : text.substr(at.tokens[first].offset, at.tokens[end - 1].end() - at.tokens[first].offset);
}

bool Suspect::mentions(std::size_t first, std::size_t end, const Names& names) const {
    for (std::size_t i = first; i < end; ++i)
        if (names.contains(at[i])) return true;
    return false;
}

std::size_t Suspect::find_outermost(std::size_t first, std::size_t end, const Names& words) const {
    for (std::size_t i = first; i < end; ++i) {
        if (words.contains(at[i])) return i;
        if (at[i] == "(" || at[i] == "[" || at[i] == "{") i = closing_bracket(at.tokens, i);
    }
    return end;
}

int Suspect::axis_at(std::size_t built_in) const {
    return std::clamp(at[built_in + 2].empty() ? 0 : at[built_in + 2][0] - 'x', 0, 2);
}

char Suspect::axis_of_variable(std::string_view name, int depth) const {
    for (const std::size_t i : tokens_where([&](std::size_t k) { return at[k] == name && at[k + 1] == "="; }))
        for (std::size_t k = i + 2; k < at.tokens.size() && at[k] != ";"; ++k) {
            if (at[k] == "threadIdx" || at[k] == "blockIdx") return "xyz"[axis_at(k)];
            if (const char axis = depth < 2 && at.is_identifier(k) ? axis_of_variable(at[k], depth + 1) : '\0')
                return axis;
        }
    return '\0';
}

std::string Suspect::name_for(u64 value) const {
    for (const auto& [name, size] : sizes)
        if (std::cmp_equal(size, value)) return name;
    for (auto first = sizes.begin(); first != sizes.end(); ++first)
        for (auto second = sizes.end(); second-- != first;)
            if (static_cast<u64>(first->second) * static_cast<u64>(second->second) == value)
                return first->first + " * " + second->first;
    return std::to_string(value);
}

TextEdit Suspect::replacing(std::size_t first, std::size_t end, std::string with) const {
    return {at.tokens[first].offset, between(first, end).size(), std::move(with)};
}

std::vector<std::pair<std::size_t, std::size_t>> Suspect::arguments_at(std::size_t name, const Names& calls) const {
    if (at[name + 1] != "(" || !calls.contains(at[name])) return {};
    return at.split_at_commas(name + 2, closing_bracket(at.tokens, name + 1));
}

std::string Suspect::new_line(std::size_t token) const {
    const std::string_view line = line_text(text, at.tokens[token].line);
    return "\n" + std::string(line.substr(0, line.find_first_not_of(" \t")));
}

void Suspect::propose(std::string cause, std::string explanation, std::string description, std::vector<TextEdit> edits,
                      bool is_telling) {
    std::ranges::stable_sort(edits, {}, &TextEdit::offset);
    const bool overlap = std::ranges::adjacent_find(edits, [](const TextEdit& a, const TextEdit& b) {
                             return a.offset + a.length > b.offset;
                         }) != edits.end();
    if (edits.empty() || overlap || std::ranges::any_of(candidates, [&](const Candidate& earlier) {
            return earlier.fix.edits == edits && earlier.fix.flags.empty();
        }))
        return;
    // A slip is often copied, as from the index of a read to that of its write.
    if (std::vector<TextEdit> twins = twins_of(edits); !twins.empty()) {
        twins.insert(twins.end(), edits.begin(), edits.end());
        propose(cause, explanation, description, std::move(twins), is_telling);
    }
    const auto is_in_the_host = [&](const TextEdit& edit) {
        const Declaration* const owner = at.declaration_at(edit.offset);
        return owner == nullptr || !at.is_marked(*owner, {"__global__", "__device__"});
    };
    const bool edits_the_host = plan.program && std::ranges::any_of(edits, is_in_the_host);
    candidates.push_back({.cause = std::move(cause),
                          .explanation = std::move(explanation),
                          .fix = {std::move(description), std::move(edits)},
                          .is_telling = is_telling,
                          .edits_the_host = edits_the_host});
}

void Suspect::propose_all_or_each(const std::string& cause, const std::string& explanation,
                                  const std::string& description, const std::vector<TextEdit>& edits, bool is_telling) {
    const std::size_t count = candidates.size();
    propose(cause, explanation, description, edits, is_telling);
    if (candidates.size() > count) candidates.back().is_a_sum = true;
    for (std::size_t i = 0; i < std::min(edits.size(), most_alone); ++i)
        propose(cause, explanation, description, {edits[i]}, is_telling);
}

std::vector<Candidate> candidates_for(const Outcome& outcome) {
    // A fault in a launch that was not recorded has no thread to start from.
    const auto is_unrecorded = [](const Finding& finding) {
        return finding.is_error() && finding.witnesses.empty() &&
               std::ranges::contains(std::array{OutOfBounds, Misaligned, Assertion, NoProgress}, finding.kind);
    };
    if (std::ranges::any_of(outcome.analysis.findings, is_unrecorded)) return {};
    Suspect suspect(outcome);
    const auto has = [&](FindingKind kind) { return suspect.error(kind) != nullptr; };
    if (outcome.followed_main) propose_dim3s(suspect);
    if (has(InvalidLaunch)) {
        propose_exchanged_launches(suspect);
        propose_legal_launches(suspect);
        return std::move(suspect.candidates);
    }
    propose_longer_copies(suspect);
    propose_other_directions(suspect);
    if (has(PrintfFormat)) propose_other_formats(suspect);
    if (has(UninitializedRead) && outcome.followed_main) propose_longer_sets(suspect);
    if (has(UninitializedRead)) propose_clearing(suspect);
    const auto is_the_kernels = [&](const Finding& finding) {
        const bool is_unset_input =
            finding.kind == UninitializedRead && suspect.plan.arrays[*finding.array].space != Space::Shared;
        return finding.is_error() && finding.kind != PrintfFormat && !is_unset_input;
    };
    const bool has_lost_a_result = has(NoEffect) && suspect.error(NoEffect)->array;
    if (has_lost_a_result || std::ranges::any_of(std::array{ApiError, HostAccess, UseAfterFree, ShortCopy}, has) ||
        std::ranges::none_of(outcome.analysis.findings, is_the_kernels))
        return std::move(suspect.candidates); // no change to a kernel mends these
    if (has(BarrierDivergence)) propose_barriers_outside_branches(suspect);
    if (has(WarpSync)) {
        propose_full_masks(suspect);
        return std::move(suspect.candidates);
    }
    propose_changes_to_the_mapping(suspect);
    return std::move(suspect.candidates);
}

} // namespace threadmap
