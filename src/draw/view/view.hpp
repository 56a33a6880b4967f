// How a record is shown: plain data that the window, scenes and `render` share.
#pragma once

#include "judge/analysis/selection.hpp"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace threadmap {

/// Auto is by block, or by device where the launches use several.
enum class ColorBy : u8 { Block, Thread, Warp, Lane, Launch, Count, Value, Origin, Device, Bank, Sector, Auto };
enum class Layout : u8 {
    Array,     ///< a wrapped strip, a flat grid or a volume
    Memory,    ///< flat memory, wrapped
    Launch,    ///< the grid's blocks and threads: working, idle or stray
    Mapping,   ///< threads joined to their cells, or the grid laid over its array
    Flow,      ///< where values go, with a row for each barrier interval or launch
    Sectors,   ///< a warp's requests to global memory
    Banks,     ///< and to shared memory
    Branches,  ///< a warp's lanes against the lines that it runs
    Lanes,     ///< a block's threads over the tile that one line touches, with what a mask leaves out
    Fragments, ///< a warp's matrix product, by lane and register
    Tile,      ///< a shared array as it lies, and as the matrix that it holds
    Stages,    ///< shared buffers over time: being filled, ready, being read
    Auto,      ///< chosen from the findings and the accesses
};
enum class StepBy : u8 { Barrier, Line };
enum class Theme : u8 { Dark, Light, Print };
enum class CellLabel : u8 { Auto, None, Thread, Block, Offset, Count, Value };

/// The indices [first, last] of one axis, by name; the rest is cut away.
struct Cut {
    std::string axis;
    s64 first = 0;
    s64 last = 0;
    bool operator==(const Cut&) const = default;
};

struct Camera {
    static constexpr float least_zoom = 0.1F;
    static constexpr float most_zoom = 1e5F;

    float yaw = 30;   ///< degrees; a volume only
    float pitch = 25; ///< degrees
    float zoom = 1;   ///< 1 fits the picture
    float pan_x = 0;  ///< in sizes of the fitted picture
    float pan_y = 0;
    bool operator==(const Camera&) const = default;
};

/// The user's own words on a cell or on some threads.
struct Note {
    std::string cell; ///< "c[2][3]"; empty if it is on `threads`
    Selection threads;
    std::string text;
    bool operator==(const Note&) const = default;
};

struct View {
    std::string array; ///< or several with commas, or "all"; empty for what matters most
    bool reads = false;
    Layout layout = Layout::Array;
    ColorBy color = ColorBy::Auto;
    CellLabel labels = CellLabel::Auto;
    Theme theme = Theme::Dark;

    /// The axes drawn as x, y, z and frames, by name, with "-" for none; empty for the fastest ones.
    /// Others are held at their Cut::first.
    std::vector<std::string> axes;
    std::vector<Cut> cuts;
    bool all_frames = true; ///< the fourth axis side by side, or only `frame`
    s64 frame = 0;          ///< in Layout::Launch, which launch
    s64 wrap = 0;           ///< elements in a row of a strip; 0 chooses
    float block_gap = 0;    ///< in cells
    float layer_gap = 0;
    bool only_faults = false;
    Camera camera;

    std::optional<Selection> selection;
    int line = 0; ///< lights what this source line touches, in place of the selection
    /// For a shared array: which block's copy, and which barrier interval (-1 for all).
    u64 shared_block = 0;
    s64 shared_interval = -1;
    PlayBy play_by = PlayBy::Block;
    s64 play_step = -1; ///< only this many steps have run; -1 for all

    // The parts of an exported figure.
    std::string title;
    bool show_title = true;
    bool show_legend = true;
    bool show_axes = true;
    bool show_launch = true;
    bool show_source = false;
    bool transparent = false;

    s64 step = -1; ///< of a program's timeline: the arrays as they were after it; -1 for the end

    std::string trace; ///< a cell, as in "c[2][3]", whose value is followed both ways
    s64 iteration = 0; ///< which of a warp's requests at one line
    StepBy block_step_by = StepBy::Barrier;
    s64 block_step = -1; ///< lights this step of the focus's block; -1 for none
    std::vector<Note> notes;

    bool operator==(const View&) const = default;
};

/// One field of View as text: a key of a scene's [view], and with dashes for underscores a flag of `render`.
struct ViewSetting {
    /// A Switch is "true" or "false". The flag of Lines is repeated, for a line each.
    enum class Kind : u8 { Text, Numeric, Switch, Lines };
    std::string_view key;
    std::string_view help;
    Kind kind = Kind::Text;
    std::string (*get)(const View&) = nullptr;
    /// Throws a Refusal that lists the values allowed.
    void (*set)(View&, std::string_view) = nullptr;
};
std::span<const ViewSetting> view_settings();

} // namespace threadmap
