#include "draw/panes/labels.hpp"
#include "draw/panes/legend.hpp"
#include "judge/analysis/values.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

constexpr double least_numbered_unit = 17;
constexpr u64 most_numbers = 6000;

int widest_face(const Projection& projection) {
    return static_cast<int>(
        std::ranges::max_element(projection.forward, {}, [](double part) { return std::abs(part); }) -
        projection.forward.begin());
}

/// In a flat picture, those within the clip; in a volume, all.
std::vector<Voxel> voxels_to_number(const LaidOut& laid_out) {
    const auto& [across, down, deep, frames] = laid_out.lattice.rails;
    std::vector<Voxel> voxels;
    for (s64 frame = 0; frame < frames.count; ++frame) {
        std::array<std::vector<s64>, 2> seen;
        const Point corner = laid_out.projection.at({}, frame);
        for (int axis = 0; axis < 2; ++axis)
            for (s64 v = 0; v < laid_out.lattice.rails[axis].voxels(); ++v) {
                const double at = (axis == 0 ? corner.x : corner.y) +
                                  (laid_out.lattice.rails[axis].start_of(v) + 0.5) * laid_out.projection.unit;
                if (laid_out.lattice.is_volume || (axis == 0 ? at > laid_out.clip.left && at < laid_out.clip.right
                                                             : at > laid_out.clip.top && at < laid_out.clip.bottom))
                    seen[axis].push_back(v);
            }
        for (s64 z = 0; z < deep.voxels(); ++z)
            for (const s64 y : seen[1])
                for (const s64 x : seen[0]) voxels.push_back({x, y, z, frame});
    }
    return voxels;
}

} // namespace

std::string value_text(Scalar type, u64 bits) {
    const double value = to_double(type, bits);
    return value == std::trunc(value) && std::abs(value) < 1e6 ? fmt::format("{:.0f}", value)
                                                               : fmt::format("{:.3g}", value);
}

Color ink_on(Color fill) {
    return fill.brightness() > 0.47F ? Color::hex(0x11141A) : Color::hex(0xFFFFFF);
}

std::string number_in(const Picture& picture, const View& view, s64 index, Code code) {
    const CellLabel kind = label_kind(picture, view);
    const Cell cell = picture.threads
                          ? Cell{1, 0, picture.plan().launches[*picture.subject.launch].first_thread + index}
                          : picture.shown->at(index);
    if (code.state() == State::Padding) return {};
    if (kind == CellLabel::Offset && view.labels != CellLabel::Auto) return std::to_string(index);
    const bool is_filled_by_host = kind == CellLabel::Value && code.state() == State::Solid;
    if (cell.count == 0 && !is_filled_by_host) return {};
    if (kind == CellLabel::Offset && view.color != ColorBy::Origin)
        return code.state() == State::Ghost ? "" : std::to_string(memory_unit_of(picture.array(), index, view.color));
    if (kind == CellLabel::Count) return std::to_string(cell.count);
    if (kind == CellLabel::Offset)
        return picture.origins && picture.origins->at(index) ? std::to_string(picture.origins->at(index)->cell) : "";
    if (kind == CellLabel::Value) {
        if (!picture.contents || code.state() == State::Ghost) return {};
        return value_text(picture.array().field_of(index).type, value_of(picture.array(), *picture.contents, index));
    }
    if (!picture.threads && cell.has_several_threads()) return fmt::format("×{}", cell.count);
    const ThreadPlace place = picture.plan().place_of(cell.highest);
    const Launch& launch = picture.plan().launches[place.launch];
    const Dim3 extent = kind == CellLabel::Block ? launch.grid : launch.block;
    const Dim3 at = kind == CellLabel::Block ? place.block_index : place.thread_index;
    return extent.z > 1 ? fmt::format("{},{},{}", at.x, at.y, at.z)
                        : (extent.y > 1 ? fmt::format("{},{}", at.x, at.y) : std::to_string(at.x));
}

bool has_room_for_numbers(const LaidOut& laid_out) {
    const bool is_merged =
        std::ranges::any_of(laid_out.lattice.rails, [](const Rail& rail) { return rail.merged > 1; });
    if (is_merged || laid_out.lattice.cells == 0 || label_kind(laid_out.picture, laid_out.view) == CellLabel::None ||
        (laid_out.lattice.is_volume && laid_out.lattice.voxel_count() > most_numbers))
        return false;
    const std::vector<Launch>& launches = laid_out.picture.plan().launches;
    const Dim3 block = launches.empty() ? Dim3{} : launches.front().block;
    const bool is_thread = label_kind(laid_out.picture, laid_out.view) == CellLabel::Thread;
    double characters = 2; // the width of the longest label
    if (is_thread && block.x > 100) characters = 2.7;
    if (is_thread && block.y > 1) characters = block.x > 10 ? 3.6 : 2.4;
    if (is_thread && block.z > 1) characters = 3.6;
    return laid_out.projection.unit * std::abs(laid_out.projection.forward[widest_face(laid_out.projection)]) >=
           least_numbered_unit * laid_out.scale * characters / 2;
}

void add_numbers(Drawing& drawing, const LaidOut& laid_out, const RayCaster& hits_at) {
    const Projection& projection = laid_out.projection;
    const Palette& palette = palette_of(laid_out.view.theme);
    const int face = widest_face(projection);
    const double side = projection.unit * std::abs(projection.forward[face]);
    const std::vector<Voxel> voxels = voxels_to_number(laid_out);
    const std::vector<Point> offsets =
        laid_out.lattice.is_volume ? std::vector<Point>{{}, {-0.3, -0.15}, {0.3, -0.15}, {-0.3, 0.15}, {0.3, 0.15}}
                                   : std::vector<Point>{{}};
    Vector middle{0.5, 0.5, 0.5};
    middle[face] = projection.near_side(face);
    std::vector<Point> points;
    for (const Voxel& voxel : voxels)
        for (const Point offset : offsets)
            points.push_back(projection.at(laid_out.lattice, voxel, middle) + offset * side);
    const std::vector<RayHit> hits = hits_at(points);
    const bool has_focus = Coloring(laid_out.picture, laid_out.view).has_focus;
    std::vector<std::pair<Text, Code>> numbers;
    double size = std::min(side * 0.52, 20 * laid_out.scale);
    const double least_size = 8 * laid_out.scale;
    for (std::size_t i = 0; i < voxels.size(); ++i) {
        const auto own = std::span(hits).subspan(i * offsets.size(), offsets.size());
        const Code code = own[0].code;
        if (code.state() == State::Absent || (laid_out.lattice.is_volume && code.is_hollow()) ||
            !std::ranges::all_of(own, [&](const RayHit& hit) { return hit.voxel == voxels[i]; }))
            continue;
        const Text text{number_in(laid_out.picture, laid_out.view, laid_out.lattice.cell_of(voxels[i]), code),
                        points[i * offsets.size()],
                        1,
                        {},
                        0.5};
        if (text.text.empty() || side * 0.8 / text.width() < least_size) continue;
        size = std::min(size, side * 0.8 / text.width());
        numbers.emplace_back(text, code);
    }
    for (auto& [text, code] : numbers) {
        const Color fill =
            code.state() == State::Ghost
                ? palette.background.mixed(palette.fault, 0.22F)
                : palette.cells[code.color()].shaded(laid_out.lattice.is_volume ? Projection::shade(face) : 1);
        const bool is_dimmed = has_focus && !code.is_lit();
        text.size = size;
        text.color = code.is_hollow() || is_dimmed ? palette.dim : ink_on(fill);
        if (!laid_out.clip.holds(text.box())) continue;
        if ((code.state() == State::Several || code.state() == State::Ghost) && !is_dimmed)
            drawing.add_box(text.box().grown(size * 0.06), fill);
        drawing.items.emplace_back(text);
    }
}

} // namespace threadmap::render
