// Figures as files. All of this needs a current OpenGL context, and throws a Refusal for what it cannot make.
#pragma once

#include "draw/figures/gif.hpp"
#include "draw/figures/png.hpp"
#include "draw/render/renderer.hpp"

#include <string>
#include <string_view>

namespace threadmap::render {

enum class Format : u8 { Png, Svg, Pdf, Gif };
/// By the path's ending.
Format format_of(std::string_view path);

constexpr int default_figure_width = 1600;
constexpr int smallest_figure_side = 32;
constexpr int largest_figure_side = 16384;

/// What leaves the cells neither cramped nor adrift, at a scale of 1.
double suitable_height(const Picture& picture, const View& view, int width);

/// Text grows with the figure, so every size of one shape gives the same layout; a smaller one is a preview.
/// A height of 0 is chosen to suit the picture.
Canvas figure_canvas(const Picture& picture, const View& view, Size size);

/// What a GIF shows. A playback fills the cells, or else steps through one block.
enum class Motion : u8 { Playback, Orbit };

/// A figure in the making. It goes in short steps, so that it can be cancelled and a window stays alive.
class Figure {
public:
    Figure(PicturePtr picture, View view, Size size, Format format, Motion motion, Runner& runner, Progress& progress);
    Figure(const Figure&) = delete;
    Figure& operator=(const Figure&) = delete;

    /// Reports the share done to `progress`. Returns whether there is more to do.
    bool advance(Progress& progress);
    /// The file's bytes that have been made since the last call.
    std::string take_bytes() { return std::exchange(bytes_, {}); }
    /// The user's notes that had nothing to point at.
    std::vector<std::string> lost_notes() const;

private:
    void count_frames(Progress& progress);
    void lay_out_frame(Progress& progress);
    int hundredths_shown() const;
    void finish();

    PicturePtr picture_;
    View view_;
    Format format_;
    Motion motion_;
    Runner& runner_;
    Canvas canvas_;
    Renderer renderer_;
    int frames_ = 1;
    int frame_ = 0;
    int row_ = 0;
    u64 steps_ = 0;
    std::string bytes_;
    std::optional<PngWriter> png_;
    std::optional<GifWriter> gif_;
};

} // namespace threadmap::render
