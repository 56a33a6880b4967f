#include "draw/render/renderer.hpp"

#include "draw/panes/axis_roles.hpp"
#include "draw/panes/captions.hpp"
#include "draw/panes/faces.hpp"
#include "draw/panes/labels.hpp"

#include <fmt/format.h>

#include "draw/render/caster.hpp"
#include "draw/render/plate_painter.hpp"
#include <future>

namespace threadmap::render {
namespace {

constexpr u64 most_voxels_from_gl = u64{1} << 27U;
constexpr u64 most_voxels_from_host = u64{1} << 24U;
constexpr s64 cells_classified_at_once = 1 << 20;

/// All that the codes depend on.
struct Loaded {
    PicturePtr picture;
    Lattice lattice;
    Coloring coloring;
    bool operator==(const Loaded&) const = default;
};

/// Codes being made on another thread.
struct Pending {
    explicit Pending(Loaded wanted)
        : loaded(std::move(wanted)), codes(std::async(std::launch::async, [this] {
              return classify(*loaded.picture, loaded.lattice, loaded.coloring, progress);
          })) {}
    ~Pending() { progress.cancel(); }
    Pending(const Pending&) = delete;
    Pending& operator=(const Pending&) = delete;

    Loaded loaded;
    Progress progress;
    std::future<std::vector<Code>> codes;
};

/// With the camera and the figure's parts left out, which the lattice does not depend on.
View lattice_part_of(const View& view) {
    return {.layout = view.layout,
            .axes = view.axes,
            .cuts = view.cuts,
            .all_frames = view.all_frames,
            .frame = view.frame,
            .wrap = view.wrap,
            .block_gap = view.block_gap,
            .layer_gap = view.layer_gap};
}

} // namespace

struct Renderer::State {
    Caster caster;
    std::optional<Loaded> loaded;
    std::unique_ptr<Pending> pending;
    PicturePtr asked_picture;
    View view;
    Canvas canvas;
    Projection projection;
    Box room, clip;
    Drawing overlay;
    u32 texture = 0;
    std::optional<PlatePainter> painter; ///< in place of all the rest, for a diagram

    LaidOut laid_out() const { return {*loaded->picture, view, loaded->lattice, projection, room, clip, canvas.scale}; }

    void load(const PicturePtr& picture, const View& next, bool may_lag) {
        const Coloring coloring(*picture, next);
        const bool is_in_gl = Caster::can_classify(*picture, coloring);
        const bool keeps_lattice = loaded && !pending && loaded->picture == picture && loaded->coloring == coloring &&
                                   lattice_part_of(view) == lattice_part_of(next);
        if (keeps_lattice) return;
        const Loaded wanted{picture, lattice_of(*picture, next, is_in_gl ? most_voxels_from_gl : most_voxels_from_host),
                            coloring};
        if (pending && pending->loaded != wanted) pending.reset();
        if (is_in_gl) {
            caster.load_from_gl(*picture, wanted.lattice, coloring);
        } else if (!may_lag || wanted.lattice.cells <= cells_classified_at_once) {
            caster.load(wanted.lattice, coloring, classify(*picture, wanted.lattice, coloring, Progress()));
        } else {
            if (!pending) pending = std::make_unique<Pending>(wanted);
            if (pending->codes.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) return;
            caster.load(wanted.lattice, coloring, pending->codes.get());
        }
        pending.reset();
        loaded = wanted;
    }

    void find_room(bool has_numbers) {
        overlay = {canvas.size};
        room = add_captions(overlay, *loaded->picture, view, loaded->lattice, canvas.scale, has_numbers);
        const Box inside = inside_axes(room, loaded->lattice, view, canvas.scale);
        projection = Projection(loaded->lattice, view.camera, inside, canvas.scale);
        clip = loaded->lattice.is_volume ? room : inside.grown(1);
    }
};

Renderer::Renderer() : state_(std::make_unique<State>()) {}
Renderer::~Renderer() = default;

u32 Renderer::draw(const PicturePtr& picture, const View& view, const Canvas& canvas) {
    State& s = *state_;
    if (picture->diagram) {
        lay_out(picture, view, canvas);
        return s.painter->paint(canvas.pointed);
    }
    if (picture == s.asked_picture && view == s.view && canvas == s.canvas && !s.pending) return s.texture;
    lay_out(picture, view, canvas);
    if (!s.loaded) return 0;
    s.texture = s.caster.cast(s.overlay, 0, canvas.size.height);
    s.asked_picture = picture;
    return s.texture;
}

void Renderer::lay_out(const PicturePtr& picture, const View& view, const Canvas& canvas) {
    State& s = *state_;
    s.asked_picture = nullptr;
    if (picture->diagram) {
        s.pending.reset();
        s.loaded.reset();
        if (!s.painter) s.painter.emplace();
        return s.painter->lay_out(picture->diagram, view, canvas);
    }
    s.painter.reset();
    s.load(picture, view, canvas.is_live);
    s.view = view;
    s.canvas = canvas;
    if (!s.loaded) return;
    // The legend grows if there are numbers, which can take away their room again.
    s.find_room(true);
    const bool has_numbers = has_room_for_numbers(s.laid_out());
    if (!has_numbers) s.find_room(false);
    s.caster.aim({s.projection, s.clip, &palette_of(view.theme), view.transparent, canvas.scale,
                  canvas.is_moving ? 1 : canvas.samples, canvas.is_moving});
    if (view.only_faults) add_outline(s.overlay, s.laid_out());
    add_axes(s.overlay, s.laid_out());
    if (has_numbers) add_numbers(s.overlay, s.laid_out(), std::bind_front(&Caster::hits_at, &s.caster));
    add_marks(s.overlay, s.laid_out(), canvas.marked);
}

Image Renderer::draw_rows(int first, int count) {
    State& s = *state_;
    if (s.painter) return to_image(vectors(), first, count);
    s.caster.cast(s.overlay, first, count);
    return image();
}

const Plate* Renderer::plate() const {
    return state_->painter ? &state_->painter->plate() : nullptr;
}

const Light* Renderer::light() const {
    return state_->painter ? &state_->painter->light() : nullptr;
}

bool Renderer::is_lagging() const {
    return state_->pending != nullptr;
}

std::optional<Pick> Renderer::pick(Point pixel) const {
    if (!state_->loaded || state_->pending || !state_->clip.holds(pixel)) return std::nullopt;
    const RayHit hit = state_->caster.hits_at({&pixel, 1}).front();
    if (hit.code.state() == render::State::Absent) return std::nullopt;
    const Picture& picture = *state_->loaded->picture;
    const s64 cell = state_->loaded->lattice.cell_of(hit.voxel);
    return Pick{cell, picture.threads
                          ? std::optional(picture.plan().launches[*picture.subject.launch].first_thread + cell)
                          : std::nullopt};
}

std::optional<Point> Renderer::place_of(s64 cell) const {
    const std::optional<Voxel> voxel = state_->loaded ? state_->loaded->lattice.voxel_of(cell) : std::nullopt;
    if (!voxel) return std::nullopt;
    return state_->projection.at(state_->loaded->lattice, *voxel, {0.5, 0.5, 0.5});
}

Box Renderer::fitted() const {
    return state_->painter ? plate()->fitted : state_->projection.fitted;
}

bool Renderer::shows_a_volume() const {
    return state_->painter ? plate()->has_a_volume() : state_->loaded && state_->loaded->lattice.is_volume;
}

View Renderer::going_to(s64 cell) const {
    constexpr s64 reach = 256;
    constexpr double wanted_unit = 30;
    const State& s = *state_;
    View view = s.view;
    if (!s.loaded || s.loaded->picture->threads) return view;
    const Picture& picture = *s.loaded->picture;
    const bool is_inside = cell >= 0 && cell < s.loaded->lattice.cells;
    const bool is_merged = s.loaded->lattice.rails[0].merged * s.loaded->lattice.rails[1].merged > 1;
    const std::vector<s64> coordinates = picture.array().coordinates_of(cell);
    const std::vector<AxisRole> roles = axis_roles(picture.array(), view);
    view.cuts.clear();
    for (std::size_t i = 0; i < picture.array().axes.size() && is_inside; ++i) {
        const AxisRole& axis = roles[i];
        const s64 at = coordinates[i];
        Cut cut{axis.name, is_merged ? std::max<s64>(at - reach / 2, 0) : 0,
                is_merged ? at + reach / 2 - 1 : axis.extent - 1};
        if (axis.role == Role::Held) cut.first = cut.last = at;
        if (axis.role == Role::Depth) (s.projection.near_side(2) == 0 ? cut.first : cut.last) = at;
        if (axis.role == Role::Frames) view.frame = at;
        if (cut.first > 0 || cut.last < axis.extent - 1) view.cuts.push_back(cut);
    }
    const Lattice lattice =
        lattice_of(picture, view, most_voxels_from_host * (Caster::can_classify(picture, s.loaded->coloring) ? 8 : 1));
    const std::optional<Voxel> voxel = lattice.voxel_of(cell);
    if (!voxel) return s.view;
    view.camera = {.yaw = view.camera.yaw, .pitch = view.camera.pitch};
    const Projection fit(lattice, view.camera, inside_axes(s.room, lattice, view, s.canvas.scale), s.canvas.scale);
    if (fit.unit >= wanted_unit * s.canvas.scale / 2) return view;
    const Point offset = fit.at(lattice, *voxel, {0.5, 0.5, 0.5}) - fit.fitted.centre();
    view.camera.zoom = std::min(static_cast<float>(wanted_unit * s.canvas.scale / fit.unit), Camera::most_zoom);
    view.camera.pan_x = static_cast<float>(offset.x / fit.fitted.width());
    view.camera.pan_y = static_cast<float>(offset.y / fit.fitted.height());
    return view;
}

Image Renderer::image() const {
    return state_->painter ? state_->painter->image() : state_->caster.image();
}

Drawing Renderer::vectors() const {
    const State& s = *state_;
    if (s.painter) return drawing_of(*plate());
    const Lattice& lattice = s.loaded->lattice;
    if (lattice.voxel_count() > most_vector_voxels)
        throw Refusal(fmt::format("this view has {}, and a vector figure may have {}",
                                  counted(lattice.voxel_count(), "cell"), grouped(most_vector_voxels)),
                      "Cut it down, or save a PNG.");
    const Palette& palette = palette_of(s.view.theme);
    Drawing drawing{s.canvas.size};
    if (!s.view.transparent)
        drawing.add_box({0, 0, static_cast<double>(s.canvas.size.width), static_cast<double>(s.canvas.size.height)},
                        palette.background);
    drawing.items.emplace_back(Clip{s.clip.grown(1)});
    add_faces(drawing, lattice, s.caster.codes(), s.loaded->coloring, s.projection, s.clip, palette, s.canvas.scale);
    drawing.items.emplace_back(Clip{});
    drawing.items.insert(drawing.items.end(), s.overlay.items.begin(), s.overlay.items.end());
    return drawing;
}

} // namespace threadmap::render
