// Owners of OpenGL objects.
#pragma once

#include "draw/panes/drawing.hpp"

#include <utility>

namespace threadmap::render {

/// Throws a Refusal if OpenGL could not make `what`.
void check_memory(std::string_view what);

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
    /// Its contents are then unknown.
    void resize(Size size);
    u32 name() const { return name_; }
    Image image() const;

private:
    GlName name_;
    Size size_;
};

} // namespace threadmap::render
