#include "render/figure.hpp"

#include "render/captions.hpp"
#include "render/labels.hpp"

#include <fmt/format.h>
#include <gif_lib.h>
#include <png.h>

#include <cctype>

namespace threadmap::render {
namespace {

/// A figure of this width has text at a scale of 1.
constexpr double plain_width = 960;
constexpr int most_animation_frames = 120;
constexpr int orbit_frames = 60;

std::string to_png(const Image& image) {
    png_image png{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<u32>(image.size.width),
                  .height = static_cast<u32>(image.size.height),
                  .format = PNG_FORMAT_RGBA};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.pixels.data(), 0, nullptr) == 0)
        throw Refusal(std::string("cannot encode the PNG: ") + png.message);
    bytes.resize(size);
    return bytes;
}

/// What leaves the cells neither cramped nor adrift, at a scale of 1.
double suitable_height(const Picture& picture, const View& view) {
    constexpr int tallest = 720;
    const Lattice lattice = lattice_of(picture, view, u64{1} << 24U);
    Drawing unused{{static_cast<int>(plain_width), tallest}};
    const Box room = inside_axes(add_captions(unused, picture, view, lattice, 1, true), lattice, view, 1);
    const double source_height =
        view.show_source ? 19.0 * static_cast<double>(std::ranges::count(picture.outcome.job.source.text, '\n')) - 40
                         : 0;
    return tallest - room.height() +
           std::clamp(
               source_height,
               std::min(
                   Projection(lattice, {.yaw = view.camera.yaw, .pitch = view.camera.pitch}, room, 1).fitted.height() +
                       8,
                   room.height()),
               std::max(room.height(), 1.0));
}

} // namespace

Format format_of(std::string_view path) {
    const std::string ending = lower_case(path.substr(std::min(path.rfind('.'), path.size())));
    constexpr std::array<std::string_view, 4> endings{".png", ".svg", ".pdf", ".gif"};
    const auto* const found = std::ranges::find(endings, ending);
    if (found == endings.end())
        throw Refusal(fmt::format("cannot tell the format of '{}'", path),
                      "End the name with .png, .svg, .pdf or .gif.");
    return static_cast<Format>(found - endings.begin());
}

Canvas figure_canvas(const Picture& picture, const View& view, Size size) {
    if (size.height == 0 && size.width <= largest_figure_side)
        size.height =
            std::max(static_cast<int>(suitable_height(picture, view) * size.width / plain_width), smallest_figure_side);
    if (std::min(size.width, size.height) < smallest_figure_side ||
        std::max(size.width, size.height) > largest_figure_side)
        throw Refusal(fmt::format("a figure's sides must be from {} to {} pixels", smallest_figure_side,
                                  grouped(largest_figure_side)));
    return {size, std::min(size.width / plain_width, size.height / std::min(suitable_height(picture, view) - 2, 540.0)),
            size.width > 3000 ? 2 : 3};
}

std::string still_figure(Renderer& renderer, const PicturePtr& picture, const View& view, Size size, Format format) {
    renderer.draw(picture, view, figure_canvas(*picture, view, size));
    if (format == Format::Png) return to_png(renderer.image());
    return format == Format::Svg ? to_svg(renderer.vectors()) : to_pdf(renderer.vectors());
}

struct Animation::State {
    PicturePtr picture;
    View view;
    Canvas canvas;
    Kind kind;
    int frames = orbit_frames;
    int done = 0;
    std::string bytes;
    std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif{nullptr,
                                                             [](GifFileType* file) { EGifCloseFile(file, nullptr); }};

    void check(int result) const {
        if (result == GIF_ERROR) throw Refusal(std::string("cannot encode the GIF: ") + GifErrorString(gif->Error));
    }

    /// The commonest colours of the frame, at five bits a channel; each pixel takes the nearest.
    void add(const Image& image, int hundredths) const {
        struct Bin {
            u64 count = 0;
            std::array<u64, 3> sum{};
            int nearest = -1;
        };
        std::vector<Bin> bins(1 << 15);
        const auto bin_of = [&](std::size_t pixel) -> Bin& {
            return bins[image.pixels[4 * pixel] >> 3U << 10U | image.pixels[4 * pixel + 1] >> 3U << 5U |
                        image.pixels[4 * pixel + 2] >> 3U];
        };
        std::vector<GifPixelType> indices(image.pixels.size() / 4);
        for (std::size_t pixel = 0; pixel < indices.size(); ++pixel) {
            ++bin_of(pixel).count;
            for (int channel = 0; channel < 3; ++channel)
                bin_of(pixel).sum[channel] += image.pixels[4 * pixel + channel];
        }
        const auto mean = [](const Bin& bin, int channel) {
            return static_cast<GifByteType>(bin.sum[channel] / std::max<u64>(bin.count, 1));
        };
        std::array<Bin, 256> commonest;
        std::ranges::partial_sort_copy(bins, commonest, std::greater(), &Bin::count, &Bin::count);
        std::array<GifColorType, 256> colors{};
        std::ranges::transform(commonest, colors.begin(),
                               [&](const Bin& bin) { return GifColorType{mean(bin, 0), mean(bin, 1), mean(bin, 2)}; });
        for (std::size_t pixel = 0; pixel < indices.size(); ++pixel) {
            Bin& bin = bin_of(pixel);
            const auto distance = [&](const GifColorType& c) {
                return std::abs(c.Red - mean(bin, 0)) + std::abs(c.Green - mean(bin, 1)) +
                       std::abs(c.Blue - mean(bin, 2));
            };
            if (bin.nearest < 0)
                bin.nearest = static_cast<int>(std::ranges::min_element(colors, {}, distance) - colors.begin());
            indices[pixel] = bin.nearest;
        }
        const GraphicsControlBlock control{DISPOSE_DO_NOT, false, hundredths, NO_TRANSPARENT_COLOR};
        std::array<GifByteType, 4> extension{};
        check(EGifPutExtension(gif.get(), GRAPHICS_EXT_FUNC_CODE,
                               static_cast<int>(EGifGCBToExtension(&control, extension.data())), extension.data()));
        const ColorMapObject map{256, 8, false, colors.data()};
        check(EGifPutImageDesc(gif.get(), 0, 0, image.size.width, image.size.height, false, &map));
        check(EGifPutLine(gif.get(), indices.data(), static_cast<int>(indices.size())));
    }
};

Animation::Animation(PicturePtr picture, View view, Size size, Kind kind, Progress& progress)
    : state_(std::make_unique<State>(std::move(picture), std::move(view), Canvas{}, kind)) {
    State& s = *state_;
    s.view.transparent = false;
    if (kind == Kind::Playback) {
        s.view.play_step = 0;
        s.picture = gather(s.picture->outcome, s.view, progress);
        if (!s.picture->playback) throw Refusal("only the array of a run that finishes can be played back");
        s.frames = static_cast<int>(std::min<u64>(s.picture->playback->steps(), most_animation_frames)) + 1;
    } else if (!lattice_of(*s.picture, s.view, u64{1} << 24U).is_volume) {
        throw Refusal("only a volume can be orbited", "Use --animate playback.");
    }
    s.canvas = figure_canvas(*s.picture, s.view, size);
    s.canvas.samples = 2;
    const auto append = [](GifFileType* file, const GifByteType* data, int count) {
        static_cast<std::string*>(file->UserData)->append(reinterpret_cast<const char*>(data), count);
        return count;
    };
    s.gif.reset(EGifOpen(&s.bytes, append, nullptr));
    if (!s.gif) throw std::bad_alloc();
    EGifSetGifVersion(s.gif.get(), true);
    s.check(EGifPutScreenDesc(s.gif.get(), s.canvas.size.width, s.canvas.size.height, 8, 0, nullptr));
    constexpr std::array<u8, 3> for_ever{1, 0, 0};
    s.check(EGifPutExtensionLeader(s.gif.get(), APPLICATION_EXT_FUNC_CODE));
    s.check(EGifPutExtensionBlock(s.gif.get(), 11, "NETSCAPE2.0"));
    s.check(EGifPutExtensionBlock(s.gif.get(), for_ever.size(), for_ever.data()));
    s.check(EGifPutExtensionTrailer(s.gif.get()));
}

Animation::~Animation() = default;

bool Animation::add_frame(Renderer& renderer, Progress& progress) {
    State& s = *state_;
    progress.throw_if_cancelled();
    View view = s.view;
    int hundredths = 7;
    if (s.kind == Kind::Playback) {
        view.play_step = static_cast<s64>(s.picture->playback->steps() * s.done / std::max(s.frames - 1, 1));
        s.picture = gather(s.picture->outcome, view, progress, s.picture.get());
        hundredths = s.done + 1 == s.frames ? 200 : std::clamp(800 / s.frames, 7, 70);
    } else {
        view.camera.yaw += 360.0F * static_cast<float>(s.done) / orbit_frames;
    }
    renderer.draw(s.picture, view, s.canvas);
    s.add(renderer.image(), hundredths);
    progress.report(static_cast<double>(++s.done) / s.frames);
    return s.done < s.frames;
}

std::string Animation::finish() {
    state_->gif.reset();
    return std::move(state_->bytes);
}

} // namespace threadmap::render
