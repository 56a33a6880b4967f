#include "judge/diagnose/suspect.hpp"

#include "code/syntax/addresses.hpp"
#include "code/syntax/size_constants.hpp"
#include "judge/pipeline/program_sizes.hpp"

#include <algorithm>
#include <map>

namespace threadmap {
namespace {

using enum Node::Kind;

constexpr std::size_t most_alone = 8;
constexpr std::size_t nowhere = std::string::npos;

const Launch& launch_at_fault(const Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    if (static const Launch none; plan.launches.empty()) return none;
    for (const Launch& launch : plan.launches)
        if (!launch.refusal.empty()) return launch;
    const Finding& first = outcome.analysis.findings.front();
    if (first.launch) return plan.launches[*first.launch];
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
    lines.erase(0);
    return lines;
}

/// A macro that is used twice gives each of its edits twice.
std::vector<TextEdit> without_repeats(const std::vector<TextEdit>& edits) {
    std::vector<TextEdit> kept;
    std::set<std::tuple<std::size_t, std::size_t, std::string>> seen;
    for (const TextEdit& edit : edits)
        if (seen.emplace(edit.offset, edit.length, edit.replacement).second) kept.push_back(edit);
    return kept;
}

} // namespace

Nodes Statement::where(const NodeTest& test) const {
    Nodes found = parts;
    std::erase_if(found, [&](const Node* part) { return !test(*part); });
    return found;
}

bool Statement::has(const NodeTest& test) const {
    return std::ranges::any_of(parts, [&](const Node* part) { return test(*part); });
}

TextEdit replacing(Span span, std::string with) {
    return span.empty() ? TextEdit{nowhere} : TextEdit{span.begin, span.end - span.begin, std::move(with)};
}

TextEdit before(const Node& node, std::string what) {
    return {node.span.empty() ? nowhere : node.span.begin, 0, std::move(what)};
}

TextEdit after(const Node& node, std::string what) {
    return {node.span.empty() ? nowhere : node.span.end, 0, std::move(what)};
}

const Node& statement_around(const Node& node) {
    return node.around([&](const Node& outer) { return outer.is_statement() && outer.span.holds(node.span); });
}

Suspect::Suspect(const Outcome& failed) : Suspect(failed, launch_at_fault(failed)) {}

Suspect::Suspect(const Outcome& failed, const Launch& at_fault)
    : outcome(failed), plan(*failed.plan), launch(at_fault), syntax(syntax_of(failed.job.source, failed.job.compiler)),
      slots(plan.launches.empty() ? std::vector<Slot>() : slots_of(*plan.code, plan.code->kernels[launch.kernel])) {
    add_functions();
    for (const Node* const access : where(is_an_access)) accesses_.emplace_back(access, arrays_behind(plan, *access));
    for (const Slot& slot : slots)
        if (slot.is_integer())
            sizes.emplace_back(slot.name, static_cast<s64>(to_double(slot.scalar, slot.bits_in(launch.arguments))));
    for (const SizeConstant& constant : size_constants(*syntax))
        if (constant.function.empty())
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

void Suspect::add_functions() {
    const std::set<int> lines = lines_that_can_run(plan);
    for (const Node* const function : syntax->file().find(of_kind(Function))) {
        const bool is_a_fragment = function->name == "fragment" && function->span.empty();
        const bool runs = function->body().spans_any(lines);
        // The host's code may hold a lambda for the device, or stand on a kernel's line.
        const bool is_the_hosts =
            function->role == Node::Role::None && (function->name == "main" || function->has(of_kind(Chevrons)));
        if ((is_a_fragment || runs) && !is_the_hosts && (functions.empty() || !functions.back()->holds(*function)))
            functions.push_back(function);
    }
    std::map<const Node*, Nodes> parts;
    for (const Node* const function : functions)
        for (const Node& node : function->body().all())
            if (node && !node.is_statement() && !node.statement().is(Block)) parts[&node.statement()].push_back(&node);
    for (auto& [statement, own] : parts) {
        std::ranges::stable_sort(
            own, {}, [&](const Node* part) { return std::pair(!statement->span.holds(part->mark), part->mark.begin); });
        statements.push_back({statement, std::move(own)});
    }
}

const Node& Suspect::kernel() const {
    static const Node nothing;
    const Node* const found =
        plan.launches.empty() ? nullptr : syntax->function_named(plan.code->kernels[launch.kernel].name);
    return found == nullptr ? nothing : *found;
}

const Finding* Suspect::error(FindingKind kind) const {
    const std::vector<Finding>& findings = outcome.analysis.findings;
    const auto found = std::ranges::find_if(
        findings, [&](const Finding& finding) { return finding.kind == kind && finding.is_error(); });
    return found == findings.end() ? nullptr : &*found;
}

std::set<int> Suspect::racing_lines() const {
    std::set<int> lines;
    for (const Finding& finding : outcome.analysis.findings)
        for (const Witness& witness : finding.witnesses)
            if (finding.kind == FindingKind::Race) lines.insert(witness.line);
    return lines;
}

bool Suspect::racers_share_a_block() const {
    const std::vector<Witness>& racers = error(FindingKind::Race)->witnesses;
    return plan.place_of(racers.front().thread).block == plan.place_of(racers.back().thread).block;
}

std::vector<u32> Suspect::arrays_at_fault() const {
    std::vector<u32> arrays;
    for (const Finding& finding : outcome.analysis.findings)
        if (finding.is_error() && finding.array && !std::ranges::contains(arrays, *finding.array))
            arrays.push_back(*finding.array);
    return arrays;
}

Nodes Suspect::accesses_to(u32 wanted, int line) const {
    Nodes found;
    for (const auto& [access, arrays] : accesses_)
        if (arrays.contains(wanted) || (arrays.empty() && access->spans_line(line))) found.push_back(access);
    return found;
}

Nodes Suspect::faulty_accesses(const std::set<FindingKind>& kinds) const {
    std::set<const Node*> found;
    for (const Finding& finding : outcome.analysis.findings)
        if (finding.is_error() && (kinds.empty() || kinds.contains(finding.kind)))
            for (const auto& [access, arrays] : accesses_)
                if (finding.array && !arrays.empty() ? arrays.contains(*finding.array)
                                                     : access->spans_line(finding.line))
                    found.insert(access);
    return {found.begin(), found.end()};
}

Nodes Suspect::where(const NodeTest& test) const {
    Nodes found;
    for (const Statement& statement : statements) std::ranges::copy(statement.where(test), std::back_inserter(found));
    return found;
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

bool Suspect::cuts_the_problem_short(const std::string& bound) const {
    const std::optional<s64> number = number_from<s64>(bound);
    if (!number || !plan.program || array == nullptr || array->space != Space::Global) return false;
    const auto is_larger = [&](const auto& size) {
        return size.second > *number && std::ranges::contains(slots, size.first, &Slot::name);
    };
    const auto is_led_by_data = [](const Node* access) { return (*access)[1].is_data; };
    return std::ranges::any_of(sizes, is_larger) ||
           std::ranges::any_of(faulty_accesses({FindingKind::OutOfBounds}), is_led_by_data);
}

std::string Suspect::as_a_factor(const Node& node) const {
    const bool is_loose = (node.is(Binary) && node.name != "*") || node.is(Choice) || node.is(Assignment);
    return is_loose ? "(" + text_of(node) + ")" : text_of(node);
}

int Suspect::line_of(const Node& node) const {
    const bool is_where_it_is_used = node.mark.empty() || !node.macro.empty();
    return is_where_it_is_used ? node.line : line_at(syntax->text(), node.mark.begin);
}

std::string new_line(const Syntax& syntax, const Node& node) {
    const std::string_view line = line_text(syntax.text(), node.line);
    return "\n" + std::string(line.substr(0, line.find_first_not_of(" \t")));
}

std::vector<TextEdit> Suspect::insertion(const Node& site, const std::string& before_it,
                                         const std::string& after_it) const {
    const Node& statement = site.is_statement() ? site : statement_around(site);
    if (!statement) return {TextEdit{nowhere}};
    const std::string gap = statement.is_lone_body() ? " " : new_line(statement);
    const std::string head = (statement.is_lone_body() ? "{ " : "") + (before_it.empty() ? "" : before_it + gap);
    const std::string tail = (after_it.empty() ? "" : gap + after_it) + (statement.is_lone_body() ? " }" : "");
    std::vector<TextEdit> edits;
    if (!head.empty()) edits.push_back(before(statement, head));
    if (!tail.empty()) edits.push_back(after(statement, tail));
    return edits;
}

TextEdit Suspect::removal(const Node& statement) const {
    if (statement.span.empty() || statement.is_lone_body()) return replacing(statement.span, "{}");
    const std::string& text = syntax->text();
    const std::size_t earlier = text.find_last_not_of(" \t", statement.span.begin - 1);
    const bool ends_its_line = text[statement.span.end] == '\n';
    const std::size_t begin = text[earlier] != '\n' ? earlier + 1 : (ends_its_line ? earlier : statement.span.begin);
    return {begin, statement.span.end - begin, ""};
}

std::vector<TextEdit> Suspect::twins_of(const std::vector<TextEdit>& edits) const {
    // What must read the same, and who must own both.
    std::vector<std::pair<Span, const Node*>> places;
    for (const Node* const subscript : where(of_kind(Subscript)))
        places.emplace_back(subscript->mark, &subscript->function());
    for (const Node* const chevrons : syntax->file().find(of_kind(Chevrons)))
        if (const Span first = (*chevrons)[1].span, last = chevrons->children.back()->span; !first.empty())
            places.emplace_back(Span{first.begin - 1, last.end + 1}, chevrons->declaration);
    const auto own = std::ranges::find_last_if(places, [&](const auto& place) {
        return place.first.begin < edits.front().offset && edits.back().offset + edits.back().length < place.first.end;
    });
    std::vector<TextEdit> twins;
    for (const auto& [other, owner] : places)
        if (!own.empty() && other != own.front().first && owner == own.front().second &&
            syntax->text_of(other) == syntax->text_of(own.front().first))
            for (const TextEdit& edit : edits)
                twins.push_back({edit.offset - own.front().first.begin + other.begin, edit.length, edit.replacement});
    return twins;
}

void Suspect::propose(Cause cause, std::string explanation, std::string description, std::vector<TextEdit> edits,
                      bool is_telling) {
    edits = without_repeats(edits);
    std::ranges::stable_sort(edits, {}, &TextEdit::offset);
    const bool overlap = std::ranges::adjacent_find(edits, [](const TextEdit& a, const TextEdit& b) {
                             return a.offset + a.length > b.offset;
                         }) != edits.end();
    if (edits.empty() || edits.back().offset == nowhere || overlap ||
        std::ranges::any_of(candidates, [&](const Candidate& earlier) {
            return earlier.fix.edits == edits && earlier.fix.flags.empty();
        }))
        return;
    // A slip is often copied, as from the index of a read to that of its write.
    if (std::vector<TextEdit> twins = twins_of(edits); !twins.empty()) {
        twins.insert(twins.end(), edits.begin(), edits.end());
        propose(cause, explanation, description, std::move(twins), is_telling);
    }
    const auto is_in_the_host = [&](const TextEdit& edit) {
        return std::ranges::none_of(functions, [&](const Node* function) {
            return function->span.begin < edit.offset && edit.offset < function->span.end;
        });
    };
    const bool edits_the_host = plan.program && std::ranges::any_of(edits, is_in_the_host);
    candidates.push_back({.cause = cause,
                          .explanation = std::move(explanation),
                          .fix = {std::move(description), std::move(edits)},
                          .is_telling = is_telling,
                          .edits_the_host = edits_the_host});
}

std::optional<Candidate> Suspect::first_candidate() const {
    return candidates.empty() ? std::nullopt : std::optional(candidates.front());
}

void Suspect::propose_all_or_each(Cause cause, const std::string& explanation, const std::string& description,
                                  const std::vector<TextEdit>& edits, bool is_telling) {
    std::vector<TextEdit> possible = without_repeats(edits);
    std::erase_if(possible, [](const TextEdit& edit) { return edit.offset == nowhere; });
    const std::size_t count = candidates.size();
    propose(cause, explanation, description, possible, is_telling);
    if (candidates.size() > count) candidates.back().is_a_sum = true;
    for (std::size_t i = 0; i < std::min(possible.size(), most_alone); ++i)
        propose(cause, explanation, description, {possible[i]}, is_telling);
}

} // namespace threadmap
