#include "render/labels.hpp"

#include "analysis/values.hpp"
#include "render/captions.hpp"

#include <fmt/format.h>

#include <numbers>

namespace threadmap::render {
namespace {

constexpr double tick_size = 13;
constexpr double least_numbered_unit = 17;
constexpr u64 most_numbers = 6000;

std::string tick_text(const Rail& rail, s64 index) {
    return std::to_string(index / rail.split * rail.label_scale);
}

class AxisWriter {
public:
    AxisWriter(Drawing& drawing, const Stage& stage)
        : drawing_(drawing), stage_(stage), projection_(stage.projection), palette_(palette_of(stage.view.theme)) {}

    void add_frame_names() {
        const Rail& frames = stage_.lattice.rails[3];
        for (s64 frame = 0; frame < frames.count; ++frame) {
            const Box box = projection_.box_of(frame);
            const bool is_ghost = frames.first + frame < 0 || frames.first + frame >= frames.extent;
            const double above =
                (!stage_.lattice.is_volume && frame == 0 && stage_.view.show_axes ? 48 : 13) * stage_.scale;
            place({fmt::format("{} = {}", frames.name, frames.first + frame),
                   {box.centre().x, box.top - above},
                   14 * stage_.scale,
                   is_ghost ? palette_.fault : palette_.text,
                   0.5,
                   Font::Medium});
        }
    }

    /// Above and to the left, and held at the edge when the cells run past it.
    void add_flat() {
        const Box box = projection_.box_of(0);
        const Box seen = box.within(stage_.clip);
        if (seen.empty()) return;
        add_axis(0, {box.left, seen.top}, {0, -1});
        if (!stage_.lattice.rails[1].name.empty()) add_axis(1, {seen.left, box.top}, {-1, 0});
    }

    /// Each along the lowest or leftmost edge of the outline that runs its way.
    void add_solid() {
        const Point centre = projection_.box_of(0).centre();
        for (int axis = 0; axis < 3; ++axis) {
            const Point along = projection_.direction(axis);
            if (along.length() < 0.12 * projection_.unit) continue;
            Point outwards = Point{-along.y, along.x} * (1 / along.length());
            if (outwards.dot({-0.01, 1}) < 0) outwards = outwards * -1;
            Point start = centre;
            for (int corner = 0; corner < 4; ++corner) {
                Vector place{};
                place[(axis + 1) % 3] = corner % 2 == 0 ? 0 : projection_.size[(axis + 1) % 3];
                place[(axis + 2) % 3] = corner < 2 ? 0 : projection_.size[(axis + 2) % 3];
                if (const Point point = projection_.at(place, 0); (point - start).dot(outwards) > 0) start = point;
            }
            add_axis(axis, start, outwards);
        }
    }

private:
    bool place(const Text& text) {
        const Box box = text.box().grown(1.5 * stage_.scale);
        if (!stage_.room.grown(14 * stage_.scale).holds(box) ||
            std::ranges::any_of(taken_, [&](const Box& other) { return other.overlaps(box); }))
            return false;
        taken_.push_back(box);
        drawing_.items.emplace_back(text);
        return true;
    }

    Text beside(std::string words, Point edge, Point outwards, double distance, Color color, Font font) const {
        Text text{std::move(words), edge, (font == Font::Medium ? 15 : tick_size) * stage_.scale, color, 0.5, font};
        text.at = edge + outwards * (distance + std::abs(outwards.x) * text.width() / 2 +
                                     std::abs(outwards.y) * text.size / 2);
        return text;
    }

    void add_axis(int axis, Point start, Point outwards) {
        const Rail& rail = stage_.lattice.rails[axis];
        const Point along = projection_.direction(axis);
        const double widest =
            std::max(Text{tick_text(rail, rail.first + rail.count - 1), {}, tick_size * stage_.scale}.width(),
                     Text{tick_text(rail, rail.first), {}, tick_size * stage_.scale}.width());
        const double pixels_an_index = along.length() * rail.length() / static_cast<double>(rail.count);
        const double needed = std::min((widest + 8 * stage_.scale) / std::max(std::abs(along.x), 1e-9),
                                       18 * stage_.scale / std::max(std::abs(along.y), 1e-9)) *
                              along.length();
        s64 step = rail.split;
        while (static_cast<double>(step) * pixels_an_index < needed || step < rail.merged) step *= 2;
        std::vector<Point> seen;
        for (s64 index = rail.first + (step - rail.first % step) % step; index < rail.first + rail.count;
             index += step) {
            const Point edge = start + along * (rail.start_of((index - rail.first) / rail.merged) +
                                                (rail.merged > 1 ? 0.5 : static_cast<double>(rail.split) / 2));
            if (!stage_.clip.grown(1).holds(edge)) continue;
            seen.push_back(edge);
            const bool is_ghost = index < 0 || index >= rail.extent;
            place(beside((rail.name == "+" ? "+" : "") + tick_text(rail, index), edge, outwards, 6 * stage_.scale,
                         is_ghost ? palette_.fault : palette_.dim, Font::Regular));
        }
        if (seen.empty() || rail.name == "+") return;
        const double beyond =
            12 * stage_.scale + std::abs(outwards.x) * widest + std::abs(outwards.y) * tick_size * stage_.scale;
        const Point middle = (seen.front() + seen.back()) * 0.5;
        if (!place(beside(rail.name, middle, outwards, beyond, palette_.text, Font::Medium)))
            place({rail.name,
                   {start.x - 6 * stage_.scale,
                    seen.front().y - std::min(along.length() / 2, 40 * stage_.scale) - 28 * stage_.scale},
                   15 * stage_.scale,
                   palette_.text,
                   1,
                   Font::Medium});
    }

    Drawing& drawing_;
    const Stage& stage_;
    const Projection& projection_;
    const Palette& palette_;
    std::vector<Box> taken_;
};

std::string number_in(const Stage& stage, s64 index, Code code) {
    const Picture& picture = stage.picture;
    const CellLabel kind = label_kind(picture, stage.view);
    const Cell cell = picture.threads
                          ? Cell{1, 0, picture.plan().launches[*picture.subject.launch].first_thread + index}
                          : picture.shown->at(index);
    if (code.state() == State::Padding) return {};
    if (kind == CellLabel::Offset && stage.view.labels != CellLabel::Auto) return std::to_string(index);
    if (cell.count == 0) return {};
    if (kind == CellLabel::Count) return std::to_string(cell.count);
    if (kind == CellLabel::Offset)
        return picture.origins && picture.origins->at(index) ? std::to_string(picture.origins->at(index)->cell) : "";
    if (kind == CellLabel::Value) {
        if (!picture.contents || code.state() == State::Ghost) return {};
        const double value =
            to_double(picture.array().field_of(index).type, value_of(picture.array(), *picture.contents, index));
        return value == std::trunc(value) && std::abs(value) < 1e6 ? fmt::format("{:.0f}", value)
                                                                   : fmt::format("{:.3g}", value);
    }
    if (!picture.threads && cell.has_several_threads()) return fmt::format("×{}", cell.count);
    const ThreadPlace place = picture.plan().place_of(cell.highest);
    const Launch& launch = picture.plan().launches[place.launch];
    const Dim3 extent = kind == CellLabel::Block ? launch.grid : launch.block;
    const Dim3 at = kind == CellLabel::Block ? place.block_index : place.thread_index;
    return extent.z > 1 ? fmt::format("{},{},{}", at.x, at.y, at.z)
                        : (extent.y > 1 ? fmt::format("{},{}", at.x, at.y) : std::to_string(at.x));
}

int widest_face(const Projection& projection) {
    return static_cast<int>(
        std::ranges::max_element(projection.forward, {}, [](double part) { return std::abs(part); }) -
        projection.forward.begin());
}

/// In a flat picture, those within the clip; in a volume, all.
std::vector<Voxel> voxels_to_number(const Stage& stage) {
    const auto& [across, down, deep, frames] = stage.lattice.rails;
    std::vector<Voxel> voxels;
    for (s64 frame = 0; frame < frames.count; ++frame) {
        std::array<std::vector<s64>, 2> seen;
        const Point corner = stage.projection.at({}, frame);
        for (int axis = 0; axis < 2; ++axis)
            for (s64 v = 0; v < stage.lattice.rails[axis].voxels(); ++v) {
                const double at = (axis == 0 ? corner.x : corner.y) +
                                  (stage.lattice.rails[axis].start_of(v) + 0.5) * stage.projection.unit;
                if (stage.lattice.is_volume || (axis == 0 ? at > stage.clip.left && at < stage.clip.right
                                                          : at > stage.clip.top && at < stage.clip.bottom))
                    seen[axis].push_back(v);
            }
        for (s64 z = 0; z < deep.voxels(); ++z)
            for (const s64 y : seen[1])
                for (const s64 x : seen[0]) voxels.push_back({x, y, z, frame});
    }
    return voxels;
}

} // namespace

Box inside_axes(const Box& room, const Lattice& lattice, const View& view, double scale) {
    const Rail& down = lattice.rails[1];
    const double names = lattice.has_frames ? 24 * scale : 0;
    if (!view.show_axes) return {room.left, room.top + names + 6 * scale, room.right, room.bottom - 6 * scale};
    const double ticks = down.name.empty()
                             ? 0
                             : Text{tick_text(down, down.first + down.count), {}, tick_size * scale}.width() +
                                   std::min(Text{down.name, {}, 15 * scale}.width(), 90 * scale) + 14 * scale;
    if (lattice.is_volume)
        return {room.left + ticks, room.top + names + 8 * scale, room.right - 40 * scale, room.bottom - 52 * scale};
    return {room.left + ticks, room.top + names + 44 * scale, room.right - std::min(ticks, 24 * scale),
            room.bottom - 12 * scale};
}

void add_axes(Drawing& drawing, const Stage& stage) {
    AxisWriter writer(drawing, stage);
    if (stage.lattice.has_frames) writer.add_frame_names();
    if (!stage.view.show_axes || stage.lattice.cells == 0) return;
    if (stage.lattice.is_volume)
        writer.add_solid();
    else
        writer.add_flat();
}

bool has_room_for_numbers(const Stage& stage) {
    const bool is_merged = std::ranges::any_of(stage.lattice.rails, [](const Rail& rail) { return rail.merged > 1; });
    if (is_merged || stage.lattice.cells == 0 || label_kind(stage.picture, stage.view) == CellLabel::None ||
        (stage.lattice.is_volume && stage.lattice.voxel_count() > most_numbers))
        return false;
    const Dim3 block = stage.picture.plan().launches.front().block;
    const bool is_thread = label_kind(stage.picture, stage.view) == CellLabel::Thread;
    const double characters =
        !is_thread ? 2 : (block.z > 1 ? 3.6 : (block.y > 1 ? (block.x > 10 ? 3.6 : 2.4) : (block.x > 100 ? 2.7 : 2)));
    return stage.projection.unit * std::abs(stage.projection.forward[widest_face(stage.projection)]) >=
           least_numbered_unit * stage.scale * characters / 2;
}

void add_numbers(Drawing& drawing, const Stage& stage, const Caster& caster) {
    const Projection& projection = stage.projection;
    const Palette& palette = palette_of(stage.view.theme);
    const int face = widest_face(projection);
    const double side = projection.unit * std::abs(projection.forward[face]);
    const std::vector<Voxel> voxels = voxels_to_number(stage);
    const std::vector<Point> offsets =
        stage.lattice.is_volume ? std::vector<Point>{{}, {-0.3, -0.15}, {0.3, -0.15}, {-0.3, 0.15}, {0.3, 0.15}}
                                : std::vector<Point>{{}};
    Vector middle{0.5, 0.5, 0.5};
    middle[face] = projection.near_side(face);
    std::vector<Point> points;
    for (const Voxel& voxel : voxels)
        for (const Point offset : offsets)
            points.push_back(projection.at(stage.lattice, voxel, middle) + offset * side);
    const std::vector<Probe> probes = caster.probe(points);
    const bool has_focus = Coloring(stage.picture, stage.view).has_focus;
    std::vector<std::pair<Text, Code>> numbers;
    double size = std::min(side * 0.52, 20 * stage.scale);
    const double least_size = 8 * stage.scale;
    for (std::size_t i = 0; i < voxels.size(); ++i) {
        const auto own = std::span(probes).subspan(i * offsets.size(), offsets.size());
        const Code code = own[0].code;
        if (code.state() == State::Absent || (stage.lattice.is_volume && code.is_hollow()) ||
            !std::ranges::all_of(own, [&](const Probe& probe) { return probe.voxel == voxels[i]; }))
            continue;
        const Text text{
            number_in(stage, stage.lattice.cell_of(voxels[i]), code), points[i * offsets.size()], 1, {}, 0.5};
        if (text.text.empty() || side * 0.8 / text.width() < least_size) continue;
        size = std::min(size, side * 0.8 / text.width());
        numbers.emplace_back(text, code);
    }
    for (auto& [text, code] : numbers) {
        const Color fill =
            code.state() == State::Ghost
                ? palette.background.mixed(palette.fault, 0.22F)
                : palette.cells[code.color()].shaded(stage.lattice.is_volume ? Projection::shade(face) : 1);
        const bool is_dimmed = has_focus && !code.is_lit();
        text.size = size;
        text.color = code.is_hollow() || is_dimmed
                         ? palette.dim
                         : (fill.brightness() > 0.47F ? Color::hex(0x11141A) : Color::hex(0xFFFFFF));
        if (!stage.clip.holds(text.box())) continue;
        if ((code.state() == State::Several || code.state() == State::Ghost) && !is_dimmed)
            drawing.add_box(text.box().grown(size * 0.06), fill);
        drawing.items.emplace_back(text);
    }
}

void add_marks(Drawing& drawing, const Stage& stage, std::optional<s64> marked) {
    const Palette& palette = palette_of(stage.view.theme);
    const Projection& projection = stage.projection;
    const auto add_ring = [&](const Voxel& voxel, Color color) {
        const Point centre = projection.at(stage.lattice, voxel, {0.5, 0.5, 0.5});
        std::vector<Point> ring(32);
        for (int i = 0; i < std::ssize(ring); ++i)
            ring[i] = centre + Point{std::cos(i * std::numbers::pi / 16), std::sin(i * std::numbers::pi / 16)} *
                                   std::max(9 * stage.scale, 0.8 * projection.unit);
        drawing.items.emplace_back(Shape{ring, {}, palette.background, 5 * stage.scale});
        drawing.items.emplace_back(Shape{ring, {}, color, 2.5 * stage.scale});
    };
    drawing.items.emplace_back(Clip{stage.clip.grown(12 * stage.scale)});
    const bool is_small = projection.unit < 4 * stage.scale;
    for (const Finding& finding : stage.picture.outcome.analysis.findings) {
        const bool may_be_missed =
            (is_small || (stage.lattice.is_volume && finding.kind != FindingKind::OutOfBounds)) &&
            finding.count * 200 < static_cast<u64>(stage.lattice.cells);
        if (finding.severity != Severity::Error || !finding.cell || finding.array != stage.picture.subject.array ||
            stage.picture.threads || !may_be_missed)
            continue;
        if (const std::optional<Voxel> voxel = stage.lattice.voxel_of(*finding.cell)) add_ring(*voxel, palette.fault);
    }
    if (const std::optional<Voxel> voxel = marked ? stage.lattice.voxel_of(*marked) : std::nullopt;
        voxel && (is_small || stage.lattice.is_volume)) {
        add_ring(*voxel, palette.text);
    } else if (voxel) {
        const Box box =
            Box::around(projection.at(stage.lattice, *voxel, {0.5, 0.5, 0.5}), {projection.unit, projection.unit});
        drawing.add_box(box, {}, palette.background, 5 * stage.scale);
        drawing.add_box(box, {}, palette.text, 2.5 * stage.scale);
    }
    drawing.items.emplace_back(Clip{});
}

} // namespace threadmap::render
