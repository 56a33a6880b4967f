// Draws a picture into a texture, with its axes, legend and numbers, and says which cell lies under a pixel.
// The window and every exported figure come through here. A Renderer needs a current OpenGL 4.5 context, with
// GLAD loaded, for its whole life. It keeps what it drew last, so use one for each pane.
#pragma once

#include "draw/plates/plate.hpp"

namespace threadmap::render {

struct Canvas {
    Size size;
    double scale = 1; ///< of text and lines: the monitor's times the UI's
    int samples = 2;  ///< along each side of a pixel
    /// The camera is moving: one sample a pixel will do and, where OpenGL draws in software, one for four.
    bool is_moving = false;
    /// To outline: a cell, or in Layout::Launch a thread's number within its launch.
    std::optional<s64> marked;
    /// It is in a window. Rather than wait for a large picture, it draws the last one until that is ready.
    bool is_live = false;
    /// In a diagram, this is lit in place of what the view lights.
    std::optional<Spot> pointed;
    bool operator==(const Canvas&) const = default;
};

struct Pick {
    s64 cell = 0;                   ///< out of range for a ghost
    std::optional<ThreadId> thread; ///< set in Layout::Launch, where `cell` is its number within the launch
    bool operator==(const Pick&) const = default;
};

class Renderer {
public:
    Renderer();
    ~Renderer();
    Renderer(const Renderer&) = delete;
    Renderer& operator=(const Renderer&) = delete;

    /// Returns an RGBA texture whose first row is the top, valid until the next draw. Does nothing if the
    /// arguments are those of the last call. A picture gathered for an earlier view is drawn as it is.
    u32 draw(const PicturePtr& picture, const View& view, const Canvas& canvas);

    /// A draw without the pixels, for a figure: vectors() needs none, and draw_rows() makes them.
    void lay_out(const PicturePtr& picture, const View& view, const Canvas& canvas);
    /// Only these rows are ever in memory.
    Image draw_rows(int first, int count);

    // These speak of the last draw.
    /// Null unless it was of a diagram, which is then asked in place of pick(), place_of() and going_to().
    const Plate* plate() const;
    const Light* light() const;
    /// If so, draw again soon. A first picture that lags has no texture, which is 0.
    bool is_lagging() const;
    std::optional<Pick> pick(Point pixel) const;
    /// The middle of a cell, if it is not cut away. It may be hidden, or off the canvas.
    std::optional<Point> place_of(s64 cell) const;
    /// Where the cells lie when the camera fits them.
    Box fitted() const;
    bool shows_a_volume() const;
    /// The view with the camera close on `cell`, and with whatever hid it cut away.
    View going_to(s64 cell) const;
    Image image() const;
    /// As shapes and text. Throws a Refusal if there are too many cells.
    Drawing vectors() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace threadmap::render
