// What each voxel looks like, as 16 bits: its state, whether it is lit, and its colour. The greater code
// wins where cells are merged. shaders/classify.comp does the same for a record that lies in OpenGL.
#pragma once

#include "draw/panes/lattice.hpp"
#include "draw/panes/palette.hpp"

namespace threadmap::render {

enum class State : u8 { Absent, Padding, Hollow, Solid, Several, Wrong, Gap, Ghost };

struct Code {
    u16 bits = 0;

    static Code of(State state, bool is_lit, u32 color) {
        return {static_cast<u16>(static_cast<u32>(state) << 9U | (is_lit ? 256 : 0) | color)};
    }
    State state() const { return static_cast<State>(bits >> 9U); }
    bool is_lit() const { return (bits & 256U) != 0; }
    u32 color() const { return bits & 255U; }
    bool is_hollow() const { return state() == State::Hollow || state() == State::Gap; }
};

/// What decides the codes, beyond the picture and the lattice.
struct Coloring {
    Coloring(const Picture& picture, const View& view);

    ColorBy by;
    bool only_faults;
    bool has_gap = false; ///< untouched cells are an error
    bool marks_several = false;
    bool has_focus = false; ///< cells that are not lit are dimmed
    ThreadId first_lit = 0; ///< of a selection that the record itself can tell
    ThreadId end_lit = 0;
    bool greys_shared_cells = false; ///< those that several blocks read
    u64 most_count = 1;
    bool operator==(const Coloring&) const = default;
};

/// Neighbours along every axis differ, and with few blocks all do.
u32 color_of_block(Dim3 grid, u64 block);

/// From the ramp where the categories are too few.
u32 color_of_device(const Plan& plan, u32 device);

/// By block where `by` is about cells. It is quick for threads of one block in a row.
class ThreadColors {
public:
    ThreadColors(const Plan& plan, ColorBy by) : plan_(plan), by_(by) {}
    u32 of(ThreadId thread);
    bool are_in_one_block(ThreadId first, ThreadId second);

private:
    const Plan& plan_;
    ColorBy by_;
    ThreadId block_start_ = 0;
    u64 block_size_ = 0;
    u32 block_color_ = 0;
};

/// The bank or the sector that holds a cell's first byte.
s64 memory_unit_of(const Array& array, s64 cell, ColorBy by);

/// One for each voxel, and a spare.
std::vector<Code> classify(const Picture& picture, const Lattice& lattice, const Coloring& coloring,
                           const Progress& progress);

} // namespace threadmap::render
