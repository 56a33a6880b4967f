// The matrix instructions of a warp. PTX defines the order of a fragment's pieces for mma and ldmatrix. For wmma it
// does not, and the order here is the one that an H200 has.
#include "base/text.hpp"
#include "code/lower/pieces.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace threadmap::ptx {
namespace {

u32 bytes_of(std::string_view type) {
    static const std::map<std::string_view, u32> sizes{{"s8", 1},   {"u8", 1},  {"f16", 2}, {"bf16", 2},
                                                       {"tf32", 4}, {"f32", 4}, {"s32", 4}, {"f64", 8}};
    return sizes.contains(type) ? sizes.at(type) : 0;
}

/// A result has `rows` x `columns`, as the pieces lie. If it is swapped, they hold the transpose: B goes first.
struct WmmaShape {
    explicit WmmaShape(const Rewrite& r) {
        static const std::map<std::string_view, std::array<u32, 3>> shapes{{"m16n16k16", {16, 16, 16}},
                                                                           {"m32n8k16", {32, 8, 16}},
                                                                           {"m8n32k16", {32, 8, 16}},
                                                                           {"m16n16k8", {16, 16, 8}},
                                                                           {"m8n8k4", {8, 8, 4}}};
        const auto name = std::ranges::find_if(r.words, [](std::string_view word) { return shapes.contains(word); });
        require(name != r.words.end());
        std::tie(rows, columns, depth) = std::tuple_cat(shapes.at(*name));
        is_swapped = *name == "m8n32k16";
        for (const std::string_view word : r.words)
            if (bytes_of(word) != 0) types.push_back(word);
        require(!types.empty());
    }

    u32 rows = 0, columns = 0, depth = 0;
    bool is_swapped = false;
    std::vector<std::string_view> types;
};

void move_fragment(Rewrite& r, const WmmaShape& shape, bool keeps_requests) {
    const bool loads = r.has("load");
    const bool is_a_result = r.has("c") || r.has("d");
    const bool goes_first = !is_a_result && r.has("b") == shape.is_swapped;
    const u32 size = bytes_of(shape.types.front());
    const u32 count = is_a_result ? 2 : std::max(4 / size, 1U);
    const u32 height = is_a_result || goes_first ? shape.rows : shape.columns;
    const u32 width = is_a_result ? shape.columns : shape.depth;
    const u32 down = height / 8, across = width / (4 * count);
    const bool transposes = r.has("row") == (r.has("b") || (is_a_result && shape.is_swapped));
    const Registers registers = r.parts_of(loads ? 0 : 1);
    const u32 each = is_a_result && size >= 4 ? 2 : 1;
    require(across > 0 && registers.size() >= u64{down} * across * each && (size > 1 || !is_a_result));

    r.gather_the_warp();
    Mover mover(r, loads, r.space(), keeps_requests);
    const std::string start = r.address_in(loads ? 1 : 0);
    const std::string stride =
        r.instruction.operands.size() > 2 ? r.text_of(2) : std::to_string(transposes ? height : width);
    const std::string pitch = r.scaled(r.make("b32", "mov.b32", {stride}), size);
    if (size == 2 && !is_a_result)
        mover.require_alignment(r.make("b64", "mad.wide.s32", {mover.at.lane, pitch, start}),
                                r.make("pred", "setp.lt.u32", {mover.at.lane, "2"}));
    for (u32 piece = 0; piece < down * across; ++piece) {
        u32 row = piece / across, column = piece % across;
        if (is_a_result) std::tie(row, column) = std::pair(piece % down, piece / down);
        if (goes_first && across == 2) std::tie(row, column) = std::pair(piece / 4 * 2 + piece % 2, piece / 2 % 2);
        u32 first_row = 8 * row, first_column = 4 * count * column;
        if (transposes) std::swap(first_row, first_column);
        const std::string corner = r.make("b64", "add.s64", {start, std::to_string(first_column * size)});
        const auto row_at = [&](const std::string& within) {
            return r.make("b64", "mad.wide.s32", {r.scaled(within, 1, std::to_string(first_row)), pitch, corner});
        };
        const auto own = std::span(registers).subspan(u64{piece} * each, each);
        mover.move(row_at, size, count, transposes, {own.begin(), own.end()});
    }
    // A fragment of halves has 8 registers whatever its size, and repeats itself to fill them.
    for (u32 i = down * across * each; loads && i < registers.size(); ++i)
        r.add("mov.b32 {}, {};", registers[i], registers[i % (down * across)]);
    if (!loads) r.gather_the_warp();
}

void multiply_fragments(Rewrite& r, const WmmaShape& shape) {
    const std::string_view result = shape.types.front();
    require(shape.types.back() == result && (shape.types.size() == 2 || shape.types.size() == 4) && !r.has("rz") &&
            !r.has("rm") && !r.has("rp") && (result == "s32" || !r.has("satfinite")));
    const std::size_t first = shape.is_swapped ? 2 : 1, second = 3 - first;
    const auto type_of = [&](std::size_t factor) { return shape.types.size() == 2 ? "f16" : shape.types[factor]; };
    if (result != "s32" && type_of(1) != "f16") r.target = std::max(r.target, 80);
    const u32 pieces = result == "s32" || result == "f64" ? 1 : 2; // of each factor, for one mma
    const u32 steps = type_of(1) == "f16" && r.target < 80 ? 2 : 1;
    const u32 each = result == "f16" ? 1 : 2;
    const u32 bits = result == "f64" ? 64 : 32;
    const std::string spelling =
        fmt::format("mma.sync.aligned.m{0}n8k{1}.row.col{2}.{3}.{4}.{5}.{3}", 8 * pieces, shape.depth / steps,
                    r.has("satfinite") ? ".satfinite" : "", result, type_of(first), type_of(second));

    r.gather_the_warp();
    Registers sums;
    for (const std::string& start : r.parts_of(3))
        sums.push_back(r.make(fmt::format("b{}", bits), fmt::format("mov.b{}", bits), {start}));
    const u32 down = shape.rows / (8 * pieces), of_first = pieces * pieces / steps, of_second = pieces / steps;
    for (u32 tile = 0; tile < down * shape.columns / 8; ++tile)
        for (u32 step = 0; step < steps; ++step) {
            const ProductPart at{tile % down * 8 * pieces,
                                 tile / down * 8,
                                 step * shape.depth / steps,
                                 (tile % down * steps + step) * of_first,
                                 (tile / down * steps + step) * of_second,
                                 tile * pieces * each,
                                 shape.is_swapped ? 1U : 0U};
            multiply_part(r, spelling, at, part_of(sums, at.of_sum, u64{pieces} * each),
                          part_of(r.parts_of(first), at.of_first, of_first),
                          part_of(r.parts_of(second), at.of_second, of_second));
        }
    const Registers results = r.parts_of(0);
    require(results.size() == sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) r.add("mov.b{} {}, {};", bits, results[i], sums[i]);
}

} // namespace

void lower_matrix_rows(Rewrite& r, bool keeps_requests) {
    const bool loads = r.has("ldmatrix");
    const Registers registers = r.parts_of(loads ? 0 : 1);
    require(r.has("m8n8") && r.has("b16") && r.has(fmt::format("x{}", registers.size())) && registers.size() <= 4);
    r.gather_the_warp();
    Mover mover(r, loads, ".shared", keeps_requests);
    const std::string own_row = r.shared_address_in(loads ? 1 : 0);
    mover.require_alignment(own_row,
                            r.make("pred", "setp.lt.u32", {mover.at.lane, std::to_string(8 * registers.size())}));
    const std::string offered = r.make("b32", "cvt.u32.u64", {own_row});
    for (std::size_t piece = 0; piece < registers.size(); ++piece) {
        const auto row_at = [&](const std::string& row) {
            return r.make("b64", "cvt.u64.u32", {from_lane(r, offered, r.scaled(row, 1, std::to_string(8 * piece)))});
        };
        mover.move(row_at, 2, 2, r.has("trans"), {registers[piece]});
    }
    if (!loads) r.gather_the_warp();
}

void lower_movmatrix(Rewrite& r) {
    require(r.has("m8n8") && r.has("trans"));
    r.gather_the_warp();
    r.add("mov.b32 {}, {};", r.text_of(0), transposed(r, LanePlace(r), r.text_of(1)));
}

void lower_wmma(Rewrite& r, bool keeps_requests) {
    const WmmaShape shape(r);
    if (r.has("mma")) return multiply_fragments(r, shape);
    require(r.has("load") || r.has("store"));
    move_fragment(r, shape, keeps_requests);
}

void lower_mma(Rewrite& r) {
    const bool is_of_turing = r.has("m8n8k16") || r.has("m8n8k32") || (r.has("m16n8k8") && r.has("f16"));
    if (!is_of_turing) r.target = std::max(r.target, 80);
    if (r.has("e4m3") || r.has("e5m2")) r.target = std::max(r.target, 89);
    if (r.has("f64") && !r.has("m8n8k4")) r.target = std::max(r.target, 90);
    require(r.instruction.operands.size() == 4);
    r.gather_the_warp();
    r.add("{} {}, {}, {}, {};", r.instruction.spelling, r.text_of(0), r.text_of(1), r.text_of(2), r.text_of(3));
}

} // namespace threadmap::ptx
