#include "draw/panes/lattice.hpp"

#include "draw/panes/axis_roles.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

namespace threadmap::render {
namespace {

constexpr s64 most_voxels_a_rail = 1 << 14;
constexpr double gap_between_elements = 0.25;
constexpr double least_gap_between_blocks = 0.5;

/// The cells to make room for: the array, and ghosts up to about as far again.
CellRange with_ghosts(const Picture& picture, s64 least_room) {
    const Totals& totals = picture.whole->totals;
    const auto cells = static_cast<s64>(picture.array().cells());
    const s64 room = std::min<s64>(std::max({2 * cells, least_room, s64{64}}), static_cast<s64>(stray_margin(cells)));
    CellRange range{0, cells};
    const auto is_touched = [&](s64 cell) { return picture.whole->at(cell).count > 0; };
    if (totals.strays == 0) return range;
    if (totals.lowest_stray < 0 && (totals.lowest_stray >= -room || is_touched(-1)))
        range.begin = std::max(totals.lowest_stray, -room);
    if (totals.highest_stray >= cells && totals.highest_stray < cells + room)
        range.end = totals.highest_stray + 1;
    else if (totals.highest_stray >= cells)
        each_touched(*picture.whole, {cells, cells + room}, [&](s64 cell, const Cell&) {
            range.end = cell + 1;
            return true;
        });
    return range;
}

/// About twice as wide as high, in whole blocks if they are small.
s64 row_length(s64 elements, s64 unit) {
    if (elements <= 24) return elements;
    const auto wanted = static_cast<s64>(
        std::bit_ceil(static_cast<u64>(std::max(16.0, std::sqrt(1.5 * static_cast<double>(elements))))));
    return unit > 1 && unit <= wanted ? wanted / unit * unit : wanted;
}

void lay_out_strip(Lattice& lattice, const Picture& picture, const View& view, const std::vector<AxisRole>& roles) {
    const Array& array = picture.array();
    const auto fields = static_cast<s64>(array.fields.size());
    const CellRange cells = with_ghosts(picture, 0);
    s64 first = floor_div(cells.begin, fields);
    s64 last = (cells.end - 1) / fields;
    if (const AxisRole& axis = roles.front(); array.axes.size() == 1 && axis.last - axis.first + 1 < axis.extent) {
        std::tie(first, last) = std::pair(axis.first, axis.last);
        std::tie(lattice.first_shown, lattice.last_shown) = std::pair(first * fields, last * fields + fields - 1);
    }
    const std::vector<Launch>& launches = picture.plan().launches;
    const auto block = static_cast<s64>(launches.empty() ? 1 : std::min<u64>(launches.front().block.x, 1024));
    const s64 row =
        view.wrap > 0 ? view.wrap : std::max<s64>(row_length((last - first + 1) * fields, block * fields) / fields, 1);
    const bool is_one_row = last - first < row;
    lattice.rails[0] = {is_one_row ? array.axes.size() == 1 ? array.axes[0].name : "offset" : "+",
                        is_one_row ? first * fields : 0,
                        (is_one_row ? last - first + 1 : row) * fields,
                        (is_one_row ? static_cast<s64>(array.elements()) : row) * fields,
                        fields,
                        fields,
                        1};
    if (is_one_row) return;
    lattice.rails[1] = {array.axes.size() == 1 ? array.axes[0].name : "offset",
                        floor_div(first, row),
                        floor_div(last, row) - floor_div(first, row) + 1,
                        ceil_div(static_cast<s64>(array.elements()), row),
                        1,
                        row * fields,
                        0,
                        row};
}

void lay_out_axes(Lattice& lattice, const Picture& picture, const std::vector<AxisRole>& roles) {
    const auto fields = static_cast<s64>(picture.array().fields.size());
    std::vector<std::string> held;
    bool is_slowest = true;
    for (AxisRole axis : roles) {
        if (axis.role == Role::Fields) continue;
        if (axis.role == Role::Held) {
            lattice.offset += axis.first * axis.stride;
            if (axis.extent > 1) held.push_back(fmt::format("{} = {}", axis.name, axis.first));
            is_slowest &= axis.extent == 1;
            continue;
        }
        if (std::exchange(is_slowest, false) && axis.last - axis.first + 1 == axis.extent) {
            const CellRange cells = with_ghosts(picture, 4 * axis.stride);
            std::tie(axis.first, axis.last) =
                std::pair(floor_div(cells.begin, axis.stride), (cells.end - 1) / axis.stride);
        }
        const s64 split = axis.role == Role::Across ? fields : 1;
        lattice.rails[static_cast<std::size_t>(axis.role)] = {axis.name,
                                                              axis.first * split,
                                                              (axis.last - axis.first + 1) * split,
                                                              axis.extent * split,
                                                              split,
                                                              axis.stride,
                                                              1};
        lattice.is_volume |= axis.role == Role::Depth && axis.last > axis.first;
        lattice.has_frames |= axis.role == Role::Frames;
        if (axis.role == Role::Depth && axis.last == axis.first)
            held.push_back(fmt::format("{} = {}", axis.name, axis.first));
    }
    if (!held.empty()) lattice.notes.push_back("The slice at " + join(held, ", ") + ".");
}

void lay_out_launch(Lattice& lattice, const Launch& launch) {
    lattice.cells = static_cast<s64>(launch.threads());
    if (lattice.cells == 0) return;
    const auto block = static_cast<s64>(launch.block.volume());
    if (launch.threads() == launch.grid.x * launch.block.x) {
        const auto blocks = static_cast<s64>(launch.grid.x);
        const s64 abreast = std::clamp<s64>(row_length(lattice.cells, block) / block, 1, blocks);
        const bool wraps_blocks = block > 64 && block % warp_size == 0 && blocks < block / 4;
        const s64 row = wraps_blocks ? warp_size * (block > 256 && block % 64 == 0 ? 2 : 1) : abreast * block;
        lattice.rails[0] = {
            .name = "thread", .count = row, .extent = row, .outer = 1, .group = wraps_blocks ? row : block};
        if (row < lattice.cells)
            lattice.rails[1] = {.name = "first thread",
                                .count = ceil_div(lattice.cells, row),
                                .extent = ceil_div(lattice.cells, row),
                                .outer = row,
                                .label_scale = row,
                                .group = wraps_blocks ? block / row : 1};
        return;
    }
    s64 threads_apart = 1, blocks_apart = block;
    for (int axis = 0; axis < 3; ++axis) {
        const auto side = static_cast<s64>(launch.block[axis]);
        const auto count = static_cast<s64>(launch.grid[axis]) * side;
        lattice.rails[axis] = {fmt::format("blockIdx.{}", "xyz"[axis]),
                               0,
                               count,
                               count,
                               side,
                               std::exchange(blocks_apart, blocks_apart * static_cast<s64>(launch.grid[axis])),
                               std::exchange(threads_apart, threads_apart * side),
                               1,
                               1,
                               side};
    }
    lattice.is_volume = lattice.rails[2].count > 1;
}

/// How far along a rail the first block reaches, if the next blocks start there.
s64 block_span(const Picture& picture, const Rail& rail) {
    const auto block_at = [&](s64 index) {
        const Cell cell = picture.whole->at(rail.cell_part(index));
        return cell.count == 0 ? std::nullopt : std::optional(picture.plan().place_of(cell.highest).block);
    };
    const std::optional<u64> first = block_at(0);
    s64 span = 1;
    while (span < std::min<s64>(rail.extent, 1024) && block_at(span) == first) ++span;
    return span;
}

void add_gaps(Lattice& lattice, const Picture& picture, const View& view) {
    for (int axis = 0; axis < 3; ++axis) {
        Rail& rail = lattice.rails[axis];
        if (rail.merged > 1)
            rail.group = 1;
        else if (axis == 2 && view.layer_gap > 0)
            std::tie(rail.group, rail.gap) = std::pair(1, view.layer_gap);
        else if (picture.threads)
            rail.gap = std::max<double>(view.block_gap, least_gap_between_blocks);
        else if (view.block_gap > 0)
            std::tie(rail.group, rail.gap) = std::pair(block_span(picture, rail), view.block_gap);
        else if (rail.split > 1)
            std::tie(rail.group, rail.gap) = std::pair(rail.split, gap_between_elements);
        rail.phase = rail.first - floor_div(rail.first, rail.group) * rail.group;
    }
}

} // namespace

s64 Rail::cell_part(s64 index) const {
    if (split == 1) return index * outer;
    const s64 whole = floor_div(index, split);
    return whole * outer + (index - whole * split) * inner;
}

double Rail::start_of(s64 voxel) const {
    const s64 gaps = floor_div(voxel + phase, group);
    return static_cast<double>(voxel) + static_cast<double>(gaps) * gap;
}

u64 Lattice::voxel_count() const {
    return rails[0].voxels() * rails[1].voxels() * rails[2].voxels() * rails[3].voxels();
}

u64 Lattice::number_of(const Voxel& voxel) const {
    return voxel[0] + rails[0].voxels() * (voxel[1] + rails[1].voxels() * (voxel[2] + rails[2].voxels() * voxel[3]));
}

Voxel Lattice::voxel_numbered(u64 number) const {
    Voxel voxel{};
    for (int axis = 0; axis < 4; number /= rails[axis++].voxels())
        voxel[axis] = static_cast<s64>(number % rails[axis].voxels());
    return voxel;
}

s64 Lattice::cell_of(const Voxel& voxel) const {
    s64 cell = offset;
    for (int axis = 0; axis < 4; ++axis)
        cell += rails[axis].cell_part(rails[axis].first + voxel[axis] * rails[axis].merged);
    return cell;
}

std::optional<Voxel> Lattice::voxel_of(s64 cell) const {
    struct Digit {
        s64 stride;
        int axis;
        s64 indices;
    };
    std::vector<Digit> digits;
    for (int axis = 0; axis < 4; ++axis) {
        if (rails[axis].outer != 0 && (rails[axis].extent > rails[axis].split || rails[axis].count > rails[axis].split))
            digits.push_back({rails[axis].outer, axis, rails[axis].split});
        if (rails[axis].split > 1) digits.push_back({rails[axis].inner, axis, 1});
    }
    std::ranges::stable_sort(digits, std::greater(), &Digit::stride);
    Voxel voxel{};
    s64 rest = cell - offset;
    for (const Digit& digit : digits) {
        const s64 value = floor_div(rest, digit.stride);
        voxel[digit.axis] += value * digit.indices;
        rest -= value * digit.stride;
    }
    for (int axis = 0; axis < 4; ++axis) {
        const s64 within = voxel[axis] - rails[axis].first;
        if (rest != 0 || within < 0 || within >= rails[axis].count) return std::nullopt;
        voxel[axis] = within / rails[axis].merged;
    }
    return voxel;
}

Lattice lattice_of(const Picture& picture, const View& view, u64 most_voxels) {
    Lattice lattice;
    if (picture.threads) {
        lay_out_launch(lattice, picture.plan().launches[*picture.subject.launch]);
    } else {
        lattice.cells = static_cast<s64>(picture.array().cells());
        const std::vector<AxisRole> roles = axis_roles(picture, view);
        if (view.cuts.empty() && roles[0].role == Role::Depth && roles[0].first > 0)
            lattice.notes.push_back(
                fmt::format("Cut open at {} = {}, where the fault begins.", roles[0].name, roles[0].first));
        const bool is_flat =
            std::ranges::count_if(picture.array().axes, [](const Axis& axis) { return axis.extent > 1; }) <= 1;
        if (view.layout == Layout::Memory || is_flat)
            lay_out_strip(lattice, picture, view, roles);
        else
            lay_out_axes(lattice, picture, roles);
    }
    constexpr s64 most_frames = 256;
    if (Rail& frames = lattice.rails[3]; frames.count > most_frames)
        lattice.notes.push_back(fmt::format("Only the first {} frames are shown.", frames.count = most_frames));
    const auto is_too_long = [](const Rail& rail) { return rail.voxels() > most_voxels_a_rail; };
    s64 merged = 1;
    while (std::ranges::any_of(lattice.rails, is_too_long) || lattice.voxel_count() > most_voxels) {
        merged *= 2;
        for (int axis = 0; axis < 3; ++axis) lattice.rails[axis].merged = std::min(merged, lattice.rails[axis].count);
    }
    if (merged > 1)
        lattice.notes.push_back(fmt::format(
            "Up to {} cells along each side are drawn as one, and a fault wins. Cut the array to see each.", merged));
    add_gaps(lattice, picture, view);
    return lattice;
}

} // namespace threadmap::render
