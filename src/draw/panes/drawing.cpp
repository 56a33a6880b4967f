#include "draw/panes/drawing.hpp"

#include "base/diagnostic.hpp"
#include "draw/panes/typefaces.hpp"

#include <cairo-pdf.h>
#include <fmt/format.h>

#include <memory>

namespace threadmap::render {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;
using Context = std::unique_ptr<cairo_t, decltype(&cairo_destroy)>;

Context context_for(const Surface& surface) {
    Context context(cairo_create(surface.get()), cairo_destroy);
    const std::unique_ptr<cairo_font_options_t, decltype(&cairo_font_options_destroy)> options(
        cairo_font_options_create(), cairo_font_options_destroy);
    cairo_font_options_set_hint_metrics(options.get(), CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(context.get(), options.get());
    cairo_set_line_join(context.get(), CAIRO_LINE_JOIN_ROUND);
    return context;
}

/// Text is measured and outlined at this size, and the result is scaled.
constexpr double measured_size = 100;

cairo_t* ruler() {
    thread_local const Context context =
        context_for(Surface(cairo_image_surface_create(CAIRO_FORMAT_A8, 1, 1), cairo_surface_destroy));
    cairo_set_font_size(context.get(), measured_size);
    return context.get();
}

struct Painter {
    cairo_t* cairo;

    void use(Color color) const { cairo_set_source_rgba(cairo, color.r, color.g, color.b, color.a); }

    void operator()(const Shape& shape) const {
        for (const Point point : shape.points) cairo_line_to(cairo, point.x, point.y);
        if (shape.points.size() > 2) cairo_close_path(cairo);
        use(shape.fill);
        if (shape.fill.a > 0) cairo_fill_preserve(cairo);
        use(shape.stroke);
        cairo_set_line_width(cairo, shape.width);
        if (shape.stroke.a > 0) cairo_stroke(cairo);
        cairo_new_path(cairo);
    }

    void operator()(const Text& text) const {
        use(text.color);
        cairo_set_font_size(cairo, text.size);
        cairo_move_to(cairo, text.box().left, text.baseline());
        for (const TextRun& run : runs_of(text)) {
            cairo_set_font_face(cairo, run.face);
            cairo_show_text(cairo, run.text.c_str());
        }
        cairo_new_path(cairo);
    }

    void operator()(const Clip& clip) const {
        cairo_reset_clip(cairo);
        if (clip.box.empty()) return;
        cairo_rectangle(cairo, std::round(clip.box.left), std::round(clip.box.top), std::round(clip.box.width()),
                        std::round(clip.box.height()));
        cairo_clip(cairo);
    }
};

void paint(const Drawing& drawing, const Surface& surface) {
    const Context context = context_for(surface);
    for (const auto& item : drawing.items) std::visit(Painter{context.get()}, item);
    if (const cairo_status_t status = cairo_status(context.get()); status != CAIRO_STATUS_SUCCESS)
        throw Refusal(std::string("cannot draw the figure: ") + cairo_status_to_string(status));
}

} // namespace

double Text::width() const {
    cairo_t* const cairo = ruler();
    double advance = 0;
    for (const TextRun& run : runs_of(*this)) {
        cairo_text_extents_t extents{};
        cairo_set_font_face(cairo, run.face);
        cairo_text_extents(cairo, run.text.c_str(), &extents);
        advance += extents.x_advance;
    }
    return advance * size / measured_size;
}

std::string Text::outline() const {
    const Point start{box().left, baseline()};
    cairo_t* const cairo = ruler();
    cairo_move_to(cairo, 0, 0);
    for (const TextRun& run : runs_of(*this)) {
        cairo_set_font_face(cairo, run.face);
        cairo_text_path(cairo, run.text.c_str());
    }
    const std::unique_ptr<cairo_path_t, decltype(&cairo_path_destroy)> path(cairo_copy_path(cairo), cairo_path_destroy);
    cairo_new_path(cairo);

    constexpr std::string_view commands = "MLCZ"; // in the order of cairo_path_data_type_t
    std::string steps;
    for (int step = 0; step < path->num_data; step += path->data[step].header.length) {
        steps += commands[path->data[step].header.type];
        for (int i = 1; i < path->data[step].header.length; ++i) {
            const auto [x, y] = path->data[step + i].point;
            const Point point = start + Point{x, y} * (size / measured_size);
            steps += fmt::format("{:.2f} {:.2f} ", point.x, point.y);
        }
    }
    return steps;
}

Box Text::box() const {
    const double across = width();
    return {at.x - anchor * across, at.y - size / 2, at.x + (1 - anchor) * across, at.y + size / 2};
}

void Drawing::add_box(const Box& box, Color fill, Color stroke, double width) {
    items.emplace_back(
        Shape{{{box.left, box.top}, {box.right, box.top}, {box.right, box.bottom}, {box.left, box.bottom}},
              fill,
              stroke,
              width});
}

void paint_rows(const Drawing& drawing, int first_row, std::span<u32> rows) {
    const int width = drawing.size.width;
    const Surface surface(cairo_image_surface_create_for_data(reinterpret_cast<u8*>(rows.data()), CAIRO_FORMAT_ARGB32,
                                                              width, static_cast<int>(rows.size() / width), 4 * width),
                          cairo_surface_destroy);
    cairo_surface_set_device_offset(surface.get(), 0, -first_row);
    paint(drawing, surface);
}

std::vector<u32> to_pixels(const Drawing& drawing, int first_row, int rows) {
    std::vector<u32> pixels(static_cast<std::size_t>(drawing.size.width) * rows);
    paint_rows(drawing, first_row, pixels);
    return pixels;
}

Image to_image(const Drawing& drawing, int first_row, int rows) {
    Image image{{drawing.size.width, rows}};
    image.pixels.reserve(std::size_t{4} * drawing.size.width * rows);
    for (const u32 pixel : to_pixels(drawing, first_row, rows)) {
        const u32 alpha = pixel >> 24U;
        for (const u32 shift : {16, 8, 0}) image.pixels.push_back((pixel >> shift & 255U) * 255 / std::max(alpha, 1U));
        image.pixels.push_back(alpha);
    }
    return image;
}

std::string to_pdf(std::span<const Drawing> pages) {
    std::string bytes;
    const auto append = [](void* out, const u8* data, unsigned size) {
        static_cast<std::string*>(out)->append(reinterpret_cast<const char*>(data), size);
        return CAIRO_STATUS_SUCCESS;
    };
    const auto [width, height] = pages.front().size;
    const Surface surface(cairo_pdf_surface_create_for_stream(append, &bytes, width, height), cairo_surface_destroy);
    for (const Drawing& page : pages) {
        paint(page, surface);
        cairo_surface_show_page(surface.get());
    }
    cairo_surface_finish(surface.get());
    return bytes;
}

} // namespace threadmap::render
