// One array of a diagram, or its launch's threads, with each cell classified.
#pragma once

#include "draw/panes/codes.hpp"
#include "judge/trace/grid_fit.hpp"

namespace threadmap::render {

enum class Use : u8 { Input, Shared, Output };
Use use_of(const Outcome& outcome, u32 array);

struct CellPane {
    PicturePtr picture;
    Use use = Use::Output; ///< threads count as Shared, which stands between the others
    Coloring coloring;
    Lattice lattice;
    std::vector<Code> codes;
    /// If set, the lattice reaches past the array as far as the grid does, and has threads there.
    std::optional<GridFit> fit;

    /// With a fit: the array's coordinates, which may be outside it. Unset if the voxel is not outside.
    std::optional<std::vector<s64>> overhang_at(const Voxel& voxel) const;
    /// Likewise the reverse, inside too.
    std::optional<Voxel> voxel_at(std::span<const s64> coordinates) const;
    /// Which rail an axis of the array lies along.
    std::optional<int> rail_of(std::size_t axis) const;
};

CellPane pane_of(const PicturePtr& picture, const View& view, const Progress& progress);

/// The blocks that lay_grid_over shows around this one.
std::set<ThreadId> blocks_around(const Plan& plan, u32 launch, u64 block);
/// `log` must cover those blocks. If it is not whole, or the grid is large, the pane shows only them.
void lay_grid_over(CellPane& pane, const GridFit& fit, const TouchLog& log, u64 block, const Progress& progress);

} // namespace threadmap::render
