#include "draw/figures/gif.hpp"

#include "base/diagnostic.hpp"

#include <gif_lib.h>

#include <algorithm>
#include <array>

namespace threadmap::render {

namespace {

constexpr std::size_t bin_count = 1 << 15;

std::size_t bin_of(const u8* pixel) {
    return pixel[0] >> 3U << 10U | pixel[1] >> 3U << 5U | pixel[2] >> 3U;
}

} // namespace

GifWriter::GifWriter(Size size, std::string& bytes) : size_(size) {
    const auto append = [](GifFileType* file, const GifByteType* data, int count) {
        static_cast<std::string*>(file->UserData)->append(reinterpret_cast<const char*>(data), count);
        return count;
    };
    file_.reset(EGifOpen(&bytes, append, nullptr));
    if (!file_) throw std::bad_alloc();
    EGifSetGifVersion(file_.get(), true);
    check(EGifPutScreenDesc(file_.get(), size.width, size.height, 8, 0, nullptr));
    constexpr std::array<u8, 3> for_ever{1, 0, 0};
    check(EGifPutExtensionLeader(file_.get(), APPLICATION_EXT_FUNC_CODE));
    check(EGifPutExtensionBlock(file_.get(), 11, "NETSCAPE2.0"));
    check(EGifPutExtensionBlock(file_.get(), for_ever.size(), for_ever.data()));
    check(EGifPutExtensionTrailer(file_.get()));
}

void GifWriter::Close::operator()(GifFileType* file) const {
    EGifCloseFile(file, nullptr);
}

void GifWriter::check(int result) const {
    if (result == GIF_ERROR) throw Refusal(std::string("cannot encode the GIF: ") + GifErrorString(file_->Error));
}

void GifWriter::begin_frame(std::span<const u8> sample, int hundredths) {
    struct Bin {
        u64 count = 0;
        std::array<u64, 3> sum{};
    };
    std::vector<Bin> bins(bin_count);
    for (std::size_t at = 0; at < sample.size(); at += 4) {
        Bin& bin = bins[bin_of(&sample[at])];
        ++bin.count;
        for (int channel = 0; channel < 3; ++channel) bin.sum[channel] += sample[at + channel];
    }
    std::array<Bin, 256> commonest;
    std::ranges::partial_sort_copy(bins, commonest, std::greater(), &Bin::count, &Bin::count);
    std::array<GifColorType, 256> colors{};
    colors_.clear();
    nearest_.assign(bin_count, -1);
    for (const Bin& bin : commonest) {
        const auto mean = [&](int channel) { return static_cast<u8>(bin.sum[channel] / std::max<u64>(bin.count, 1)); };
        colors[colors_.size()] = {mean(0), mean(1), mean(2)};
        colors_.push_back({mean(0), mean(1), mean(2)});
    }
    const GraphicsControlBlock control{DISPOSE_DO_NOT, false, hundredths, NO_TRANSPARENT_COLOR};
    std::array<GifByteType, 4> extension{};
    check(EGifPutExtension(file_.get(), GRAPHICS_EXT_FUNC_CODE,
                           static_cast<int>(EGifGCBToExtension(&control, extension.data())), extension.data()));
    const ColorMapObject map{256, 8, false, colors.data()};
    check(EGifPutImageDesc(file_.get(), 0, 0, size_.width, size_.height, false, &map));
}

void GifWriter::add_rows(std::span<const u8> pixels) {
    std::vector<GifPixelType> indices(pixels.size() / 4);
    for (std::size_t i = 0; i < indices.size(); ++i) {
        const u8* const pixel = &pixels[4 * i];
        const auto distance = [&](const std::array<u8, 3>& color) {
            return std::abs(color[0] - pixel[0]) + std::abs(color[1] - pixel[1]) + std::abs(color[2] - pixel[2]);
        };
        int& nearest = nearest_[bin_of(pixel)];
        if (nearest < 0) nearest = static_cast<int>(std::ranges::min_element(colors_, {}, distance) - colors_.begin());
        indices[i] = nearest;
    }
    check(EGifPutLine(file_.get(), indices.data(), static_cast<int>(indices.size())));
}

} // namespace threadmap::render
