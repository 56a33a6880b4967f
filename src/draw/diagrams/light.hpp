// One focus for all panes. A spot is something that can be pointed at, and its light is all that goes with it.
#pragma once

#include "judge/analysis/selection.hpp"
#include "judge/trace/touches.hpp"
#include "judge/trace/trace.hpp"

namespace threadmap::render {

struct Diagram;

struct Spot {
    enum class Kind : u8 { Cell, Thread, Warp, Block, Line, Value, Square };
    Kind kind = Kind::Cell;
    CellRef cell;
    ThreadId thread = 0; ///< the first, of a warp or a block
    int line = 0;
    u32 version =
        0; ///< of a Value, into Diagram::values; among branches, the step of the course; or the item of a Square
    bool operator==(const Spot&) const = default;

    static Spot of(CellRef cell) { return {Kind::Cell, cell}; }
    static Spot of(ThreadId thread) { return {.kind = Kind::Thread, .thread = thread}; }
    static Spot of(const Plan& plan, const Selection& threads);
    static Spot of_line(int line) { return {.kind = Kind::Line, .line = line}; }
};

/// Why a cell is lit. The later one wins.
enum class Glow : u8 { Awaited, ReadNearby, WrittenNearby, Read, Passed, Fed, Written };

struct Light {
    std::map<CellRef, Glow> cells;
    std::set<ThreadId> threads;
    std::set<int> lines;
    std::set<u32> versions; ///< or a sheet's items
    /// Who touched which cell, and whether by writing; only where the layout draws that as a line.
    std::set<std::tuple<ThreadId, CellRef, bool>> touches;
    // What it is the light of, where that is one of these.
    std::optional<Trace> trace;
    int line = 0;
    std::optional<std::pair<u32, u32>> steps; ///< [first, end) of the course
    std::string nearby;                       ///< whose the faint cells are: "block (1,1)"
    std::string caption;
    bool is_on = false; ///< also if nothing is lit, as for an idle step
};

/// From what the diagram holds, with no replay.
Light light_of(const Diagram& diagram, const Spot& spot);
/// What the view itself lights: its trace, selection, line or step.
Light standing_light(const Diagram& diagram);

} // namespace threadmap::render
