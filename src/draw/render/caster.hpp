// The OpenGL side of the renderer: it holds a lattice's codes, and casts rays through them.
#pragma once

#include "draw/panes/labels.hpp"

#include <functional>

namespace threadmap::render {

/// Owns an OpenGL object.
class GlName {
public:
    GlName() = default;
    GlName(u32 name, void (*destroy)(u32)) : name_(name), destroy_(destroy) {}
    ~GlName() {
        if (name_ != 0) destroy_(name_);
    }
    GlName(GlName&& other) noexcept : name_(std::exchange(other.name_, 0)), destroy_(other.destroy_) {}
    GlName& operator=(GlName&& other) noexcept {
        std::swap(name_, other.name_);
        std::swap(destroy_, other.destroy_);
        return *this;
    }

    operator u32() const { return name_; }

private:
    u32 name_ = 0;
    void (*destroy_)(u32) = nullptr;
};

class Texture {
public:
    /// From Cairo's pixels. Throws a Refusal if OpenGL has no room.
    void fill(Size size, std::span<const u32> pixels);
    u32 name() const { return name_; }
    Image image() const;

private:
    GlName name_;
    Size size_;
};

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
    /// Puts the cells under `overlay`, which is the band of the canvas from `first_row` on. Returns its texture.
    u32 cast(Size size, int first_row, std::span<const u32> overlay);
    /// The last band.
    Image image() const { return texture_.image(); }

private:
    void reserve(const Lattice& lattice, const Coloring& coloring);
    void use(u32 program) const;
    void fill_bricks();

    struct Programs;
    std::shared_ptr<Programs> programs_;
    GlName codes_, bricks_, uniforms_;
    Texture texture_;
    u64 code_bytes_ = 0;
    Lattice lattice_;
    int coarseness_ = 1;
    bool has_focus_ = false;
    bool hollows_hide_ = false;
};

} // namespace threadmap::render
