#include "draw/render/texture.hpp"

#include "base/diagnostic.hpp"

#include <fmt/format.h>
#include <glad/glad.h>

namespace threadmap::render {

void check_memory(std::string_view what) {
    if (const GLenum error = glGetError(); error != GL_NO_ERROR)
        throw Refusal(fmt::format("OpenGL cannot make {} (error {:#x})", what, error), "Try a smaller size.");
}

void Texture::resize(Size size) {
    if (size == size_) return;
    GLuint name = 0;
    glCreateTextures(GL_TEXTURE_2D, 1, &name);
    name_ = {name, [](u32 id) { glDeleteTextures(1, &id); }};
    glTextureStorage2D(name, 1, GL_RGBA8, size.width, size.height);
    glTextureParameteri(name, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    size_ = {};
    check_memory("an image of this size");
    size_ = size;
}

void Texture::fill(Size size, std::span<const u32> pixels) {
    resize(size);
    glTextureSubImage2D(name_, 0, 0, 0, size.width, size.height, GL_BGRA, GL_UNSIGNED_BYTE, pixels.data());
}

Image Texture::image() const {
    std::vector<u8> pixels(u64{4} * size_.width * size_.height);
    glGetTextureImage(name_, 0, GL_RGBA, GL_UNSIGNED_BYTE, static_cast<GLsizei>(pixels.size()), pixels.data());
    return {size_, std::move(pixels)};
}

} // namespace threadmap::render
