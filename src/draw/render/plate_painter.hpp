// A plate as a texture. Its ground is painted once, so that following the pointer costs only what is lit.
#pragma once

#include "draw/render/renderer.hpp"
#include "draw/render/texture.hpp"

namespace threadmap::render {

class PlatePainter {
public:
    /// Does nothing if the arguments are those of the last call.
    void lay_out(const std::shared_ptr<const Diagram>& diagram, const View& view, const Canvas& canvas);
    /// In the light of `pointed`, or else in the diagram's own.
    u32 paint(const std::optional<Spot>& pointed);

    const Plate& plate() const { return plate_; }
    const Light& light() const { return pointed_light_ ? *pointed_light_ : plate_.diagram->light; }
    Image image() const;

private:
    Plate plate_;
    View view_;
    std::array<std::vector<u32>, 2> grounds_; ///< bright and faded, each when first needed
    std::vector<u32> pixels_;                 ///< empty until it is painted
    std::optional<Spot> pointed_;
    std::optional<Light> pointed_light_;
    Texture texture_;
};

} // namespace threadmap::render
