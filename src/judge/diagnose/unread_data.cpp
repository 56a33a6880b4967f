#include "judge/diagnose/unread_data.hpp"

#include "judge/analysis/severities.hpp"
#include "judge/diagnose/evidence.hpp"
#include "judge/diagnose/miniature.hpp"
#include "judge/diagnose/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum FindingKind;

constexpr std::size_t most_slips_for_an_unread_input = 40;

/// As a lesson on coalescing does, with no regard to what they compute.
bool only_compares_kernels(const Plan& plan, u32 input) {
    return plan.arrays[input].goes_unseen && std::ranges::any_of(plan.launches, [&](const Launch& launch) {
               return launch.kernel != plan.launches.front().kernel;
           });
}

/// Any other change only puts one name or sign for another.
bool adds_or_drops_a_term(const Outcome& outcome, const Candidate& change) {
    return std::ranges::any_of(change.fix.edits, [&](const TextEdit& edit) {
        const std::string old = outcome.job.source.text.substr(edit.offset, edit.length);
        return code_tokens(old).size() != code_tokens(edit.replacement).size() || number_from<u64>(edit.replacement);
    });
}

/// Unread columns pass for padding, but not if the size that one bound lacked would have them read too.
Proof with_its_twin(const Outcome& judged, const Proof& proof, Search& search) {
    const std::vector<TextEdit>& edits = proof.candidate.fix.edits;
    if (proof.has_a_rival || proof.candidate.cause != Cause::WrongBound || edits.empty() ||
        cells_left_out(proof.outcome) == 0)
        return proof;
    Outcome rest = proof.outcome;
    rest.analysis.findings.insert(rest.analysis.findings.begin(), judged.analysis.findings.front());
    std::vector<Candidate> twins = candidates_for(rest);
    std::erase_if(twins, [&](const Candidate& twin) {
        return twin.cause != Cause::WrongBound || twin.fix.edits.size() != 1 ||
               twin.fix.edits.front().replacement != edits.front().replacement;
    });
    const std::optional<Proof> second =
        search.first_proof(rest, twins, [](const Outcome& tried) { return cells_left_out(tried) == 0; });
    return second ? joined(judged, proof.candidate, *second) : proof;
}

/// As when both tiles of a product are loaded under the result's guard, or from the same place in every block.
std::optional<Proof> a_slip_in_each(const Outcome& judged, const std::vector<u32>& inputs, Search& search) {
    const auto slip_for = [&](Outcome run, u32 input) {
        const auto own = std::ranges::find_if(judged.analysis.findings, [&](const Finding& finding) {
            return finding.kind == UnreadInput && finding.array == input;
        });
        run.analysis.findings = {*own};
        std::vector<Candidate> slips = candidates_for(run);
        std::erase_if(slips, [&](const Candidate& slip) {
            return (slip.cause != Cause::WrongBound && !slip.covers_an_array) || slip.fix.edits.size() > 1 ||
                   adds_or_drops_a_term(run, slip);
        });
        slips.resize(std::min(slips.size(), most_slips_for_an_unread_input));
        return search.first_proof(run, slips,
                                  [&](const Outcome& tried) { return reads_the_rest(run, tried, {input}); });
    };
    const std::optional<Proof> first = slip_for(judged, inputs.front());
    if (!first || first->has_a_rival) return std::nullopt;
    return slip_for(first->outcome, inputs.back()).transform([&](const Proof& second) {
        return joined(judged, first->candidate, second);
    });
}

/// Whether no kernel reads it, and the host takes some of what was written, but not all.
bool is_mostly_lost(const Outcome& outcome, u32 index) {
    const Array& array = outcome.plan->arrays[index];
    const ArrayRecord& seen = outcome.record->arrays[index];
    u64 taken = 0;
    for (const ProgramStep& step : outcome.plan->program->steps) {
        if (step.source == index || step.kind == ProgramStep::Kind::Library) return false;
        if (step.kind == ProgramStep::Kind::ToHost && step.array == index) taken += step.bytes * step.times;
    }
    return array.starts_unset && seen.reads->totals.touched == 0 && seen.writes->totals.several_threads > 0 &&
           taken > 0 && taken < seen.writes->totals.touched / array.fields.size() * array.element_size;
}

/// Each other pointer of the launch, replaced by the one to `results`.
std::vector<Candidate> ways_to_pass(const Outcome& judged, const Launch& launch, u32 results) {
    Suspect suspect(judged);
    const Array& array = judged.plan->arrays[results];
    for (const Node* const chevrons : suspect.syntax->file().find(
             [&](const Node& node) { return node.is(Node::Kind::Chevrons) && node.spans_line(launch.line); })) {
        const std::vector<Slot> slots = slots_of(*judged.plan->code, judged.plan->code->kernels[launch.kernel]);
        const auto own = std::ranges::find_if(slots, [&](const Slot& slot) {
            return slot.kind == Slot::Kind::Pointer && slot.bits_in(launch.arguments) == array.base;
        });
        const Node& given = (*chevrons)[0][own == slots.end() ? (*chevrons)[0].children.size() : own->parameter + 1];
        for (const Node* const other : (*chevrons)[0].arguments())
            if (*other != given && other->indirections == 1 && given.indirections == 1 && other->type == given.type)
                suspect.propose(Cause::WrongArgument,
                                fmt::format("Line {} works on {} again, and not on the results of the launch before.",
                                            launch.line, suspect.text_of(*other)),
                                fmt::format("Pass {} in place of {}", suspect.text_of(given), suspect.text_of(*other)),
                                {replacing(other->span, suspect.text_of(given))});
    }
    return std::move(suspect.candidates);
}

/// Nobody writes `in[i / 2]` or `i < n / 2` by a slip of the finger.
bool undoes_a_halving(const Suspect& suspect, const Candidate& change) {
    return suspect.has([&](const Node& node) {
        return node.is(Node::Kind::Binary) && halves(node) && node[1].macro.empty() &&
               node[0].plain().built_in() != "blockDim" &&
               std::ranges::any_of(change.fix.edits, [&](const TextEdit& edit) {
                   return edit.offset < node.span.end && node.span.begin < edit.offset + edit.length;
               });
    });
}

/// Windows that are a stride apart seldom end at an input's edge.
bool takes_strides(const Suspect& suspect) {
    return std::ranges::any_of(
        suspect.sizes, [](const auto& size) { return size.second > 1 && lower_case(size.first).contains("stride"); });
}

} // namespace

std::optional<Proof> slip_in_reads(Outcome& judged, Search& search, Progress& progress) {
    // Each of several GPUs is often sent the whole, and works on a part.
    if (judged.plan->program && judged.plan->program->devices > 1) return std::nullopt;
    const auto is_unread = [](const Finding& finding) { return finding.kind == UnreadInput; };
    for (Finding& finding : judged.analysis.findings)
        if (is_unread(finding) && !only_compares_kernels(*judged.plan, *finding.array))
            finding.severity = Severity::Error;
    set_severities(*judged.plan, judged.job.allow, {}, judged.analysis.findings);
    const auto is_suspect = [&](const Finding& finding) { return is_unread(finding) && finding.is_error(); };
    if (std::ranges::none_of(judged.analysis.findings, is_suspect)) return std::nullopt;
    progress.begin("Looking for the cause");
    std::ranges::stable_partition(judged.analysis.findings, is_suspect);
    // A shift or a slack end leaves a few cells unread on purpose, and some made-up index is bound to reach them.
    const Finding& first = judged.analysis.findings.front();
    const bool are_few = first.count * 4 < judged.plan->arrays[*first.array].cells();
    if (work_of(judged) > work_of_a_small_run) {
        const auto can_serve = [](const Outcome& small) {
            return work_of(small) <= work_of_a_small_run && !small.analysis.has_errors();
        };
        const auto find = [&](Outcome& small) { return slip_in_reads(small, search, progress); };
        return are_few ? std::nullopt : proof_from_a_miniature(judged, search, can_serve, find);
    }
    std::vector<Candidate> slips = candidates_for(judged);
    const Suspect suspect(judged);
    const bool may_be_slack = are_few && takes_strides(suspect);
    std::erase_if(slips, [&](const Candidate& slip) {
        return !slip.is_telling && (slip.edits_the_host || may_be_slack || undoes_a_halving(suspect, slip) ||
                                    (are_few && adds_or_drops_a_term(judged, slip)));
    });
    std::ranges::stable_partition(slips, [](const Candidate& slip) { return slip.is_telling || slip.covers_an_array; });
    slips.resize(std::min(slips.size(), most_slips_for_an_unread_input));
    std::vector<u32> inputs;
    for (const Finding& finding : judged.analysis.findings)
        if (is_suspect(finding)) inputs.push_back(*finding.array);
    const auto reads_more = [&](const Outcome& tried) {
        return std::ranges::all_of(inputs, [&](u32 input) {
            return tried.record->arrays[input].reads->totals.touched >
                   judged.record->arrays[input].reads->totals.touched;
        });
    };
    // Nobody starts blocks so on purpose, though the rest may be meant to stay unread.
    std::vector<Candidate> wrong_starts;
    std::ranges::copy_if(slips, std::back_inserter(wrong_starts), [](const Candidate& slip) {
        return slip.is_telling && is_among(slip.cause, {Cause::WrongAxis, Cause::GridDimForBlockDim});
    });
    if (std::optional<Proof> proof = search.first_proof(judged, wrong_starts, reads_more)) return proof;
    const std::optional<Proof> proof =
        search.first_proof(judged, slips, [&](const Outcome& tried) { return reads_the_rest(judged, tried, inputs); });
    if (proof) return with_its_twin(judged, *proof, search);
    return inputs.size() == 2 ? a_slip_in_each(judged, inputs, search) : std::nullopt;
}

std::optional<Proof> slip_in_passing_results(Outcome& judged, Search& search) {
    const Plan& plan = *judged.plan;
    if (!plan.program || plan.launches.size() < 2 || !plan.unrecorded.empty() || work_of(judged) > work_of_a_small_run)
        return std::nullopt;
    const Launch& last = plan.launches.back();
    if (last.grid.volume() >= plan.launches[plan.launches.size() - 2].grid.volume()) return std::nullopt;
    for (u32 index = 0; index < plan.arrays.size(); ++index) {
        if (!is_mostly_lost(judged, index)) continue;
        const u64 results = judged.record->arrays[index].writes->totals.touched;
        std::vector<Finding>& findings = judged.analysis.findings;
        findings.insert(findings.begin(),
                        {.kind = UnreadInput,
                         .array = index,
                         .line = last.line,
                         .message = fmt::format("No kernel reads the {} that are written to {}, and the host copies "
                                                "back only a part of them.",
                                                counted(results, "cell"), plan.arrays[index].name),
                         .count = results});
        set_severities(plan, judged.job.allow, {}, findings);
        for (const Candidate& change :
             findings.front().is_error() ? ways_to_pass(judged, last, index) : std::vector<Candidate>())
            if (const std::optional<Outcome> tried = search.run_as_a_fix(judged, change);
                tried && !tried->analysis.has_errors() && tried->plan->arrays.size() == plan.arrays.size() &&
                tried->record->arrays[index].reads->totals.touched == results)
                return Proof{change, *tried};
        findings.erase(findings.begin());
    }
    return std::nullopt;
}

} // namespace threadmap
