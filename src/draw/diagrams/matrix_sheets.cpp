// A product's fragments under the memory that they come from, and a shared tile beside the matrix that it holds.
#include "draw/diagrams/diagram.hpp"
#include "judge/trace/routes.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

constexpr s64 most_rows_of_a_tile = 32;
constexpr s64 most_columns_of_a_tile = 72;

Occasion occasion_of(const Diagram& diagram) {
    return {diagram.thread(), diagram.view.line, static_cast<u64>(std::max<s64>(diagram.view.iteration, 0))};
}

s64 bank_of(const Array& array, s64 cell) {
    return array.byte_offset_of(cell) / bank_bytes % bank_count;
}

/// In cells. Flat shared memory has a row for each round of the banks, and a flat matrix the rows that its cells show.
s64 row_length_of(const Array& array, const std::set<s64>& cells) {
    const auto fields = static_cast<s64>(array.fields.size());
    if (array.elements() != array.axes.back().extent) return static_cast<s64>(array.axes.back().extent) * fields;
    if (array.space == Space::Shared) return std::max<s64>(bank_count * bank_bytes / array.element_size, 1) * fields;
    for (const s64 cell : cells)
        if (cell != *cells.begin() && !cells.contains(cell - 1)) return cell - *cells.begin();
    return 16;
}

Table table_of_memory(const Array& array, s64 row_length) {
    Table table{array.name, array.space == Space::Shared ? "shared" : "global"};
    if (array.elements() == array.axes.back().extent) table.row_step = row_length;
    for (s64 column = 0; array.space == Space::Shared && row_length <= most_columns_of_a_tile && column < row_length;
         ++column)
        table.columns.insert(column);
    return table;
}

std::string stop_text(const Plan& plan, CellRef cell) {
    const Array& array = plan.arrays[cell.array];
    return cell_text(array, cell.cell) +
           (array.space == Space::Shared ? fmt::format(" in bank {}", bank_of(array, cell.cell)) : "");
}

class FragmentSheet {
public:
    FragmentSheet(const Diagram& diagram, const ProductSeen& product)
        : plan_(diagram.plan()), product_(product),
          first_of_warp_(diagram.thread() - plan_.place_of(diagram.thread()).lane()) {}

    void add_to(Sheet& sheet) {
        Band memory{.weight = 0.36}, registers;
        for (u32 which = 0; which < names.size(); ++which) {
            first_items_[which] = sheet.items.size();
            Table& table = registers.tables.emplace_back(names[which]);
            for (const FragmentElement& element : product_.matrices[which])
                table.add({element.row, element.column, sheet.add(item_of(which, element)), code_of(which, element),
                           is_held(which) ? std::to_string(element.lane) : "",
                           is_held(which) ? "r" + std::to_string(element.word) : ""});
            table.remark = fmt::format("{} x {}{}", table.rows.size(), table.columns.size(),
                                       is_held(which) ? "" : ", in no register");
            add_memory(sheet, memory, which);
        }
        relate(sheet);
        add_keys(sheet);
        if (!memory.tables.empty()) sheet.bands.push_back(std::move(memory));
        sheet.bands.push_back(std::move(registers));
    }

private:
    static constexpr std::array names{"A", "B", "C"};

    bool is_held(u32 which) const { return product_.is_in_registers[which]; }
    /// The row of A or the column of B.
    static u32 line_of(u32 which, const FragmentElement& element) { return which == 0 ? element.row : element.column; }

    Code code_of(u32 which, const FragmentElement& element) const {
        if (!is_held(which))
            return Code::of(
                State::Solid, false,
                on_ramp(static_cast<double>(which == 0 ? element.column : element.row) / last_of_the_sum()));
        const u32 last = last_word_of(which);
        return Code::of(State::Solid, false,
                        last < categories ? element.word : on_ramp(static_cast<double>(element.word) / last));
    }

    u32 last_word_of(u32 which) const {
        return std::ranges::max(product_.matrices[which], {}, &FragmentElement::word).word;
    }

    u32 last_of_the_sum() const { return product_.matrices[1].back().row; }

    void add_keys(Sheet& sheet) const {
        for (u32 word = 0; word < categories; ++word)
            if (std::ranges::any_of(std::array{0U, 1U, 2U}, [&](u32 which) {
                    return is_held(which) && word <= last_word_of(which) && last_word_of(which) < categories;
                }))
                sheet.keys.push_back(
                    {{Code::of(State::Solid, false, word)}, fmt::format("{}{}", word == 0 ? "register " : "", word)});
        for (u32 which = 0; which < names.size(); ++which)
            if (is_held(which) && last_word_of(which) >= categories)
                sheet.keys.push_back({.text = fmt::format("register of {}", names[which]),
                                      .ramp = std::pair("0", std::to_string(last_word_of(which)))});
        if (!is_held(1))
            sheet.keys.push_back({.text = is_held(0) ? "in B: k" : "in A and B: k",
                                  .ramp = std::pair("0", std::to_string(last_of_the_sum()))});
        sheet.keys.push_back({{},
                              is_held(1) ? "numbers: lanes, and where there is room, registers"
                                         : "numbers: lanes; in memory, where there is room, A's row or B's column"});
    }

    SheetItem item_of(u32 which, const FragmentElement& element) const {
        SheetItem item{.lines = {product_.line}};
        if (is_held(which)) item.thread = first_of_warp_ + element.lane;
        std::vector<std::string> stops;
        for (const Stop& stop : element.route) {
            stops.push_back(stop_text(plan_, stop.cell));
            item.cells.push_back(stop.cell);
            item.lines.insert(stop.line);
        }
        std::string name = fmt::format("{}[{}][{}]", names[which], element.row, element.column);
        if (is_held(which))
            name += fmt::format(
                ": lane {}, register {}, {}", element.lane, element.word,
                fmt::format(
                    fmt::runtime(product_.instruction == ProductSeen::Instruction::Wmma ? "x[{}]" : "element {}"),
                    element.number));
        stops.insert(which == 2 ? stops.begin() : stops.end(), name);
        if (which == 0) stops.push_back(fmt::format("row {} of C", element.row));
        if (which == 1) stops.push_back(fmt::format("column {} of C", element.column));
        if (which == 2)
            stops.insert(stops.begin(), fmt::format("Row {} of A and column {} of B", element.row, element.column));
        item.caption = join(stops, "  →  ");
        return item;
    }

    void add_memory(Sheet& sheet, Band& band, u32 which) const {
        std::vector<u32> arrays;
        std::map<u32, std::set<s64>> cells;
        for (const FragmentElement& element : product_.matrices[which])
            for (const Stop& stop : element.route) {
                if (!cells.contains(stop.cell.array)) arrays.push_back(stop.cell.array);
                cells[stop.cell.array].insert(stop.cell.cell);
            }
        for (const u32 array : arrays) {
            const s64 length = row_length_of(plan_.arrays[array], cells[array]);
            Table& table = band.tables.emplace_back(table_of_memory(plan_.arrays[array], length));
            std::map<s64, u32> owners; // a wide cell holds several elements
            for (u32 item = first_items_[which]; const FragmentElement& element : product_.matrices[which]) {
                for (const Stop& stop : element.route) {
                    if (stop.cell.array != array) continue;
                    if (const auto [owner, is_new] = owners.try_emplace(stop.cell.cell, item); is_new)
                        table.add({stop.cell.cell / length, stop.cell.cell % length, item, code_of(which, element),
                                   std::to_string(is_held(which) ? element.lane : line_of(which, element))});
                    else
                        sheet.items[item].related.push_back(owner->second);
                }
                ++item;
            }
        }
    }

    void relate(Sheet& sheet) const {
        for (u32 result = first_items_[2]; const FragmentElement& made : product_.matrices[2]) {
            for (const u32 which : {0, 1})
                for (u32 factor = first_items_[which]; const FragmentElement& used : product_.matrices[which]) {
                    if (line_of(which, used) == line_of(which, made)) {
                        sheet.items[factor].related.push_back(result);
                        sheet.items[result].related.push_back(factor);
                    }
                    ++factor;
                }
            ++result;
        }
    }

    const Plan& plan_;
    const ProductSeen& product_;
    ThreadId first_of_warp_;
    std::array<u32, 3> first_items_{};
};

/// At most `count` of them, from the one at or before `wanted` that a multiple of `count` places after the first.
std::set<s64> page_with(const std::set<s64>& all, s64 wanted, s64 count) {
    const s64 first = std::distance(all.begin(), all.lower_bound(wanted)) / count * count;
    return {std::next(all.begin(), first), std::next(all.begin(), std::min(first + count, std::ssize(all)))};
}

} // namespace

std::string warp_name(const Diagram& diagram) {
    return fmt::format("warp {} of {}", diagram.plan().place_of(diagram.thread()).warp(),
                       block_text(diagram.plan(), diagram.focus.launch, diagram.focus.block));
}

std::string turn_text(u64 iteration, u64 iterations) {
    return iterations > 1 ? fmt::format(", {} of {}", iteration + 1, iterations) : "";
}

Sheet sheet_of_fragments(const Diagram& diagram, Progress& progress) {
    const ProductSeen product = product_of(diagram.plan(), *diagram.outcome.record, occasion_of(diagram), progress);
    if (product.iterations == 0)
        return {fmt::format("{} makes no matrix product{}.", capitalised(warp_name(diagram)),
                            diagram.view.line != 0 ? " at that line" : "")};
    Sheet sheet{.heading = "C += A B" + turn_text(product.iteration, product.iterations),
                .line = product.line,
                .notes = {capitalised(warp_name(diagram)) + "."},
                .iterations = product.iterations};
    FragmentSheet(diagram, product).add_to(sheet);
    if (product.instruction == ProductSeen::Instruction::Wgmma)
        sheet.notes.push_back(fmt::format("It has 16 of the warpgroup's 64 rows{}.",
                                          product.has_more_columns ? ", and their first columns are shown" : ""));
    return sheet;
}

Sheet sheet_of_a_tile(const Diagram& diagram, Progress& progress) {
    const Plan& plan = diagram.plan();
    const TileSeen tile = tile_of(plan, *diagram.outcome.record, occasion_of(diagram), diagram.arrays, progress);
    const auto first = std::ranges::find_if(tile.read, [&](s64 byte) { return tile.origins.contains(byte); });
    if (first == tile.read.end()) return {capitalised(warp_name(diagram)) + " reads no such copy in shared memory."};
    const CellRef corner = tile.origins.at(*first);
    const Array &shared = plan.arrays[tile.array], &source = plan.arrays[corner.array];
    std::set<s64> copied, rows, columns;
    for (const auto& [byte, origin] : tile.origins)
        if (origin.array == corner.array) copied.insert(origin.cell);
    // A square is a value, of which a cell of scratch memory may hold several.
    const s64 cell_size = size_of(shared.fields.front().type);
    const s64 size = is_float(shared.fields.front().type)
                         ? cell_size
                         : std::min<s64>(cell_size, size_of(source.fields.front().type));
    const s64 length = row_length_of(source, copied),
              shared_length = shared.byte_offset_of(row_length_of(shared, {})) / size;
    for (const s64 cell : copied) {
        rows.insert(cell / length);
        columns.insert(cell % length);
    }
    const std::set<s64> shown_rows = page_with(rows, corner.cell / length, most_rows_of_a_tile);
    const std::set<s64> shown_columns =
        page_with(columns, corner.cell % length, std::min<s64>(std::max<s64>(shared_length, 32), 64));

    Sheet sheet{.heading = "Reading " + shared.name + turn_text(tile.iteration, tile.iterations),
                .line = tile.line,
                .notes = {capitalised(warp_name(diagram)) + "."},
                .iterations = tile.iterations};
    Table memory = table_of_memory(shared, shared_length), matrix = table_of_memory(source, length);
    memory.remark = "as it lies";
    matrix.remark = "the matrix that it holds";
    for (const auto& [byte, origin] : tile.origins) {
        const s64 cell = shared.cell_at(byte), place = byte / size;
        const s64 row = origin.cell / length, column = origin.cell % length;
        if (origin.array != corner.array || !shown_rows.contains(row) || !shown_columns.contains(column)) continue;
        const CellRef own{tile.array, cell};
        const u32 item =
            sheet.add({stop_text(plan, origin) + "  →  " + stop_text(plan, own), {origin, own}, {tile.line}});
        const Code code =
            Code::of(State::Solid, false, on_ramp(static_cast<double>(bank_of(shared, cell)) / (bank_count - 1)));
        memory.add({place / shared_length, place % shared_length, item, code, std::to_string(column), "",
                    tile.read.contains(byte)});
        matrix.add({row, column, item, code, std::to_string(bank_of(shared, cell)), "", tile.read.contains(byte)});
    }
    if (shown_rows != rows || shown_columns != columns) sheet.notes.emplace_back("The part around that read is shown.");
    sheet.keys = {{.text = "bank", .ramp = std::pair("0", "31")},
                  {{}, "outlined: the cells that it reads"},
                  {{}, fmt::format("numbers: in {}, the column of {}; there, the bank", shared.name, source.name)}};
    // A wide tile gets larger squares above its matrix than beside it.
    if (memory.columns.size() > 2 * memory.rows.size())
        sheet.bands = {{{memory}}, {{matrix}}};
    else
        sheet.bands = {{{memory, matrix}}};
    return sheet;
}

} // namespace threadmap::render
