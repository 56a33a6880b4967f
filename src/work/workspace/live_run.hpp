// Keeps an outcome and its picture up to date with a scene. The picture comes first, and findings, costs and
// causes follow. A scene that cannot be run leaves the last good picture standing.
#pragma once

#include "code/syntax/size_constants.hpp"
#include "draw/diagrams/diagram.hpp"
#include "work/scene/scene.hpp"
#include "work/workspace/task_thread.hpp"

namespace threadmap::workspace {

class LiveRun {
public:
    LiveRun(Runner& runner, Mailbox& mailbox)
        : runner_(runner), running_(mailbox), rewinding_(mailbox), gathering_(mailbox), reading_(mailbox) {}

    /// Call it every frame; it starts whatever has become necessary.
    void follow(const Scene& scene, BackendChoice backend);
    void cancel();
    void run_again() { asked_.reset(); }
    /// Forgets the outcome, so that another scene's picture does not linger.
    void clear();

    /// Null until a run has succeeded.
    const Outcome* outcome() const { return outcome_ ? &*outcome_ : nullptr; }
    /// What the picture is of: the outcome, or a program's as it was at the view's step.
    const Outcome* shown_outcome() const { return at_step_ ? &*at_step_ : outcome(); }
    /// Null too if there is nothing to draw.
    const render::PicturePtr& picture() const { return picture_; }
    /// Why the scene as it stands cannot be run.
    const std::optional<Refusal>& refusal() const { return refusal_; }
    /// Why the view cannot be drawn; empty if it can.
    const std::string& view_problem() const { return view_problem_; }
    /// Those that the text sets, once it is known to be a whole program or has been refused.
    const std::vector<SizeConstant>& sizes() const { return sizes_; }
    /// Changes with each new record.
    u64 serial() const { return serial_; }
    /// Changes with shown_outcome().
    u64 shown_serial() const { return shown_serial_; }
    /// Whether the refusal, or without one the outcome, is that of the scene as it stands.
    bool is_current() const { return is_current_; }
    /// Whether races and causes have been looked for too.
    bool is_complete() const { return is_complete_; }
    bool shows(const View& view) const;

    /// Null unless a run or a replay is under way.
    const Progress* progress() const { return busy_thread().progress(); }
    Clock::duration busy_for() const { return busy_thread().busy_for(); }

    /// The limits and the confinement of the runs that start from now on.
    RunOptions options;

private:
    struct RunInputs {
        std::optional<Formula> formula;
        Job job;
        BackendChoice backend = BackendChoice::Auto;
        bool operator==(const RunInputs&) const = default;
    };
    /// All that a picture depends on, beyond its record.
    struct Wanted {
        Wanted(const Outcome& outcome, const View& view);

        render::Subject subject;
        std::optional<View> diagram;
        std::optional<Layout> layout;
        std::string verdict;
        bool operator==(const Wanted&) const = default;
    };
    const TaskThread& busy_thread() const;
    RunOptions options_for(BackendChoice backend) const;
    void start(const Scene& scene, BackendChoice backend);
    void go_to_step(std::optional<std::size_t> step, BackendChoice backend = {});
    void gather(const View& view);
    void read_sizes(const Job& job);

    Runner& runner_;
    std::optional<RunInputs> asked_;
    std::optional<Outcome> outcome_;
    std::optional<std::size_t> step_;
    std::optional<Outcome> at_step_; ///< unset too until it has been worked out
    render::PicturePtr picture_;
    std::optional<Refusal> refusal_;
    std::string view_problem_;
    std::vector<SizeConstant> sizes_;
    std::optional<Wanted> gathered_;
    std::optional<Wanted> shown_; ///< what `picture_` is of
    u64 serial_ = 0;
    u64 shown_serial_ = 0;
    bool awaits_picture_ = false;
    bool is_current_ = false;
    bool is_complete_ = false;
    TaskThread running_;
    TaskThread rewinding_;
    TaskThread gathering_;
    TaskThread reading_;
};

} // namespace threadmap::workspace
