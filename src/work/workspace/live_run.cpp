#include "work/workspace/live_run.hpp"

#include "draw/diagrams/choice.hpp"
#include "judge/diagnose/diagnose.hpp"

namespace threadmap::workspace {
namespace {

using namespace std::chrono_literals;

/// While a slider moves, each step would cancel the last and nothing would ever be drawn.
constexpr auto time_to_finish = 300ms;
/// The slower analyses wait this long, so that they do not take the cores from a moving slider.
constexpr auto pause_before_analysis = 40ms;

/// A diagram that cannot be made is no reason to refuse the run. It is tried again, and then says why.
render::PicturePtr first_picture(const Outcome& outcome, const View& view, Runner& runner, Progress& progress) {
    try {
        return render::gather_with_diagram(outcome, render::known_part_of(*outcome.plan, view), runner, progress);
    } catch (const Refusal&) {
        return render::gather(outcome, view, progress);
    }
}

} // namespace

LiveRun::Wanted::Wanted(const Outcome& outcome, const View& view) : verdict(outcome.analysis.verdict) {
    const View known = render::known_part_of(*outcome.plan, view);
    subject = render::subject_of(outcome, known);
    diagram = render::diagram_view(outcome, known);
    layout = render::diagram_layout(outcome, known);
}

void LiveRun::follow(const Scene& scene, BackendChoice backend) {
    const bool has_changed =
        !asked_ || asked_->formula != scene.formula || asked_->backend != backend || asked_->job != scene.job;
    if (has_changed) {
        is_current_ = false;
        reading_.cancel();
        sizes_.clear();
    }
    if (has_changed && (!awaits_picture_ || running_.busy_for() > time_to_finish)) start(scene, backend);
    if (!outcome_) return;
    if (const std::optional<std::size_t> step = render::valid_step(*outcome_->plan, scene.view); step != step_)
        go_to_step(step, backend);
    if (step_ && !at_step_) return;
    if (gathering_.progress() != nullptr && gathering_.busy_for() < time_to_finish) return;
    if (gathered_ != Wanted(*shown_outcome(), scene.view)) gather(scene.view);
}

RunOptions LiveRun::options_for(BackendChoice backend) const {
    RunOptions chosen = options;
    chosen.backend = backend;
    chosen.depth = Depth::Map;
    chosen.guess = true;
    chosen.expects_other_sizes = true;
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
            picture = first_picture(outcome, scene.view, runner_, progress);
        post([this, outcome, picture, can_be_drawn, asked_job = scene.job, wanted = Wanted(outcome, scene.view)] {
            go_to_step(std::nullopt);
            outcome_ = outcome;
            if (!can_be_drawn) picture_.reset();
            if (picture) {
                picture_ = picture;
                if (wanted.diagram.has_value() == (picture->diagram != nullptr)) gathered_ = shown_ = wanted;
            }
            refusal_.reset();
            view_problem_.clear();
            ++serial_;
            awaits_picture_ = is_complete_ = false;
            is_current_ = true;
            if (outcome.followed_main) read_sizes(asked_job);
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
    running_.start(task, [this, job = scene.job](const Refusal& refusal) {
        read_sizes(job);
        refusal_ = refusal;
        awaits_picture_ = false;
        is_current_ = true;
    });
}

void LiveRun::read_sizes(const Job& job) {
    reading_.start(
        [this, job](Progress& progress, const TaskThread::Post& post) {
            post([this, sizes = size_constants(*syntax_of(job.source, job.compiler, progress))] { sizes_ = sizes; });
        },
        [](const Refusal& /*unread*/) {});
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
    gathered_ = Wanted(shown, view);
    if (!render::has_something_to_draw(*shown.plan)) return picture_.reset();
    gathering_.start(
        [this, outcome = shown, view = render::known_part_of(*shown.plan, view), wanted = gathered_,
         earlier = picture_](Progress& progress, const TaskThread::Post& post) {
            progress.begin("Replaying");
            post(
                [this, wanted, picture = render::gather_with_diagram(outcome, view, runner_, progress, earlier.get())] {
                    picture_ = picture;
                    shown_ = wanted;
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
    return picture_ && picture_->outcome.record == shown_outcome()->record && shown_ == Wanted(*shown_outcome(), view);
}

const TaskThread& LiveRun::busy_thread() const {
    if (running_.progress() != nullptr) return running_;
    return rewinding_.progress() != nullptr ? rewinding_ : gathering_;
}

} // namespace threadmap::workspace
