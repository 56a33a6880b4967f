#include "draw/render/plate_painter.hpp"

namespace threadmap::render {

void PlatePainter::lay_out(const std::shared_ptr<const Diagram>& diagram, const View& view, const Canvas& canvas) {
    if (diagram == plate_.diagram && view == view_ && canvas.size == plate_.size && canvas.scale == plate_.scale)
        return;
    plate_ = lay_out_plate(diagram, view_ = view, canvas.size, canvas.scale, canvas.is_live);
    grounds_ = {};
    pixels_.clear();
    pointed_.reset();
    pointed_light_.reset();
}

u32 PlatePainter::paint(const std::optional<Spot>& pointed) {
    if (!pixels_.empty() && pointed == pointed_) return texture_.name();
    pointed_ = pointed;
    pointed_light_ = pointed ? std::optional(light_of(*plate_.diagram, *pointed)) : std::nullopt;
    std::vector<u32>& ground = grounds_[light().is_on ? 1 : 0];
    if (ground.empty()) ground = to_pixels(ground_of(plate_, light().is_on), 0, plate_.size.height);
    pixels_ = ground;
    paint_rows(highlights_of(plate_, light()), 0, pixels_);
    texture_.fill(plate_.size, pixels_);
    return texture_.name();
}

Image PlatePainter::image() const {
    return texture_.image();
}

} // namespace threadmap::render
