#include "judge/pipeline/unasked_probe.hpp"

#include "code/source/probe.hpp"
#include "code/syntax/shown_index.hpp"
#include "judge/analysis/values.hpp"
#include "judge/analysis/verdict.hpp"
#include "run/program/infer_shape.hpp"

#include <fmt/format.h>

#include "code/module/compiled.hpp"
#include <algorithm>

namespace threadmap {
namespace {

using Coordinate = ShownIndex::Coordinate;

/// An index beyond this is more likely an overflow, and is drawn as a stray.
constexpr s64 largest_extent = s64{1} << 28U;

bool is_uneventful(const Outcome& outcome) {
    const Record& record = *outcome.record;
    const auto strays = [](const ArrayRecord& array) {
        return array.writes->totals.strays + array.reads->totals.strays > 0;
    };
    return global_writes(*outcome.plan, record).accesses == 0 && record.faults.empty() && outcome.plan->threads() > 0 &&
           std::ranges::none_of(record.arrays, strays);
}

std::optional<ShownIndex> index_of_a_launch(const Plan& plan) {
    std::set<int> tried;
    for (const Launch& launch : plan.launches)
        if (tried.insert(launch.kernel).second)
            if (auto index = shown_index(*syntax_of(plan.code->request.source, plan.code->request.options),
                                         plan.code->kernels[launch.kernel].name))
                return index;
    return std::nullopt;
}

class Prober {
public:
    Prober(const Outcome& outcome, ShownIndex index, Runner& runner, const RunOptions& options, Progress& progress)
        : outcome_(outcome), index_(std::move(index)), runner_(runner), options_(options), progress_(progress) {
        options_.guess = false; // the job has its guesses filled in
    }

    Outcome probed() const {
        const std::vector<s64> extents = measured_extents();
        const std::string* const given = find_setting(outcome_.job.launch.arrays, "probe");
        Outcome result = prepared(flat_index(extents), given != nullptr ? *given : shape(extents));
        Plan plan = *result.plan;
        if (given == nullptr && extents.size() == 1) {
            Plan only_probe = plan;
            const u32 probe = array_named(plan, "probe", "--probe");
            for (Array& array : only_probe.arrays) array.shape_is_inferred = &array == &only_probe.arrays[probe];
            infer_shapes(only_probe, progress_);
            plan.arrays[probe].axes = only_probe.arrays[probe].axes;
        }
        plan.probed_indices = index_.is_printed ? "printed" : "computed";
        plan.notes = outcome_.plan->notes;
        plan.notes.push_back(note());
        plan.left_out = outcome_.plan->left_out;
        plan.is_guessed = outcome_.plan->is_guessed;
        result.plan = std::make_shared<const Plan>(std::move(plan));
        runner_.record(result, options_, progress_);
        return result;
    }

private:
    Outcome prepared(const std::string& expression, const std::string& shape) const {
        Job job = outcome_.job;
        job.launch.probe = index_.place + ":" + expression;
        put_setting(job.launch.arrays, "probe", shape);
        return runner_.prepare(job, options_, progress_);
    }

    /// From a run in which the probe keeps each coordinate's highest value, and each of its bounds.
    std::vector<s64> measured_extents() const {
        std::vector<std::string> steps;
        const auto measure = [&](const std::string& expression) {
            steps.push_back(fmt::format("atomicMax((int*){} + {}, (long long)({}) < {} ? (int)({}) : 0)", probe_symbol,
                                        steps.size() + 1, expression, largest_extent, expression));
        };
        for (const Coordinate& coordinate : index_.coordinates) {
            measure(coordinate.expression);
            std::ranges::for_each(coordinate.bounds, measure);
        }
        Outcome run = prepared("(" + join(steps, ", ") + ", 0)", std::to_string(steps.size() + 1));
        runner_.record(run, options_, progress_);
        const u32 probe = array_named(*run.plan, "probe", "--probe");
        if (run.record->arrays[probe].writes->totals.accesses == 0) throw Refusal("no thread comes to the index");

        s64 cell = 0;
        const auto next = [&] {
            return static_cast<s64>(value_of(run.plan->arrays[probe], *run.record->arrays[probe].contents, ++cell));
        };
        std::vector<s64> extents;
        for (const Coordinate& coordinate : index_.coordinates) {
            const s64 reached = next() + 1;
            s64 bounded = 1;
            for (std::size_t i = 0; i < coordinate.bounds.size(); ++i)
                bounded = std::min(bounded * next(), largest_extent);
            extents.push_back(std::max(reached, bounded));
        }
        return extents;
    }

    /// A coordinate out of its range must not pass for a cell of the next row.
    std::string flat_index(const std::vector<s64>& extents) const {
        if (extents.size() == 1) return index_.coordinates.front().expression;
        std::string flat = "0";
        std::vector<std::string> in_range;
        for (std::size_t i = 0; i < extents.size(); ++i) {
            const std::string& expression = index_.coordinates[i].expression;
            flat = fmt::format("({}) * {}LL + ({})", flat, extents[i], expression);
            in_range.push_back(fmt::format("(unsigned long long)({}) < {}", expression, extents[i]));
        }
        return fmt::format("{} ? {} : -1", join(in_range, " && "), flat);
    }

    std::string shape(const std::vector<s64>& extents) const {
        std::vector<std::string> axes;
        for (std::size_t i = 0; i < extents.size(); ++i) {
            const std::string name = replace_all(index_.coordinates[i].expression, ".", "_");
            const bool is_a_name = extents.size() > 1 && std::ranges::all_of(name, is_word_character);
            axes.push_back((is_a_name ? name + ":" : "") + std::to_string(extents[i]));
        }
        return join(axes, ",");
    }

    std::string note() const {
        std::string subscripts;
        for (const Coordinate& coordinate : index_.coordinates) subscripts += "[" + coordinate.expression + "]";
        return fmt::format("The kernel writes no array, so the index that line {} {} is drawn as if it wrote probe{}.",
                           index_.line, index_.is_printed ? "prints" : "computes", subscripts);
    }

    const Outcome& outcome_;
    ShownIndex index_;
    Runner& runner_;
    RunOptions options_;
    Progress& progress_;
};

} // namespace

void probe_if_nothing_is_written(Outcome& outcome, Runner& runner, const RunOptions& options, Progress& progress) {
    if (!outcome.job.launch.probe.empty() || outcome.plan->find_array("probe") || !is_uneventful(outcome)) return;
    const std::optional<ShownIndex> index = index_of_a_launch(*outcome.plan);
    if (!index || (index->tries_to_write && printf_calls(*outcome.record) == 0)) return;
    try {
        const Outcome probed = Prober(outcome, *index, runner, options, progress).probed();
        Outcome unprobed = outcome;
        std::erase_if(unprobed.job.launch.arrays, [](const Setting& array) { return array.name == "probe"; });
        outcome.unprobed = std::make_shared<const Outcome>(std::move(unprobed));
        outcome.plan = probed.plan;
        outcome.record = probed.record;
        outcome.engine = probed.engine;
    } catch (const Refusal&) { // NOLINT(bugprone-empty-catch): nobody asked, and the run stands as it is
    }
}

} // namespace threadmap
