// The OpenGL side of the renderer: it holds a lattice's codes, and casts rays through them.
#pragma once

#include "draw/panes/labels.hpp"
#include "draw/render/overlay_tiles.hpp"
#include "draw/render/texture.hpp"

namespace threadmap::render {

struct CastSettings {
    Projection projection;
    Box clip;
    const Palette* palette = nullptr;
    bool is_transparent = false;
    double scale = 1;
    int samples = 1;
    bool is_moving = false;
};

class Caster {
public:
    Caster();

    /// Whether load_from_gl() can do this picture.
    static bool can_classify(const Picture& picture, const Coloring& coloring);
    void load(const Lattice& lattice, const Coloring& coloring, std::span<const Code> codes);
    void load_from_gl(const Picture& picture, const Lattice& lattice, const Coloring& coloring);
    std::vector<Code> codes() const;

    void aim(const CastSettings& settings);
    std::vector<RayHit> hits_at(std::span<const Point> points) const;
    /// Puts the cells under a band of `overlay`, and returns its texture.
    u32 cast(const Drawing& overlay, int first_row, int rows);
    /// The last band.
    Image image() const { return texture_.image(); }

private:
    void reserve(const Lattice& lattice, const Coloring& coloring);
    void use(u32 program) const;
    void fill_bricks();

    struct Programs;
    std::shared_ptr<Programs> programs_;
    GlName codes_, bricks_, uniforms_, overlay_;
    OverlayTiles tiles_;
    u64 overlay_bytes_ = 0;
    Texture texture_;
    u64 code_bytes_ = 0;
    Lattice lattice_;
    int coarseness_ = 1;
    bool has_focus_ = false;
    bool hollows_hide_ = false;
};

} // namespace threadmap::render
