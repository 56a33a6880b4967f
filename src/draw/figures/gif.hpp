// An animated GIF that loops, a few rows at a time.
#pragma once

#include "base/numbers.hpp"
#include "draw/panes/geometry.hpp"

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

struct GifFileType;

namespace threadmap::render {

class GifWriter {
public:
    /// It appends to `bytes`, which may be emptied between calls.
    GifWriter(Size size, std::string& bytes);
    GifWriter(const GifWriter&) = delete;
    GifWriter& operator=(const GifWriter&) = delete;

    /// The frame's colours are the commonest of `sample`, a small picture of it, found at five bits a channel.
    void begin_frame(std::span<const u8> sample, int hundredths);
    /// RGBA, from the top down. Each pixel takes the nearest of those colours.
    void add_rows(std::span<const u8> pixels);
    void finish() { file_.reset(); }

private:
    struct Close {
        void operator()(GifFileType* file) const;
    };
    void check(int result) const;

    Size size_;
    std::vector<std::array<u8, 3>> colors_;
    std::vector<int> nearest_; ///< for each bin; -1 until it is needed
    std::unique_ptr<GifFileType, Close> file_;
};

} // namespace threadmap::render
