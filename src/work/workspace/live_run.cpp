#include "work/workspace/live_run.hpp"

#include "judge/diagnose/diagnose.hpp"

namespace threadmap::workspace {
namespace {

using namespace std::chrono_literals;

/// While a slider moves, each step would cancel the last and nothing would ever be drawn.
constexpr auto time_to_finish = 300ms;
/// The slower analyses wait this long, so that they do not take the cores from a moving slider.
constexpr auto pause_before_analysis = 40ms;

} // namespace

void LiveRun::follow(const Scene& scene, BackendChoice backend) {
    const bool has_changed =
        !asked_ || asked_->formula != scene.formula || asked_->backend != backend || asked_->job != scene.job;
    if (has_changed) is_current_ = false;
    if (has_changed && (!awaits_picture_ || running_.busy_for() > time_to_finish)) start(scene, backend);
    if (!outcome_) return;
    if (const std::optional<std::size_t> step = render::valid_step(*outcome_->plan, scene.view); step != step_)
        go_to_step(step, backend);
    if (step_ && !at_step_) return;
    if (gathering_.progress() != nullptr && gathering_.busy_for() < time_to_finish) return;
    if (gathered_ != std::pair(render::subject_of(*shown_outcome(), scene.view), shown_outcome()->analysis.verdict))
        gather(scene.view);
}

RunOptions LiveRun::options_for(BackendChoice backend) const {
    RunOptions chosen = options;
    chosen.backend = backend;
    chosen.depth = Depth::Map;
    chosen.guess = true;
    return chosen;
}

void LiveRun::start(const Scene& scene, BackendChoice backend) {
    asked_ = {scene.formula, scene.job, backend};
    awaits_picture_ = true;
    const auto task = [this, scene, first = options_for(backend)](Progress& progress, const TaskThread::Post& post) {
        RunOptions chosen = first;
        Outcome outcome = runner_.run(job_of(scene), chosen, progress);
        render::PicturePtr picture;
        const bool can_be_drawn = render::has_something_to_draw(*outcome.plan);
        if (can_be_drawn && scene.view.play_step < 0 && !render::valid_step(*outcome.plan, scene.view))
            picture = render::gather(outcome, scene.view, progress);
        post([this, outcome, picture, can_be_drawn] {
            go_to_step(std::nullopt);
            outcome_ = outcome;
            if (!can_be_drawn) picture_.reset();
            if (picture) {
                picture_ = picture;
                gathered_ = {picture->subject, outcome.analysis.verdict};
            }
            refusal_.reset();
            view_problem_.clear();
            ++serial_;
            awaits_picture_ = is_complete_ = false;
            is_current_ = true;
        });
        for (const auto until = Clock::now() + pause_before_analysis; Clock::now() < until;) {
            std::this_thread::sleep_for(1ms);
            progress.throw_if_cancelled();
        }
        chosen.depth = Depth::Full;
        runner_.deepen(outcome, chosen, progress);
        post([this, analysis = outcome.analysis] { outcome_->analysis = analysis; });
        diagnose(outcome, runner_, progress);
        post([this, analysis = outcome.analysis] {
            outcome_->analysis = analysis;
            is_complete_ = true;
        });
    };
    running_.start(task, [this](const Refusal& refusal) {
        refusal_ = refusal;
        awaits_picture_ = false;
        is_current_ = true;
    });
}

void LiveRun::go_to_step(std::optional<std::size_t> step, BackendChoice backend) {
    rewinding_.cancel();
    gathering_.cancel();
    gathered_.reset();
    at_step_.reset();
    step_ = step;
    ++shown_serial_;
    if (!step) return;
    rewinding_.start(
        [this, outcome = *outcome_, step, chosen = options_for(backend)](Progress& progress,
                                                                         const TaskThread::Post& post) {
            post([this, then = runner_.at_step(outcome, outcome.plan->program->steps[*step], chosen, progress)] {
                at_step_ = then;
                ++shown_serial_;
            });
        },
        [this](const Refusal& refusal) { view_problem_ = refusal.diagnostics().front().message; });
}

void LiveRun::gather(const View& view) {
    const Outcome& shown = *shown_outcome();
    gathered_ = {render::subject_of(shown, view), shown.analysis.verdict};
    if (!render::has_something_to_draw(*shown.plan)) return picture_.reset();
    gathering_.start(
        [this, outcome = shown, view, earlier = picture_](Progress& progress, const TaskThread::Post& post) {
            progress.begin("Replaying");
            post([this, picture = render::gather(outcome, view, progress, earlier.get())] {
                picture_ = picture;
                view_problem_.clear();
            });
        },
        [this](const Refusal& refusal) { view_problem_ = refusal.diagnostics().front().message; });
}

void LiveRun::cancel() {
    if (awaits_picture_) refusal_ = Refusal("the run was cancelled", "Change anything, or press F5, to run again.");
    if (gathering_.progress() != nullptr || rewinding_.progress() != nullptr)
        view_problem_ = "the replay was cancelled";
    awaits_picture_ = false;
    running_.cancel();
    rewinding_.cancel();
    gathering_.cancel();
}

void LiveRun::clear() {
    cancel();
    go_to_step(std::nullopt);
    asked_.reset();
    outcome_.reset();
    picture_.reset();
    refusal_.reset();
    view_problem_.clear();
    is_current_ = is_complete_ = false;
}

bool LiveRun::shows(const View& view) const {
    return picture_ && picture_->outcome.record == shown_outcome()->record &&
           picture_->subject == render::subject_of(*shown_outcome(), view);
}

const TaskThread& LiveRun::busy_thread() const {
    if (running_.progress() != nullptr) return running_;
    return rewinding_.progress() != nullptr ? rewinding_ : gathering_;
}

} // namespace threadmap::workspace
