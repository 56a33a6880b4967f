#include "work/report/json.hpp"

#include "base/percent.hpp"
#include "code/module/compiled.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "run/launch/step_text.hpp"
#include "work/report/places.hpp"
#include <algorithm>

namespace threadmap::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int report_version = 1;
constexpr std::array result_names{"passed", "failed", "refused"};

std::string dumped(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

template <typename Items, typename Convert> Json list_of(const Items& items, Convert convert) {
    Json list = Json::array();
    for (const auto& item : items) list.push_back(convert(item));
    return list;
}

Json triple(Dim3 d) {
    return {d.x, d.y, d.z};
}

Json line_or_null(int line) {
    return line > 0 ? Json(line) : Json();
}

/// Adds "file" and "line".
Json with_place(Json json, const Outcome& outcome, int line) {
    const std::string& file = source_at(outcome, line).path;
    json["file"] = line_within(line) > 0 && !file.empty() ? Json(file) : Json();
    json["line"] = line_or_null(line_within(line));
    return json;
}

Json thread_json(const Plan& plan, ThreadId thread) {
    const ThreadPlace place = plan.place_of(thread);
    return {{"launch", place.launch}, {"block", triple(place.block_index)}, {"thread", triple(place.thread_index)}};
}

Json array_json(const Array& array, const ArrayRecord& record) {
    constexpr std::array spaces{"global", "constant", "shared"};
    const Totals& writes = record.writes->totals;
    const Totals& reads = record.reads->totals;
    const u64 strays = cell_digest(0, {0, writes.strays, reads.strays});
    return {
        {"space", spaces[static_cast<std::size_t>(array.space)]},
        {"type", array.type_name},
        {"shape", array.shape()},
        {"cells", array.cells()},
        {"writes", writes.accesses},
        {"unwritten", array.cells() - writes.touched},
        {"multi_writer", writes.several_threads},
        {"max_writes", writes.max_count},
        {"oob_writes", writes.strays},
        {"reads", reads.accesses},
        {"unread", array.cells() - reads.touched},
        {"oob_reads", reads.strays},
        {"digest", fmt::format("{:016x}", cell_digest(0, {strays, record.writes->digest(), record.reads->digest()}))}};
}

Json fix_json(const Fix& fix) {
    Json json{{"description", fix.description}, {"diff", fix.diff}, {"flags", Json::object()}};
    if (!is_utf8(fix.diff)) json["diff_percent_encoded"] = percent_encoded(fix.diff);
    for (const Setting& flag : fix.flags) json["flags"][flag.name] = flag.value;
    if (!fix.verified.empty()) json["verified"] = fix.verified;
    if (!fix.caveat.empty()) json["caveat"] = fix.caveat;
    return json;
}

Json finding_json(const Outcome& outcome, const Finding& finding) {
    const Plan& plan = *outcome.plan;
    Json json{{"kind", name_of(finding.kind)},
              {"severity", name_of(finding.severity)},
              {"array", finding.array ? Json(plan.arrays[*finding.array].name) : Json()},
              {"message", finding.message},
              {"count", finding.count}};
    json = with_place(std::move(json), outcome, finding.line);
    if (finding.array && finding.cell) json["cell"] = plan.arrays[*finding.array].coordinates_of(*finding.cell);
    json["threads"] = list_of(finding.witnesses, [&](const Witness& witness) {
        Json thread = with_place(thread_json(plan, witness.thread), outcome, witness.line);
        thread["writes"] = witness.writes;
        return thread;
    });
    json["rests_on_a_guess"] = finding.rests_on_a_guess;
    if (!finding.cause.empty()) json["cause"] = finding.cause;
    if (!finding.explanation.empty()) json["explanation"] = finding.explanation;
    if (finding.fix) json["fix"] = fix_json(*finding.fix);
    return json;
}

Json memory_json(const MemoryCost& cost) {
    const auto traffic = [](const Traffic& counts, const std::string& unit) {
        return Json{{"requests", counts.requests}, {unit, counts.units}, {"ideal_" + unit, counts.ideal_units}};
    };
    return {{"global_load", traffic(cost.global_load, "sectors")},
            {"global_store", traffic(cost.global_store, "sectors")},
            {"shared_load", traffic(cost.shared_load, "wavefronts")},
            {"shared_store", traffic(cost.shared_store, "wavefronts")}};
}

Json coverage_json(Coverage coverage) {
    return {{"blocks", coverage.blocks}, {"of", coverage.of}};
}

void add_cost(Json& json, const Outcome& outcome, const Cost& cost) {
    json["memory"] = memory_json(cost.total);
    json["lines"] = list_of(cost.lines, [&](const LineCost& line) {
        return Json{{"file", source_at(outcome, line.line).path},
                    {"line", line_within(line.line)},
                    {"memory", memory_json(line.memory)},
                    {"branches", line.branches},
                    {"divergent_branches", line.divergent_branches}};
    });
    json["warps"] = {{"count", cost.warps}, {"divergent", cost.divergent_warps}, {"idle_threads", cost.idle_threads}};
}

Json diagnostic_json(const Diagnostic& diagnostic) {
    return {{"message", diagnostic.message},         {"file", diagnostic.file},
            {"line", line_or_null(diagnostic.line)}, {"column", line_or_null(diagnostic.column)},
            {"excerpt", diagnostic.excerpt},         {"hint", diagnostic.hint}};
}

Json unchecked_json(const std::vector<Unchecked>& unchecked) {
    return list_of(unchecked, [](const Unchecked& part) { return Json{{"what", part.what}, {"how", part.how}}; });
}

Json step_json(const Outcome& outcome, const ProgramStep& step) {
    const auto name_or_null = [&](std::optional<u32> array) {
        return array ? Json(outcome.plan->arrays[*array].name) : Json();
    };
    return with_place({{"kind", name_of(step.kind)},
                       {"device", step.device},
                       {"array", name_or_null(step.array)},
                       {"source", name_or_null(step.source)},
                       {"bytes", step.bytes},
                       {"kernel", step.kernel.empty() ? Json() : Json(step.kernel)},
                       {"launch", step.launch ? Json(*step.launch) : Json()},
                       {"times", step.times}},
                      outcome, step.line);
}

Json program_json(const Outcome& outcome, const ProgramRun& program) {
    return {{"finished", program.has_finished},
            {"exit", program.exit ? Json(*program.exit) : Json()},
            {"stdout", program.output},
            {"stderr", program.errors},
            {"devices", program.devices},
            {"launches", program.launches},
            {"steps", list_of(program.steps, [&](const ProgramStep& step) { return step_json(outcome, step); })},
            {"steps_left_out", program.steps_left_out}};
}

Json outcome_json(const Outcome& outcome) {
    const Plan& plan = *outcome.plan;
    const Analysis& analysis = outcome.analysis;
    Json json{{"version", report_version},   {"backend", outcome.record->backend == Backend::Cuda ? "cuda" : "cpu"},
              {"engine", outcome.engine},    {"status", name_of(analysis.status())},
              {"verdict", analysis.verdict}, {"unchecked", unchecked_json(analysis.unchecked)},
              {"threads", plan.threads()}};
    json["launches"] = list_of(plan.launches, [&](const Launch& launch) {
        return with_place({{"kernel", plan.code->kernels[launch.kernel].name},
                           {"grid", triple(launch.grid)},
                           {"block", triple(launch.block)},
                           {"shared", launch.dynamic_shared_bytes},
                           {"device", launch.device}},
                          outcome, launch.line);
    });
    if (plan.program) json["program"] = program_json(outcome, *plan.program);
    json["arrays"] = Json::object();
    for (std::size_t i = 0; i < plan.arrays.size(); ++i)
        if (!plan.arrays[i].is_internal)
            json["arrays"][plan.arrays[i].name] = array_json(plan.arrays[i], outcome.record->arrays[i]);
    json["findings"] =
        list_of(analysis.findings, [&](const Finding& finding) { return finding_json(outcome, finding); });
    const Coverage memory = analysis.cost ? analysis.cost->coverage : Coverage{0, analysis.race_coverage.of};
    json["coverage"] = {{"races", coverage_json(analysis.race_coverage)}, {"memory", coverage_json(memory)}};
    if (analysis.cost) add_cost(json, outcome, *analysis.cost);
    json["printed"] = list_of(outcome.record->printed, [&](const PrintedText& printed) {
        Json entry = thread_json(plan, printed.thread);
        entry["text"] = printed.text;
        return entry;
    });
    json["prints_left_out"] = outcome.record->prints_left_out;
    json["warnings"] = list_of(outcome.warnings, diagnostic_json);
    json["notes"] = plan.notes;
    if (!analysis.why_no_cause.empty()) json["notes"].push_back(analysis.why_no_cause);
    if (!analysis.why_no_cost.empty())
        json["notes"].push_back("Memory cost was not counted: " + analysis.why_no_cost + ".");
    return json;
}

Json trace_json(const Plan& plan, const Trace& trace) {
    const auto by_name = [&](const CellSets& sets) {
        Json json = Json::object();
        for (const auto& [array, cells] : sets) json[plan.arrays[array].name] = cells;
        return json;
    };
    return {{"cell", cell_text(plan.arrays[trace.cell.array], trace.cell.cell)},
            {"sources", by_name(trace.sources)},
            {"feeds", trace.feeds ? by_name(*trace.feeds) : Json()}};
}

Json error_json(const Refusal& refusal) {
    Json error = diagnostic_json(refusal.diagnostics().front());
    error["diagnostics"] = list_of(refusal.diagnostics(), diagnostic_json);
    return error;
}

} // namespace

std::string as_json(const Outcome& outcome, const std::optional<Refusal>& refusal, const std::optional<Trace>& trace) {
    Json json = outcome_json(outcome);
    if (trace) json["trace"] = trace_json(*outcome.plan, *trace);
    if (refusal) json["error"] = error_json(*refusal);
    return dumped(json);
}

std::string as_json(const Refusal& refusal) {
    return dumped({{"version", report_version}, {"error", error_json(refusal)}});
}

std::string as_json(const std::vector<Grade>& grades) {
    const Json files = list_of(grades, [](const Grade& grade) {
        Json json{{"file", grade.input},
                  {"result", result_names[static_cast<std::size_t>(grade.result)]},
                  {"summary", grade.summary}};
        if (grade.outcome) json["status"] = name_of(grade.outcome->analysis.status());
        if (grade.outcome) json["report"] = outcome_json(*grade.outcome);
        if (grade.refusal) json["error"] = error_json(*grade.refusal);
        return json;
    });
    CheckStatus worst = CheckStatus::Passed;
    for (const Grade& grade : grades)
        worst = std::max(worst, grade.outcome ? grade.outcome->analysis.status() : CheckStatus::Incomplete);
    Json json{{"version", report_version}, {"status", name_of(worst)}, {"files", files}};
    if (const auto refused = std::ranges::count(grades, Grade::Result::Refused, &Grade::result); refused > 0)
        json["error"] = error_json(Refusal(counted(refused, "file") + " could not be run"));
    return dumped(json);
}

std::string as_json(const Sweep& sweep, const std::vector<Diagnostic>& warnings) {
    const auto trial_json = [&](const Trial& trial) {
        Json json{{"sizes", Json::object()},
                  {"result", result_names[static_cast<std::size_t>(trial.result)]},
                  {"verdict", trial.verdict},
                  {"errors", list_of(trial.errors, [](FindingKind kind) { return name_of(kind); })}};
        if (!trial.unchecked.empty()) json["unchecked"] = unchecked_json(trial.unchecked);
        for (std::size_t i = 0; i < sweep.names.size(); ++i) json["sizes"][sweep.names[i]] = trial.sizes[i];
        return json;
    };
    Json json{{"version", report_version},
              {"status", name_of(sweep.status())},
              {"unchecked", unchecked_json(sweep.unchecked())},
              {"warnings", list_of(warnings, diagnostic_json)}};
    for (const Trial::Result result : {Trial::Result::Passed, Trial::Result::Failed, Trial::Result::Refused})
        json[result_names[static_cast<std::size_t>(result)]] = std::ranges::count(sweep.trials, result, &Trial::result);
    json["smallest_failure"] = sweep.smallest_failure ? trial_json(*sweep.smallest_failure) : Json();
    json["trials"] = list_of(sweep.trials, trial_json);
    return dumped(json);
}

std::string as_json(const Comparison& comparison, const Outcome& first, const Outcome& second) {
    const auto name_in = [](const Outcome& outcome, std::optional<u32> array) {
        return array ? Json(outcome.plan->arrays[*array].name) : Json();
    };
    const Json arrays = list_of(comparison.arrays, [&](const ArrayComparison& array) {
        return Json{{"first", name_in(first, array.first_array)},
                    {"second", name_in(second, array.second_array)},
                    {"same", array.same},
                    {"differing_writes", array.differing_writes},
                    {"differing_reads", array.differing_reads},
                    {"message", array.message}};
    });
    return dumped({{"version", report_version},
                   {"status", name_of(comparison.status())},
                   {"unchecked", unchecked_json(comparison.unchecked)},
                   {"same", comparison.same},
                   {"verdict", comparison.verdict},
                   {"cost", comparison.cost_verdict},
                   {"arrays", arrays},
                   {"first", outcome_json(first)},
                   {"second", outcome_json(second)}});
}

std::string as_json(const std::vector<Lesson>& lessons) {
    const Json list = list_of(lessons, [](const Lesson& lesson) {
        const LessonText& text = lesson.scene.lesson;
        return Json{{"name", lesson.name},
                    {"title", text.title},
                    {"chapter", text.chapter},
                    {"text", text.text},
                    {"try", text.try_this},
                    {"puzzle", !text.solved.empty()},
                    {"task", lesson.scene.course.task.ask}};
    });
    return dumped({{"version", report_version}, {"lessons", list}});
}

} // namespace threadmap::report
