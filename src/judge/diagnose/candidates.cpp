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
    const std::vector<Witness>& witnesses = outcome.analysis.findings.front().witnesses;
    return plan.launches[witnesses.empty() ? 0 : plan.place_of(witnesses.front().thread).launch];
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
        if (!is_used || macro.body.size() < 3) continue;
        const auto punctuation = [](std::string_view mark, const Token& beside) {
            return Token{Token::Kind::Punctuation, mark, beside.offset, beside.line};
        };
        Declaration& added = macros_.emplace_back(
            Declaration{.kind = Declaration::Kind::Function, .begin = at.tokens.size(), .body = at.tokens.size()});
        at.tokens.push_back(punctuation("{", macro.body.front()));
        at.tokens.insert(at.tokens.end(), macro.body.begin(), macro.body.end());
        at.tokens.push_back(punctuation("}", macro.body.back()));
        added.end = at.tokens.size();
        functions.push_back(&added);
    }
}

const Finding* Suspect::error(FindingKind kind) const {
    const std::vector<Finding>& findings = outcome.analysis.findings;
    const auto found = std::ranges::find_if(
        findings, [&](const Finding& finding) { return finding.kind == kind && finding.is_error(); });
    return found == findings.end() ? nullptr : &*found;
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
    candidates.push_back(
        {std::move(cause), std::move(explanation), {std::move(description), std::move(edits)}, is_telling});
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
    if (suspect.error(InvalidLaunch) != nullptr) {
        propose_exchanged_launches(suspect);
        propose_legal_launches(suspect);
        return std::move(suspect.candidates);
    }
    propose_longer_copies(suspect);
    propose_other_directions(suspect);
    const auto is_the_hosts = [&](FindingKind kind) { return suspect.error(kind) != nullptr; };
    const bool has_lost_a_result = is_the_hosts(NoEffect) && suspect.error(NoEffect)->array;
    if (has_lost_a_result ||
        std::ranges::any_of(std::array{ApiError, HostAccess, UseAfterFree, ShortCopy}, is_the_hosts))
        return std::move(suspect.candidates); // no change to a kernel mends these
    const bool strays = suspect.error(OutOfBounds) != nullptr;
    const bool has_gaps =
        suspect.error(Gap) != nullptr || suspect.error(NoEffect) != nullptr || suspect.error(WrongValue) != nullptr;
    const bool races = suspect.error(Race) != nullptr;
    const bool is_huge =
        std::ranges::any_of(suspect.plan.arrays, [](const Array& array) { return array.bytes() >> 31U != 0; });
    if (is_huge) propose_wider_integers(suspect);
    if (strays && outcome.followed_main) propose_larger_allocations(suspect);
    if (strays) propose_vector_tails(suspect);
    propose_scalar_tails(suspect);
    if (strays) propose_more_shared_memory(suspect);
    propose_loop_steps(suspect);
    propose_built_in_changes(suspect);
    if (strays || has_gaps) propose_exchanged_launches(suspect);
    propose_comparisons(suspect);
    propose_signed_integers(suspect);
    if (races) propose_barriers(suspect);
    if (has_gaps) propose_other_grids(suspect, true);
    if (strays || races) propose_guards(suspect);
    propose_scaled_strides(suspect);
    propose_block_offsets(suspect);
    if (races && !strays && !has_gaps) propose_atomics(suspect);
    propose_other_sizes(suspect);
    propose_other_axes_and_operators(suspect);
    if (races) propose_atomics(suspect);
    if (strays) propose_wider_integers(suspect);
    if (strays || races) propose_other_grids(suspect, false);
    return std::move(suspect.candidates);
}

} // namespace threadmap
