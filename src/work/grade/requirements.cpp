#include "work/grade/requirements.hpp"

#include "judge/analysis/sample.hpp"
#include "run/launch/sizes.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

using Amount = std::optional<double>;

double ratio(u64 part, u64 whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<u64>(whole, 1));
}

/// Over the global arrays.
u64 sum_of(const Outcome& outcome, std::shared_ptr<const Plane> ArrayRecord::* plane, u64 Totals::* count) {
    u64 sum = 0;
    for (std::size_t i = 0; i < outcome.plan->arrays.size(); ++i)
        if (outcome.plan->arrays[i].space == Space::Global) sum += (outcome.record->arrays[i].*plane)->totals.*count;
    return sum;
}

/// An output is a cell of an array that has expected contents; if none has, any cell that is written.
template <auto plane> Amount for_each_output(const Outcome& outcome, Progress& /*progress*/) {
    u64 outputs = outcome.job.expect.empty() ? sum_of(outcome, &ArrayRecord::writes, &Totals::touched) : 0;
    for (const Setting& expected : outcome.job.expect)
        outputs += outcome.plan->arrays[array_named(*outcome.plan, expected.name, "expect")].cells();
    return ratio(sum_of(outcome, plane, &Totals::accesses), outputs);
}

template <auto load, auto store> Amount for_each_request(const Outcome& outcome, Progress& /*progress*/) {
    if (!outcome.analysis.cost) return std::nullopt;
    const MemoryCost& total = outcome.analysis.cost->total;
    return ratio((total.*load).units + (total.*store).units, (total.*load).requests + (total.*store).requests);
}

Amount barriers(const Outcome& outcome, Progress& progress) {
    class Counter final : public cpu::Observer {
    public:
        void barrier(u32 launch, u64 block, std::span<const cpu::LaneMask> /*arrived*/, int /*line*/) override {
            most = std::max(most, ++passed_[{launch, block}]);
        }
        u64 most = 0;

    private:
        std::map<std::pair<u32, u64>, u64> passed_;
    } counter;
    const Sample sample = sample_blocks(*outcome.plan, *outcome.record, default_replay_budget);
    if (!sample.is_whole()) return std::nullopt;
    sample.replay(*outcome.plan, {&counter}, {}, progress);
    return static_cast<double>(counter.most);
}

/// An array that is only declared, or only written, is no use of shared memory.
Amount shared_bytes(const Outcome& outcome, Progress& /*progress*/) {
    u64 bytes = 0;
    for (std::size_t i = 0; i < outcome.plan->arrays.size(); ++i) {
        const ArrayRecord& record = outcome.record->arrays[i];
        if (const Array& array = outcome.plan->arrays[i];
            array.space == Space::Shared && record.writes->totals.touched > 0 && record.reads->totals.touched > 0)
            bytes += array.bytes();
    }
    return static_cast<double>(bytes);
}

Amount divergent_branches(const Outcome& outcome, Progress& /*progress*/) {
    if (!outcome.analysis.cost) return std::nullopt;
    u64 count = 0;
    for (const LineCost& line : outcome.analysis.cost->lines) count += line.divergent_branches;
    return static_cast<double>(count);
}

struct Measure {
    std::string_view key;
    std::string_view words;
    Amount (*of)(const Outcome&, Progress&);
};

constexpr std::array measures{
    Measure{"global_reads_per_output", "global reads for each output", for_each_output<&ArrayRecord::reads>},
    Measure{"global_writes_per_output", "global writes for each output", for_each_output<&ArrayRecord::writes>},
    Measure{"sectors_per_request", "sectors for each request",
            for_each_request<&MemoryCost::global_load, &MemoryCost::global_store>},
    Measure{"wavefronts_per_request", "wavefronts for each request",
            for_each_request<&MemoryCost::shared_load, &MemoryCost::shared_store>},
    Measure{"barriers", "barriers in a block", barriers},
    Measure{"shared_bytes", "bytes of shared memory in use", shared_bytes},
    Measure{"divergent_branches", "divergent branches", divergent_branches}};

const Measure& measure_of(const Requirement& requirement) {
    const auto* const found = std::ranges::find(measures, requirement.measure, &Measure::key);
    if (found != measures.end()) return *found;
    std::vector<std::string> keys;
    keys.reserve(measures.size());
    for (const Measure& measure : measures) keys.emplace_back(measure.key);
    throw Refusal(fmt::format("there is no measure called '{}'", requirement.measure),
                  "Choose from " + join(keys, ", ") + ".");
}

Amount limit_of(const std::string& expression, const std::vector<Setting>& args) {
    if (expression.empty()) return std::nullopt;
    return to_double(Sizes(args, {}).each_launch().front().value(expression, "a requirement's limit"));
}

std::string limits_text(Amount least, Amount most) {
    if (least == most) return fmt::format("exactly {:g}", *least);
    if (least && most) return fmt::format("from {:g} to {:g}", *least, *most);
    return least ? fmt::format("at least {:g}", *least) : fmt::format("at most {:g}", *most);
}

FindingKind denied_kind(const Requirement& requirement) {
    const std::string_view name = split(requirement.deny, ':').front();
    const std::optional<FindingKind> kind = finding_kind_named(name);
    if (!kind) throw Refusal(fmt::format("a requirement denies '{}', which is no kind of finding", name));
    return *kind;
}

Judgement judge_denial(const Requirement& requirement, const Outcome& outcome) {
    const std::size_t colon = requirement.deny.find(':');
    const u32 array =
        colon == std::string::npos ? no_array : array_named(*outcome.plan, requirement.deny.substr(colon + 1), "deny");
    for (const Finding& finding : outcome.analysis.findings)
        if (finding.kind == denied_kind(requirement) && (array == no_array || finding.array == array))
            return {false, (finding.line > 0 ? capitalised(outcome.plan->line_name(finding.line)) + ": " : "") +
                               finding.message};
    return outcome.analysis.cost ? Judgement{true, "None was found."}
                                 : Judgement{false, "It could not be checked: " + outcome.analysis.why_no_cost + "."};
}

} // namespace

std::string name_of(const Requirement& requirement, const std::vector<Setting>& args) {
    const std::string asked = requirement.measure.empty()
                                  ? fmt::format("No finding of the kind {}", name_of(denied_kind(requirement)))
                                  : capitalised(fmt::format("{}: {}", measure_of(requirement).words,
                                                            limits_text(limit_of(requirement.at_least, args),
                                                                        limit_of(requirement.at_most, args))));
    return requirement.name.empty() ? asked : requirement.name;
}

Judgement judge(const Requirement& requirement, const std::vector<Setting>& args, const Outcome& outcome,
                Progress& progress) {
    if (requirement.measure.empty()) return judge_denial(requirement, outcome);
    const Measure& measure = measure_of(requirement);
    const Amount amount = measure.of(outcome, progress);
    if (!amount) return {false, fmt::format("The {} could not be counted.", measure.words)};
    const Amount least = limit_of(requirement.at_least, args), most = limit_of(requirement.at_most, args);
    const bool is_met = *amount >= least.value_or(*amount) && *amount <= most.value_or(*amount);
    return {is_met, fmt::format("{}: {:.5g}{}.", capitalised(std::string(measure.words)), *amount,
                                is_met ? "" : ", and it must be " + limits_text(least, most))};
}

} // namespace threadmap
