// Figures as files. All of this needs a current OpenGL context, and throws a Refusal for what it cannot make.
#pragma once

#include "render/renderer.hpp"

#include <string>
#include <string_view>

namespace threadmap::render {

enum class Format : u8 { Png, Svg, Pdf, Gif };
/// By the path's ending.
Format format_of(std::string_view path);

constexpr int default_figure_width = 1600;
constexpr int smallest_figure_side = 32;
constexpr int largest_figure_side = 16384;

/// Text grows with the figure, so every size of one shape gives the same layout; a smaller one is a preview.
/// A height of 0 is chosen to suit the picture.
Canvas figure_canvas(const Picture& picture, const View& view, Size size);

/// The file's bytes. A GIF is an Animation.
std::string still_figure(Renderer& renderer, const PicturePtr& picture, const View& view, Size size, Format format);

/// A GIF, made a frame at a time so that a window can stay alive meanwhile.
class Animation {
public:
    enum class Kind : u8 { Playback, Orbit };
    Animation(PicturePtr picture, View view, Size size, Kind kind, Progress& progress);
    ~Animation();
    Animation(const Animation&) = delete;
    Animation& operator=(const Animation&) = delete;

    /// Reports the share done to `progress`. Returns whether there are frames left.
    bool add_frame(Renderer& renderer, Progress& progress);
    /// The file's bytes, once no frame is left.
    std::string finish();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace threadmap::render
