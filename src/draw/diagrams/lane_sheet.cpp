// The tiles that one block loads and stores, each element with the thread that got it, and those that a mask left out.
#include "draw/diagrams/diagram.hpp"
#include "judge/trace/block_tiles.hpp"

#include <fmt/format.h>

#include <ranges>

namespace threadmap::render {
namespace {

using Place = std::pair<s64, s64>;

constexpr std::size_t most_tiles = 3;
constexpr std::size_t most_squares = 4096;

/// An array as rows and columns.
class Sheeting {
public:
    explicit Sheeting(const Array& array)
        : array_(array), length_(static_cast<s64>(array.axes.back().extent * array.fields.size())) {}

    Place place_of(s64 offset) const {
        const s64 cell = array_.cell_at(offset), row = floor_div(cell, length_);
        return {row, cell - row * length_};
    }

    bool holds(s64 offset) const { return static_cast<u64>(array_.cell_at(offset)) < array_.cells(); }

    /// Past the end of a row, an address is the next row's. So the tile's own shape must say where it belongs: that of
    /// the lowest rectangle which has just these addresses, and the elements that are used in their true places.
    std::optional<std::map<Place, s64>> rectangle_of(const std::vector<TileElement>& elements) const {
        std::multiset<s64> asked;
        for (const TileElement& element : elements) asked.insert(element.offset);
        const s64 start = *asked.begin();
        if (!holds(start)) return std::nullopt;
        const auto [top, left] = place_of(start);
        const s64 across = array_.byte_offset_of(1) - array_.byte_offset_of(0);
        const s64 down = array_.byte_offset_of(length_) - array_.byte_offset_of(0);
        const std::set<s64> distinct(asked.begin(), asked.end());
        // Threads repeat each other's elements where the tile is smaller than the block.
        for (auto count = std::ssize(asked); count >= std::ssize(distinct); count /= 2)
            for (s64 height = 1; height <= count; height *= 2) {
                std::map<Place, s64> offsets;
                std::set<s64> made;
                for (s64 i = 0, width = count / height; i < width * height; ++i)
                    made.insert(offsets[{top + i / width, left + i % width}] =
                                    start + i / width * down + i % width * across);
                const auto is_in_place = [&](const TileElement& element) {
                    return element.is_masked || !holds(element.offset) || offsets.contains(place_of(element.offset));
                };
                if (made == distinct && std::ranges::all_of(elements, is_in_place)) return offsets;
            }
        return std::nullopt;
    }

private:
    const Array& array_;
    s64 length_;
};

struct Use {
    std::set<u32> threads; ///< none if it is masked off
    s64 offset = 0;
};

std::map<Place, Use> uses_in(const Array& array, const BlockTile& tile) {
    const Sheeting sheeting(array);
    const std::optional<std::map<Place, s64>> rectangle = sheeting.rectangle_of(tile.elements);
    std::map<Place, Use> uses;
    std::map<s64, Place> outside;
    for (const auto& [place, offset] : rectangle.value_or(std::map<Place, s64>{})) {
        uses[place].offset = offset;
        outside.try_emplace(offset, place);
    }
    for (const TileElement& element : tile.elements) {
        if (rectangle && element.is_masked) continue;
        Use& use = uses[rectangle && !sheeting.holds(element.offset) ? outside.at(element.offset)
                                                                     : sheeting.place_of(element.offset)];
        use.offset = element.offset;
        if (!element.is_masked) use.threads.insert(element.thread);
    }
    return uses;
}

Table table_of(const Diagram& diagram, const BlockTile& tile, Sheet& sheet) {
    const Plan& plan = diagram.plan();
    const Array& array = plan.arrays[tile.array];
    std::map<Place, Use> uses = uses_in(array, tile);
    Table table{(tile.writes ? "Writing " : "Reading ") + array.name, plan.line_name(tile.line)};
    const bool is_flat = array.elements() == array.axes.back().extent;
    const s64 first_row = uses.begin()->first.first;
    if (is_flat || first_row == uses.rbegin()->first.first) {
        table.row_step = uses.size() > 512 ? 64 : (uses.size() > 64 ? 32 : 16);
        if (!is_flat) table.remark += fmt::format(", row {}", first_row);
    }
    if (uses.size() > most_squares)
        sheet.notes.push_back(
            fmt::format("{} of {} elements of {} are shown.", grouped(most_squares), grouped(uses.size()), array.name));
    for (const auto& [place, use] : uses | std::views::take(most_squares)) {
        auto [row, column] = place;
        if (is_flat) column += std::exchange(row, 0) * static_cast<s64>(array.cells());
        const std::string name = is_flat ? fmt::format("{}[{}]", array.name, column)
                                         : fmt::format("Row {}, column {} of {}", row, column, array.name);
        if (table.row_step > 1) {
            row = floor_div(column, table.row_step);
            column -= row * table.row_step;
        }
        if (use.threads.empty()) {
            table.add({row, column, sheet.add({name + " is masked off.", {}, {tile.line}}),
                       Code::of(State::Hollow, false, 0)});
            continue;
        }
        const u32 thread = *use.threads.begin();
        const s64 cell = array.cell_at(use.offset);
        const bool strays = static_cast<u64>(cell) >= array.cells();
        const u32 item = sheet.add(
            {fmt::format("{}{}: lane {} of warp {}{}.", name, strays ? ", out of bounds" : "", thread % warp_size,
                         thread / warp_size,
                         use.threads.size() > 1 ? ", and " + counted(use.threads.size() - 1, "other thread") : ""),
             {{tile.array, cell}},
             {tile.line},
             diagram.first_of_block() + thread});
        table.add({row, column, item,
                   Code::of(strays ? State::Ghost : State::Solid, false, thread / warp_size % categories),
                   std::to_string(thread % warp_size)});
    }
    return table;
}

} // namespace

Sheet sheet_of_lanes(const Diagram& diagram, Progress& progress) {
    const View& view = diagram.view;
    const std::string block = capitalised(block_text(diagram.plan(), diagram.focus.launch, diagram.focus.block));
    const auto iteration = static_cast<u64>(std::max<s64>(view.iteration, 0));
    std::vector<BlockTile> tiles =
        tiles_of(diagram.plan(), *diagram.outcome.record, diagram.thread(), iteration, progress);
    std::erase_if(tiles, [&](const BlockTile& tile) {
        return (view.line != 0 && tile.line != view.line) || (view.reads && tile.writes) ||
               (!view.array.empty() && !std::ranges::contains(diagram.arrays, tile.array));
    });
    if (tiles.empty()) return {block + " makes no such access to global memory."};
    Sheet sheet{.notes = {block + "."}};
    if (tiles.size() > most_tiles) {
        sheet.notes.push_back(fmt::format("{} of its {} accesses are shown; a line or an array chooses others.",
                                          most_tiles, tiles.size()));
        tiles.erase(tiles.begin() + most_tiles - 1, tiles.end() - 1);
    }
    Band together;
    for (const BlockTile& tile : tiles) {
        sheet.iterations = std::max(sheet.iterations, tile.iterations);
        together.tables.push_back(table_of(diagram, tile, sheet));
        together.tables.back().remark += turn_text(std::min(iteration, tile.iterations - 1), tile.iterations);
    }
    const auto has = [&](State state) {
        return std::ranges::any_of(together.tables, [&](const Table& table) {
            return std::ranges::any_of(table.squares,
                                       [&](const Square& square) { return square.code.state() == state; });
        });
    };
    sheet.keys = {{{Code::of(State::Solid, false, 0), Code::of(State::Solid, false, 1)}, "by warp"},
                  {{}, "numbers: lanes"}};
    if (has(State::Hollow)) sheet.keys.push_back({{Code::of(State::Hollow, false, 0)}, "masked off"});
    if (has(State::Ghost)) sheet.keys.push_back({{Code::of(State::Ghost, false, 0)}, "out of bounds"});
    if (std::ranges::any_of(together.tables,
                            [](const Table& table) { return table.columns.size() <= 2 * table.rows.size(); }))
        sheet.bands.push_back(std::move(together));
    else
        for (Table& table : together.tables) sheet.bands.push_back({{std::move(table)}});
    return sheet;
}

} // namespace threadmap::render
