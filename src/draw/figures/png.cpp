#include "draw/figures/png.hpp"

#include "base/diagnostic.hpp"

#include <png.h>

namespace threadmap::render {

PngWriter::Handles::~Handles() {
    png_destroy_write_struct(&png, &info);
}

PngWriter::PngWriter(Size size, std::string& bytes) : row_bytes_(std::size_t{4} * size.width) {
    const auto refuse = [](png_structp /*png*/, const char* why) {
        throw Refusal(std::string("cannot encode the PNG: ") + why);
    };
    const auto append = [](png_structp png, png_bytep data, std::size_t count) {
        static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(data), count);
    };
    auto& [png, info] = handles_;
    png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, refuse, nullptr);
    info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
    png_set_write_fn(png, &bytes, append, [](png_structp /*png*/) {});
    png_set_IHDR(png, info, size.width, size.height, 8, PNG_COLOR_TYPE_RGBA, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    png_write_info(png, info);
}

void PngWriter::add_rows(std::span<const u8> pixels) {
    for (; !pixels.empty(); pixels = pixels.subspan(row_bytes_)) png_write_row(handles_.png, pixels.data());
}

void PngWriter::finish() {
    png_write_end(handles_.png, handles_.info);
}

} // namespace threadmap::render
