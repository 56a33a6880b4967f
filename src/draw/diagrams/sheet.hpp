// A diagram that is only tables of squares: fragments, tiles and stages. The squares that show one value, wherever it
// lies, belong to one item, and light together.
#pragma once

#include "draw/panes/legend.hpp"
#include "judge/trace/trace.hpp"

namespace threadmap::render {

struct Diagram;

struct SheetItem {
    std::string caption;
    std::vector<CellRef> cells; ///< that hold it
    std::set<int> lines;
    std::optional<ThreadId> thread;
    std::vector<u32> related; ///< the items that light with it
};

struct Square {
    s64 row = 0, column = 0;
    u32 item = 0;
    Code code;
    std::string label;
    std::string small_label;
    bool is_outlined = false;
};

struct Table {
    std::string name;
    std::string remark;
    std::vector<Square> squares;
    /// Those with no square are drawn too. Any that is left out between two others is a gap.
    std::set<s64> rows, columns;
    std::map<s64, std::string> row_names, column_names; ///< in place of their numbers
    std::set<s64> rules;                                ///< the columns that have a line before them
    s64 row_step = 1;                                   ///< by which a row's number is multiplied

    void add(Square square) {
        rows.insert(square.row);
        columns.insert(square.column);
        squares.push_back(std::move(square));
    }
};

/// Tables side by side, with squares of one size.
struct Band {
    std::vector<Table> tables;
    double weight = 1; ///< its share of the height, if there is too little
};

struct Sheet {
    std::string heading;
    int line = 0;            ///< whose code stands under the heading
    std::vector<Band> bands; ///< with none, the heading says why
    std::vector<SheetItem> items;
    std::vector<Key> keys;
    std::vector<std::string> notes;
    u64 iterations = 1;

    u32 add(SheetItem item) {
        items.push_back(std::move(item));
        return items.size() - 1;
    }
};

// Each replays the focus's block.
Sheet sheet_of_fragments(const Diagram& diagram, Progress& progress);
Sheet sheet_of_a_tile(const Diagram& diagram, Progress& progress);
Sheet sheet_of_stages(const Diagram& diagram, Progress& progress);
Sheet sheet_of_lanes(const Diagram& diagram, Progress& progress);

/// "warp 1 of block (0,2)"
std::string warp_name(const Diagram& diagram);
/// ", 2 of 8", or nothing for one alone.
std::string turn_text(u64 iteration, u64 iterations);

} // namespace threadmap::render
