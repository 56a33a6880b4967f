// A PNG, a few rows at a time.
#pragma once

#include "base/numbers.hpp"
#include "draw/panes/geometry.hpp"

#include <span>
#include <string>

struct png_struct_def;
struct png_info_def;

namespace threadmap::render {

class PngWriter {
public:
    /// It appends to `bytes`, which may be emptied between calls.
    PngWriter(Size size, std::string& bytes);
    PngWriter(const PngWriter&) = delete;
    PngWriter& operator=(const PngWriter&) = delete;

    /// RGBA, from the top down.
    void add_rows(std::span<const u8> pixels);
    void finish();

private:
    struct Handles {
        png_struct_def* png = nullptr;
        png_info_def* info = nullptr;
        ~Handles();
    };

    std::size_t row_bytes_;

    Handles handles_;
};

} // namespace threadmap::render
