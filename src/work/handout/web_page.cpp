#include "work/handout/web_page.hpp"

#include "judge/diagnose/variation.hpp"
#include "judge/pipeline/unused_flags.hpp"
#include "work/grade/task.hpp"
#include "work/handout/html.hpp"
#include "work/handout/pictured.hpp"
#include "work/handout/run_data.hpp"
#include "work/scene/changes.hpp"
#include "work/scene/overrides.hpp"

#include <fmt/format.h>

namespace threadmap::handout {
namespace {

using web::Json;

constexpr std::size_t most_runs = 200;
/// A class may need hundreds of these pages.
constexpr u64 most_cells_of_live_feedback = 2500;

struct Tab {
    std::string title;
    std::string caption;
    Scene scene;
    std::string place; ///< for a Refusal: "step 3"
};

std::vector<Tab> tabs_of(const Scene& scene) {
    std::vector<Tab> tabs;
    for (const Scene& step : scenes_of_steps(scene))
        tabs.push_back({step.lesson.title, scene.course.steps[tabs.size()].caption, step,
                        fmt::format("step {}", tabs.size() + 1)});
    if (!tabs.empty()) return tabs;
    for (const Stage& variant : scene.course.variants) {
        const std::string place = fmt::format("variant {}", tabs.size() + 1);
        refuse_with_place(place, [&] {
            tabs.push_back({variant.title.empty() ? capitalised(place) : variant.title, variant.caption,
                            changed(scene, variant.change), place});
        });
    }
    return tabs.empty() ? std::vector<Tab>{{.scene = scene}} : tabs;
}

/// Every combination, the last slider fastest.
std::vector<std::vector<Setting>> sizes_of(const std::vector<Variation>& sliders, std::size_t tabs) {
    std::vector<std::vector<Setting>> all(1);
    for (const Variation& slider : sliders) {
        if (tabs * all.size() * slider.values.size() > most_runs)
            throw Refusal(fmt::format("a page may hold {} runs, and its tabs and sliders make more", most_runs));
        std::vector<std::vector<Setting>> longer;
        for (const std::vector<Setting>& sizes : all)
            for (const s64 value : slider.values)
                longer.emplace_back(sizes).push_back({slider.name, std::to_string(value)});
        all = std::move(longer);
    }
    return all;
}

std::vector<Setting> with_the_largest_halved(std::vector<Setting> args) {
    s64 largest = 0;
    for (const Setting& arg : args) largest = std::max(largest, number_from<s64>(arg.value).value_or(0));
    for (Setting& arg : args)
        if (const s64 value = number_from<s64>(arg.value).value_or(0); value > 1 && 2 * value > largest)
            arg.value = std::to_string(value / 2);
    return args;
}

class PageWriter {
public:
    PageWriter(Runner& runner, const RunOptions& options, Progress& progress)
        : runner_(runner), options_(options), progress_(progress) {
        options_.expects_other_sizes = true;
    }

    Json page(const Scene& scene, const Links& links) {
        const std::vector<Tab> tabs = tabs_of(scene);
        std::vector<Variation> sliders;
        Json page{{"kind", "page"},
                  {"title", scene.view.title.empty() ? scene.lesson.title : scene.view.title},
                  {"chapter", scene.lesson.chapter},
                  {"text", scene.lesson.text},
                  {"links", {{"contents", links.contents}, {"previous", links.previous}, {"next", links.next}}},
                  {"isLecture", !scene.course.steps.empty()},
                  {"sliders", Json::array()}};
        for (const Setting& slider : scene.course.sliders) {
            const std::vector<s64>& values = sliders.emplace_back(variation_from(slider)).values;
            const std::vector<Setting> args = job_of(scene).launch.args;
            const std::string* const own = find_setting(args, slider.name);
            const auto start = std::ranges::find(values, own == nullptr ? 0 : number_from<s64>(*own).value_or(0));
            page["sliders"].push_back({{"name", slider.name},
                                       {"values", values},
                                       {"start", start == values.end() ? 0 : start - values.begin()}});
        }
        for (const Tab& tab : tabs) {
            Json runs = Json::array();
            for (const std::vector<Setting>& sizes : sizes_of(sliders, tabs.size()))
                refuse_with_place(tab.place, [&] { runs.push_back(run_of(tab.scene, sizes)); });
            page["tabs"].push_back({{"title", tab.title}, {"caption", tab.caption}, {"runs", runs}});
        }
        if (has_a_task(scene)) refuse_with_place("the task", [&] { page["task"] = task_of(scene); });
        return with_stock(page);
    }

    Json feedback(const Scene& assignment, const Marking& marking) {
        const Marks& marks = marking.marks;
        Json each = Json::array();
        for (const Mark& mark : marks.each)
            each.push_back({{"name", mark.name}, {"isMet", mark.is_met}, {"of", mark.most}, {"detail", mark.detail}});
        Json page{
            {"kind", "page"},
            {"title", assignment.lesson.title.empty() ? "Feedback" : assignment.lesson.title},
            {"chapter", "Feedback"},
            {"text", ""},
            {"isLecture", false},
            {"sliders", Json::array()},
            {"tabs", Json::array()},
            {"marks",
             {{"each", each}, {"problem", marks.compiler_output.empty() ? marks.problem : marks.compiler_output}}}};
        if (!marking.failure) return with_stock(page);
        const auto first = std::ranges::find(marks.each, false, &Mark::is_met);
        const View view{.layout = Layout::Auto, .theme = assignment.view.theme};
        page["tabs"].push_back(
            {{"title", ""},
             {"caption", "The first that is not met: " + uncapitalised(first->name) + "."},
             {"runs", Json::array({writer(most_cells_of_live_feedback).run(*marking.failure, view)})}});
        return with_stock(page);
    }

private:
    RunWriter writer(u64 most_cells = most_cells_of_a_page) {
        return {stock_, runner_, options_, progress_, most_cells};
    }

    Json with_stock(Json page) {
        page["items"] = std::move(stock_.items);
        page["texts"] = std::move(stock_.texts);
        return page;
    }

    Outcome outcome_of(const Scene& scene) {
        const Outcome planned = runner_.prepare(job_of(scene), options_, progress_);
        if (!fits_a_page(*planned.plan)) throw too_large(scene);
        return runner_.run(job_of(scene), options_, progress_);
    }

    Refusal too_large(const Scene& scene) {
        constexpr const char* message = "this run has too many cells or threads for a web page";
        const std::vector<Setting> own = job_of(scene).launch.args;
        for (std::vector<Setting> args = own, smaller; (smaller = with_the_largest_halved(args)) != args;
             args = smaller) {
            const Job job = job_of(with_flags(scene, {.launch = {.args = smaller}}));
            if (!fits_a_page(*runner_.prepare(job, options_, progress_).plan)) continue;
            std::erase_if(smaller, [&](const Setting& arg) { return std::ranges::contains(own, arg); });
            return Refusal(message, fmt::format("It would fit with --arg {}.", to_string(smaller, " --arg ")));
        }
        return Refusal(message, fmt::format("It would fit with {} cells in all its arrays, and {} threads.",
                                            grouped(most_cells_of_a_page), grouped(most_threads_of_a_page)));
    }

    Json run_of(const Scene& scene, const std::vector<Setting>& sizes = {}) {
        const Outcome outcome = outcome_of(with_flags(scene, {.launch = {.args = sizes}}));
        for (const Setting& size : sizes) require_used(outcome, size.name, "the slider " + size.name);
        // What a view names may be gone at another size.
        return writer().run(outcome, sizes.empty() ? scene.view : render::known_part_of(*outcome.plan, scene.view));
    }

    Json task_of(const Scene& scene) {
        const Task& task = scene.course.task;
        Json json{{"ask", task.ask.empty() ? scene.lesson.try_this : task.ask},
                  {"hints", task.hints},
                  {"why", task.why.empty() ? scene.lesson.solved : task.why}};
        if (task.is_a_prediction()) {
            const Outcome outcome = outcome_of(scene);
            json["cells"] = cells_to_predict(task, outcome, progress_);
            json["question"] = writer().picture(outcome, view_of_the_question(scene));
            json["answer"] = writer().picture(outcome, view_of_the_answer(scene));
            return json;
        }
        const Scene started = with_task_started(scene);
        if (task.start != Change{}) json["start"] = run_of(started);
        if (started.course.task.solution != Change{}) json["solution"] = run_of(with_task_solved(scene));
        return json;
    }

    Runner& runner_;
    RunOptions options_;
    Progress& progress_;
    web::Stock stock_;
};

} // namespace

std::string web_page(const Scene& scene, Runner& runner, const RunOptions& options, Progress& progress,
                     const Links& links) {
    return html_of(PageWriter(runner, options, progress).page(scene, links), scene.view.theme);
}

std::string feedback_page(const Scene& assignment, const Marking& marking, Runner& runner, Progress& progress) {
    return html_of(PageWriter(runner, {.backend = BackendChoice::Cpu}, progress).feedback(assignment, marking),
                   assignment.view.theme);
}

} // namespace threadmap::handout
