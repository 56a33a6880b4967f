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
    if (!outcome_ || (gathering_.progress() != nullptr && gathering_.busy_for() < time_to_finish)) return;
    if (gathered_ != std::pair(render::subject_of(*outcome_, scene.view), outcome_->analysis.verdict))
        gather(scene.view);
}

void LiveRun::start(const Scene& scene, BackendChoice backend) {
    asked_ = {scene.formula, scene.job, backend};
    awaits_picture_ = true;
    const auto task = [this, scene, backend, given = options](Progress& progress, const TaskThread::Post& post) {
        RunOptions chosen = given;
        chosen.backend = backend;
        chosen.depth = Depth::Map;
        chosen.guess = true;
        Outcome outcome = runner_.run(job_of(scene), chosen, progress);
        render::PicturePtr picture;
        if (scene.view.play_step < 0) picture = render::gather(outcome, scene.view, progress);
        post([this, outcome, picture] {
            gathering_.cancel();
            outcome_ = outcome;
            gathered_.reset();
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

void LiveRun::gather(const View& view) {
    gathered_ = {render::subject_of(*outcome_, view), outcome_->analysis.verdict};
    gathering_.start(
        [this, outcome = *outcome_, view, earlier = picture_](Progress& progress, const TaskThread::Post& post) {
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
    if (gathering_.progress() != nullptr) view_problem_ = "the replay was cancelled";
    awaits_picture_ = false;
    running_.cancel();
    gathering_.cancel();
}

void LiveRun::clear() {
    cancel();
    asked_.reset();
    outcome_.reset();
    picture_.reset();
    refusal_.reset();
    view_problem_.clear();
    is_current_ = is_complete_ = false;
}

bool LiveRun::shows(const View& view) const {
    return picture_ && picture_->outcome.record == outcome_->record &&
           picture_->subject == render::subject_of(*outcome_, view);
}

} // namespace threadmap::workspace
