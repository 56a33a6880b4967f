#include "draw/figures/figure.hpp"

#include "draw/panes/captions.hpp"
#include "draw/panes/labels.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

/// A figure of this width has text at a scale of 1.
constexpr int plain_width = 960;
constexpr int most_animation_frames = 120;
constexpr int orbit_frames = 60;
constexpr int pixels_a_step = 1 << 20;
/// The longer side of the picture from which a GIF's frame takes its colours.
constexpr int sample_side = 480;

} // namespace

double suitable_height(const Picture& picture, const View& view, int width) {
    constexpr int tallest = 720;
    if (picture.diagram) {
        View at_rest = view;
        at_rest.camera = {.yaw = view.camera.yaw, .pitch = view.camera.pitch};
        const Plate plate = lay_out_plate(picture.diagram, at_rest, {width, tallest}, 1);
        const double source = plate.source_lines.empty()
                                  ? 0
                                  : plate.source_lines.rbegin()->second.bottom - plate.source_lines.begin()->second.top;
        const double footnote = plate.source_lines.empty() || view.block_step < 0 ? 0 : 100;
        return tallest - std::max(plate.fitted.height() - std::max(plate.used.height() + 4, source + footnote), 0.0);
    }
    const Lattice lattice = lattice_of(picture, view, u64{1} << 24U);
    Drawing unused{{width, tallest}};
    const Box room = inside_axes(add_captions(unused, picture, view, lattice, 1, true), lattice, view, 1);
    const double source_height =
        view.show_source ? 19.0 * static_cast<double>(std::ranges::count(picture.outcome.job.source.text, '\n')) - 40
                         : 0;
    return tallest - room.height() +
           std::clamp(
               source_height,
               std::min(
                   Projection(lattice, {.yaw = view.camera.yaw, .pitch = view.camera.pitch}, room, 1).fitted.height() +
                       8,
                   room.height()),
               std::max(room.height(), 1.0));
}

Format format_of(std::string_view path) {
    const std::string ending = lower_case(path.substr(std::min(path.rfind('.'), path.size())));
    constexpr std::array<std::string_view, 4> endings{".png", ".svg", ".pdf", ".gif"};
    const auto* const found = std::ranges::find(endings, ending);
    if (found == endings.end())
        throw Refusal(fmt::format("cannot tell the format of '{}'", path),
                      "End the name with .png, .svg, .pdf, .gif or .html.");
    return static_cast<Format>(found - endings.begin());
}

Canvas figure_canvas(const Picture& picture, const View& view, Size size) {
    if (size.height == 0 && size.width <= largest_figure_side)
        size.height = std::max(static_cast<int>(suitable_height(picture, view, plain_width) * size.width / plain_width),
                               smallest_figure_side);
    if (std::min(size.width, size.height) < smallest_figure_side ||
        std::max(size.width, size.height) > largest_figure_side)
        throw Refusal(fmt::format("a figure's sides must be from {} to {} pixels", smallest_figure_side,
                                  grouped(largest_figure_side)));
    return {size,
            std::min(static_cast<double>(size.width) / plain_width,
                     size.height / std::min(suitable_height(picture, view, plain_width) - 2, 540.0)),
            size.width > 3000 ? 2 : 3};
}

Figure::Figure(PicturePtr picture, View view, Size size, Format format, Motion motion, Runner& runner,
               Progress& progress)
    : picture_(std::move(picture)), view_(std::move(view)), format_(format), motion_(motion), runner_(runner) {
    if (format == Format::Gif) count_frames(progress);
    canvas_ = figure_canvas(*picture_, view_, size);
    if (format == Format::Png) png_.emplace(canvas_.size, bytes_);
    if (format != Format::Gif) return;
    canvas_.samples = 2;
    gif_.emplace(canvas_.size, bytes_);
}

void Figure::count_frames(Progress& progress) {
    view_.transparent = false;
    if (motion_ == Motion::Orbit) {
        const auto is_a_volume = [](const CellPane& pane) { return pane.lattice.is_volume; };
        if (picture_->diagram ? std::ranges::none_of(picture_->diagram->panes, is_a_volume)
                              : !lattice_of(*picture_, view_, u64{1} << 24U).is_volume)
            throw Refusal("only a volume can be orbited", "Use --animate playback.");
        frames_ = orbit_frames;
        return;
    }
    const Diagram* const diagram = picture_->diagram.get();
    const bool steps_a_block = diagram != nullptr && (view_.block_step >= 0 || view_.layout == Layout::Flow ||
                                                      view_.layout == Layout::Branches);
    if (view_.layout == Layout::Branches) view_.block_step_by = StepBy::Line;
    // Cells can fill only in panes that hold whole arrays.
    if (diagram != nullptr && !steps_a_block && (diagram->panes.empty() || diagram->layout == Layout::Banks))
        view_.layout = Layout::Array;
    (steps_a_block ? view_.block_step : view_.play_step) = 0;
    picture_ = gather_with_diagram(picture_->outcome, view_, runner_, progress, picture_.get());
    if (!steps_a_block && !picture_->playback)
        throw Refusal("only the array of a run that finishes can be played back");
    steps_ = steps_a_block ? std::max<s64>(picture_->diagram->block_steps() - 1, 0) : picture_->playback->steps();
    frames_ = static_cast<int>(std::min<u64>(steps_, most_animation_frames)) + 1;
}

void Figure::lay_out_frame(Progress& progress) {
    View view = view_;
    if (gif_ && motion_ == Motion::Playback) {
        (view.block_step >= 0 ? view.block_step : view.play_step) =
            static_cast<s64>(steps_ * frame_ / std::max(frames_ - 1, 1));
        picture_ = gather_with_diagram(picture_->outcome, view, runner_, progress, picture_.get());
    } else {
        view.camera.yaw += 360.0F * static_cast<float>(frame_) / orbit_frames;
    }
    if (gif_) {
        const auto [width, height] = canvas_.size;
        const double share = std::min(1.0, static_cast<double>(sample_side) / std::max(width, height));
        const Size small{std::max(static_cast<int>(width * share), 1), std::max(static_cast<int>(height * share), 1)};
        renderer_.lay_out(picture_, view, {small, canvas_.scale * share, canvas_.samples});
        gif_->begin_frame(renderer_.draw_rows(0, small.height).pixels, hundredths_shown());
    }
    renderer_.lay_out(picture_, view, canvas_);
}

int Figure::hundredths_shown() const {
    if (motion_ == Motion::Orbit) return 7;
    return frame_ + 1 == frames_ ? 200 : std::clamp(800 / frames_, 7, 70);
}

bool Figure::advance(Progress& progress) {
    progress.throw_if_cancelled();
    if (row_ == 0) lay_out_frame(progress);
    if (png_ || gif_) {
        const auto [width, height] = canvas_.size;
        const int rows = std::min(pixels_a_step / width, height - row_);
        const Image band = renderer_.draw_rows(row_, rows);
        png_ ? png_->add_rows(band.pixels) : gif_->add_rows(band.pixels);
        row_ += rows;
        progress.report((frame_ + static_cast<double>(row_) / height) / frames_);
        row_ %= height;
    }
    if (row_ > 0 || ++frame_ < frames_) return true;
    finish();
    return false;
}

void Figure::finish() {
    if (png_)
        png_->finish();
    else if (gif_)
        gif_->finish();
    else
        bytes_ = format_ == Format::Svg ? to_svg(renderer_.vectors()) : to_pdf(std::array{renderer_.vectors()});
}

std::vector<std::string> Figure::lost_notes() const {
    return renderer_.plate() != nullptr ? renderer_.plate()->lost_notes : std::vector<std::string>{};
}

} // namespace threadmap::render
