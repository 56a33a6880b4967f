#include "state/player.hpp"

namespace threadmap::window {
namespace {

constexpr double seconds_a_step = 0.5;
constexpr double longest_playing_seconds = 15;
/// A stall does not count as playing time.
constexpr double longest_frame_seconds = 0.25;

} // namespace

s64 Player::steps() const {
    const render::PicturePtr& picture = run_.picture();
    if (picture && picture->diagram && view_.block_step >= 0)
        return std::max<s64>(picture->diagram->block_steps() - 1, 0);
    return picture && picture->playback ? static_cast<s64>(picture->playback->steps()) : 0;
}

Pace Player::pace() const {
    const render::PicturePtr& picture = run_.picture();
    if (view_.play_step >= 0 || (view_.block_step < 0 && (!picture || !picture->diagram)))
        return static_cast<Pace>(view_.play_by);
    const auto is_shared = [&](u32 array) { return picture->plan().arrays[array].space == Space::Shared; };
    const bool is_by_barrier = view_.block_step >= 0 ? view_.block_step_by == StepBy::Barrier
                                                     : std::ranges::any_of(picture->diagram->arrays, is_shared);
    return is_by_barrier ? Pace::BarrierOfOneBlock : Pace::LineOfOneBlock;
}

void Player::set_step(s64 step) {
    if (this->step() < 0) set_pace(pace());
    (view_.block_step >= 0 ? view_.block_step : view_.play_step) = step;
}

void Player::toggle() {
    is_playing_ = !is_playing_;
    if (is_playing_ && (step() < 0 || step() >= steps())) set_step(0);
}

void Player::go_to(s64 step) {
    pause();
    set_step(std::clamp<s64>(step, 0, steps()));
}

void Player::set_pace(Pace pace) {
    stop();
    if (pace >= Pace::BarrierOfOneBlock) {
        view_.block_step_by = pace == Pace::LineOfOneBlock ? StepBy::Line : StepBy::Barrier;
        view_.block_step = 0;
        return;
    }
    view_.play_by = static_cast<PlayBy>(pace);
    view_.play_step = 0;
    view_.trace.clear();
    if (view_.layout > Layout::Launch && view_.layout != Layout::Auto) view_.layout = Layout::Array;
}

void Player::advance(double seconds) {
    if (run_.outcome() == nullptr || !run_.view_problem().empty() || step() < 0) pause();
    if (!is_playing_) return;
    const double steps_a_second = std::max(1 / seconds_a_step, static_cast<double>(steps()) / longest_playing_seconds);
    steps_owed_ += std::min(seconds, longest_frame_seconds) * steps_a_second;
    if (steps_owed_ < 1 || !run_.shows(view_)) return;
    set_step(std::min(step() + static_cast<s64>(steps_owed_), steps()));
    steps_owed_ = 0;
    is_playing_ = step() < steps();
}

} // namespace threadmap::window
