#include "draw/render/overlay_tiles.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace threadmap::render {

std::span<const u32> OverlayTiles::paint(const Drawing& drawing, int first_row, int rows) {
    static constexpr std::array<u32, side> clear{};
    const std::size_t width = drawing.size.width, height = rows, across = ceil_div<std::size_t>(width, side);
    std::vector<u32> pixels = std::exchange(blank_, {}); // so that a failure leaves nothing half painted
    pixels.resize(width * height);
    paint_rows(drawing, first_row, pixels);

    packed_.assign(across * ceil_div<std::size_t>(height, side), 0);
    for (std::size_t y = 0; y < height; ++y)
        for (std::size_t x = 0; x < width; x += side) {
            u32* const part = &pixels[y * width + x];
            const std::size_t count = std::min<std::size_t>(side, width - x), tile = y / side * across + x / side;
            if (std::memcmp(part, clear.data(), count * sizeof(u32)) == 0) continue;
            if (packed_[tile] == 0) {
                packed_[tile] = packed_.size();
                packed_.resize(packed_.size() + std::size_t{side} * side);
            }
            std::copy_n(part, count, &packed_[packed_[tile] + y % side * side]);
            std::fill_n(part, count, 0);
        }
    blank_ = std::move(pixels);
    return packed_;
}

} // namespace threadmap::render
