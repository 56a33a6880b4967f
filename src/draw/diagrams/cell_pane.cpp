#include "draw/diagrams/cell_pane.hpp"

namespace threadmap::render {
namespace {

/// Every cell is a shape of its own, and all are drawn again as the picture moves.
constexpr u64 most_voxels = 1 << 14;

constexpr u64 most_threads_overlaid = 96 * 96;

/// [first, last] of a grid's blocks along one axis: this one with a neighbour on each side, or two on one.
std::pair<u64, u64> neighbourhood(u64 index, u64 extent) {
    const u64 last = std::min(std::max<u64>(index + 1, 2), extent - 1);
    return {last < 2 ? 0 : last - 2, last};
}

} // namespace

Use use_of(const Outcome& outcome, u32 array) {
    if (outcome.plan->arrays[array].space == Space::Shared) return Use::Shared;
    const Totals& writes = outcome.record->arrays[array].writes->totals;
    return writes.touched + writes.strays == 0 ? Use::Input : Use::Output;
}

std::optional<int> CellPane::rail_of(std::size_t axis) const {
    const auto* const rail = std::ranges::find(lattice.rails, picture->array().axes[axis].name, &Rail::name);
    return rail == lattice.rails.end() ? std::nullopt : std::optional<int>(rail - lattice.rails.begin());
}

std::optional<std::vector<s64>> CellPane::overhang_at(const Voxel& voxel) const {
    if (!fit) return std::nullopt;
    std::vector<s64> coordinates = picture->array().coordinates_of(lattice.offset);
    coordinates.resize(fit->axes.size());
    bool is_outside = false;
    for (std::size_t axis = 0; axis < coordinates.size(); ++axis)
        if (const std::optional<int> along = rail_of(axis)) {
            const Rail& rail = lattice.rails[*along];
            const s64 index = rail.first + voxel[*along];
            coordinates[axis] = floor_div(index, rail.split);
            is_outside |= index < 0 || index >= rail.extent;
        }
    return is_outside ? std::optional(coordinates) : std::nullopt;
}

std::optional<Voxel> CellPane::voxel_at(std::span<const s64> coordinates) const {
    Voxel voxel{};
    for (std::size_t axis = 0; axis < coordinates.size(); ++axis)
        if (const std::optional<int> along = rail_of(axis)) {
            const Rail& rail = lattice.rails[*along];
            voxel[*along] = coordinates[axis] * rail.split - rail.first;
            if (voxel[*along] < 0 || voxel[*along] >= rail.count) return std::nullopt;
        }
    return voxel;
}

CellPane pane_of(const PicturePtr& picture, const View& view, const Progress& progress) {
    CellPane pane{picture, picture->threads ? Use::Shared : use_of(picture->outcome, *picture->subject.array),
                  Coloring(*picture, view), lattice_of(*picture, view, most_voxels)};
    pane.coloring.greys_shared_cells = picture->subject.reads && pane.coloring.by == ColorBy::Block;
    // Threads take turns at a tile, so its cells have several writers as a rule.
    if (!picture->threads && pane.use == Use::Shared)
        pane.coloring.marks_several &= picture->outcome.analysis.has_error(FindingKind::Race, picture->subject.array);
    pane.codes = classify(*picture, pane.lattice, pane.coloring, progress);
    return pane;
}

std::set<ThreadId> blocks_around(const Plan& plan, u32 launch, u64 block) {
    const Dim3 grid = plan.launches[launch].grid;
    const Dim3 index = grid.unflatten(block);
    const auto [left, right] = neighbourhood(index.x, grid.x);
    const auto [top, bottom] = neighbourhood(index.y, grid.y);
    const auto [front, back] = neighbourhood(index.z, grid.z);
    std::set<ThreadId> blocks;
    for (u64 z = front; z <= back; ++z)
        for (u64 y = top; y <= bottom; ++y)
            for (u64 x = left; x <= right; ++x) blocks.insert(plan.thread_at(launch, grid.flatten({x, y, z}), 0));
    return blocks;
}

void lay_grid_over(CellPane& pane, const GridFit& fit, const TouchLog& log, u64 block, const Progress& progress) {
    const Plan& plan = pane.picture->plan();
    const Launch& launch = plan.launches[fit.launch];
    const bool is_whole =
        log.is_whole && std::max(launch.threads(), pane.picture->array().cells()) <= most_threads_overlaid;
    CellPane laid = pane;
    laid.fit = fit;
    laid.lattice.notes.clear();
    for (std::size_t axis = 0; axis < fit.axes.size(); ++axis) {
        const GridFit::Along& along = fit.axes[axis];
        const std::optional<int> which = pane.rail_of(axis);
        if (!which && along.launch_axis) return;
        if (!which) continue;
        Rail& rail = laid.lattice.rails[*which];
        s64 first = std::min<s64>(along.origin, 0);
        s64 end = std::max(along.end(), rail.extent / rail.split);
        if (!is_whole && along.launch_axis) {
            const auto [low, high] = neighbourhood(launch.grid.unflatten(block)[*along.launch_axis], along.blocks);
            first = along.origin + static_cast<s64>(low) * along.block_step;
            end = along.origin + static_cast<s64>(high) * along.block_step + along.span();
        }
        std::tie(rail.first, rail.count, rail.merged) = std::tuple(first * rail.split, (end - first) * rail.split, 1);
        if (laid.lattice.is_volume && along.launch_axis && *which < 3)
            std::tie(rail.group, rail.gap, rail.phase) = std::tuple(
                along.block_step * rail.split, std::max(rail.gap, 0.6),
                is_whole ? (first - along.origin % along.block_step + along.block_step) % along.block_step : 0);
    }
    if (laid.lattice.voxel_count() > 4 * most_voxels) return;
    if (!is_whole) laid.lattice.notes.push_back("The blocks around " + block_text(plan, fit.launch, block) + ".");

    std::set<ThreadId> working;
    for (const Touch& touch : log.touches)
        if (touch.array == fit.array && touch.writes != pane.picture->subject.reads) working.insert(touch.thread);
    laid.codes = classify(*pane.picture, laid.lattice, pane.coloring, progress);
    ThreadColors colors(plan, pane.coloring.by);
    for (u64 number = 0; number < laid.lattice.voxel_count(); ++number)
        if (const auto coordinates = laid.overhang_at(laid.lattice.voxel_numbered(number))) {
            const std::optional<ThreadId> thread = fit.thread_at(plan, *coordinates);
            laid.codes[number] =
                !thread ? Code{}
                        : Code::of(working.contains(*thread) ? State::Ghost : State::Hollow, false, colors.of(*thread));
        }
    pane = std::move(laid);
}

} // namespace threadmap::render
