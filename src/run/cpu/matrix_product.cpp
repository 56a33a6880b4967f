#include "run/cpu/matrix_product.hpp"

#include "base/text.hpp"
#include "code/ptx/marks.hpp"
#include "run/cpu/warp.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <set>

namespace threadmap::cpu {
namespace {

using Element = ProductForm::Element;
using enum Element;

constexpr u32 columns = 8;
constexpr u32 most_rows = 16;
constexpr u32 most_depth = 64;

u32 bits_of(Element element) {
    constexpr std::array bits{4U, 4U, 8U, 8U, 8U, 8U, 16U, 16U, 32U, 32U, 32U, 64U};
    return bits[std::to_underlying(element)];
}

u32 count_in_a_register(Element element) {
    return std::max(32 / bits_of(element), 1U);
}

ProductForm form_in(const Op& op) {
    ProductForm form;
    std::memcpy(static_cast<void*>(&form), &op.offset, sizeof form);
    return form;
}

/// The bits of a half in their places in a float are its value, but for the difference in bias.
float value_of_half(u32 bits) {
    const u32 size = (bits & 0x7FFFU) << 13U;
    const float value = std::bit_cast<float>(size >= 0x0F800000U ? size | 0x7F800000U : size) * 0x1p112F;
    return std::bit_cast<float>(std::bit_cast<u32>(value) | (bits & 0x8000U) << 16U);
}

using Lanes = std::array<double, warp_size>;

Lanes values_in(Warp& warp, Register place, Element element, u32 index) {
    Lanes values;
    const auto fill = [&](const auto& value_of) {
        const u32* const words = warp.file<u32>(place);
        const u32 shift = index * bits_of(element);
        for (u32 lane = 0; lane < warp_size; ++lane) values[lane] = value_of(words[lane] >> shift);
    };
    switch (element) {
    case S4: fill([](u32 bits) { return static_cast<s32>(bits << 28U) >> 28U; }); break;
    case U4: fill([](u32 bits) { return bits & 0xFU; }); break;
    case S8: fill([](u32 bits) { return static_cast<s32>(bits << 24U) >> 24U; }); break;
    case U8: fill([](u32 bits) { return bits & 0xFFU; }); break;
    case E4m3:
        fill([](u32 bits) {
            return (bits & 0x7FU) == 0x7F ? NAN : 256 * value_of_half((bits & 0x7FU) << 7U | (bits & 0x80U) << 8U);
        });
        break;
    case E5m2: fill([](u32 bits) { return value_of_half(bits << 8U); }); break;
    case F16: fill([](u32 bits) { return value_of_half(bits); }); break;
    case Bf16: fill([](u32 bits) { return std::bit_cast<float>(bits << 16U); }); break;
    case Tf32: fill([](u32 bits) { return std::bit_cast<float>(bits & 0xFFFFE000U); }); break;
    case F32: fill([](u32 bits) { return std::bit_cast<float>(bits); }); break;
    case S32: fill([](u32 bits) { return static_cast<s32>(bits); }); break;
    case F64: std::memcpy(values.data(), warp.file<u64>(place), sizeof values); break;
    }
    return values;
}

u64 bits_for(const ProductForm& form, double sum) {
    using Limits = std::numeric_limits<s32>;
    const u64 exact = std::bit_cast<u64>(sum);
    if (form.sum == F64) return exact;
    if (form.sum == F16) return convert({ptx::Opcode::Cvt, ptx::Type::F16, ptx::Type::F64}, {exact});
    if (form.sum == F32) return std::isnan(sum) ? 0x7FFFFFFFU : std::bit_cast<u32>(static_cast<float>(sum));
    return static_cast<u32>(
        static_cast<s64>(form.saturates ? std::clamp<double>(sum, Limits::min(), Limits::max()) : sum));
}

/// Of a lane's `index`th element of the result.
std::pair<u32, u32> place_in_sum(u32 lane, u32 index) {
    return {lane / 4 + index / 2 * 8, lane % 4 * 2 + index % 2};
}

/// Of the `part`th element in a lane's register `word`: the row or column that it lies in, and how far along that.
std::pair<u32, u32> place_in_factor(u32 lane, u32 word, u32 part, u32 parts, u32 pieces_down) {
    return {word % pieces_down * 8 + lane / 4, (word / pieces_down * 4 + lane % 4) * parts + part};
}

Product product_in(const Op& op, Warp& warp) {
    const ProductForm form = form_in(op);
    const u32 parts = count_in_a_register(form.first), packed = count_in_a_register(form.sum);
    const u32 size = bits_of(form.first), words_of_first = form.registers_of_first();
    Product product;
    for (u32 lane = 0; lane < warp_size; ++lane) {
        for (u32 i = 0; i < (words_of_first + form.registers_of_second()) * parts; ++i) {
            const Register place = op.values[i / parts];
            const bool is_first = i / parts < words_of_first;
            const u32 word = i / parts - (is_first ? 0 : words_of_first);
            const auto [line, along] = place_in_factor(lane, word, i % parts, parts, is_first ? form.rows / 8 : 1);
            product[is_first ? 0 : 1].push_back({is_first ? line : along, is_first ? along : line, lane, word,
                                                 i % parts, parts,
                                                 warp.get(place, lane) >> (i % parts * size) & ~u64{0} >> (64 - size),
                                                 warp.taints->mixed(*warp.interpreter.machine.follower, place, lane)});
        }
        for (u32 i = 0; i < form.rows / 4U; ++i) {
            const auto [row, column] = place_in_sum(lane, i);
            product[2].push_back({row, column, lane, i / packed, i % packed, packed, 0, 0,
                                  &warp.interpreter.product_taints[i / packed][lane]});
        }
    }
    return product;
}

} // namespace

u32 ProductForm::registers_of_first() const {
    return rows * depth / (warp_size * count_in_a_register(first));
}

u32 ProductForm::registers_of_second() const {
    return columns * depth / (warp_size * count_in_a_register(second));
}

u32 ProductForm::registers_of_sum() const {
    return rows * columns / (warp_size * count_in_a_register(sum));
}

std::optional<ProductForm> product_form_of(const ptx::Instruction& mma) {
    static const std::map<std::string_view, Element> elements{
        {"s4", S4},   {"u4", U4},     {"s8", S8},     {"u8", U8},   {"e4m3", E4m3}, {"e5m2", E5m2},
        {"f16", F16}, {"bf16", Bf16}, {"tf32", Tf32}, {"f32", F32}, {"s32", S32},   {"f64", F64}};
    static const std::set<std::string_view> plain_words{"mma", "sync", "aligned", "satfinite", "row", "col", "rn"};
    ProductForm form{.saturates = mma.has("satfinite")};
    std::vector<Element> types;
    for (const std::string_view word : split(mma.spelling, '.')) {
        const std::size_t depth = word.find("n8k");
        if (elements.contains(word)) {
            types.push_back(elements.at(word));
        } else if (depth != std::string_view::npos && (word.starts_with("m8n") || word.starts_with("m16n"))) {
            form.rows = word[1] == '8' ? 8 : most_rows;
            form.depth = number_from<u8>(word.substr(depth + 3)).value_or(0);
        } else if (!plain_words.contains(word) && !word.starts_with(ptx::mark::prefix)) {
            return std::nullopt;
        }
    }
    if (types.size() != 4 || types[0] != types[3] || !mma.spelling.contains(".row.col")) return std::nullopt;
    std::tie(form.sum, form.first, form.second) = std::tie(types[0], types[1], types[2]);
    const bool are_integers = form.first <= U8 && form.second <= U8;
    const bool is_known = bits_of(form.first) == bits_of(form.second) && form.depth <= most_depth &&
                          std::has_single_bit(form.depth) && form.registers_of_second() > 0 &&
                          (form.sum == F16 || form.sum >= F32) && (form.sum == S32) == are_integers &&
                          (form.sum == F64) == (form.first == F64);
    return is_known ? std::optional(form) : std::nullopt;
}

s64 as_offset(ProductForm form) {
    s64 offset = 0;
    std::memcpy(&offset, &form, sizeof form);
    return offset;
}

void multiply_matrices(const Op& op, Warp& warp) {
    const ProductForm form = form_in(op);
    const u32 count = count_in_a_register(form.first), pieces_down = form.rows / 8;
    std::array<std::array<double, most_rows>, most_depth> first;
    std::array<std::array<double, columns>, most_depth> second;
    std::array<std::array<double, columns>, most_rows> sums;
    const Register* place = op.values.data();
    const auto spread = [&](auto& matrix, Element element, u32 registers, u32 down) {
        for (u32 piece = 0; piece < registers; ++piece, ++place)
            for (u32 i = 0; i < count; ++i) {
                const Lanes values = values_in(warp, *place, element, i);
                for (u32 lane = 0; lane < warp_size; ++lane) {
                    const auto [line, along] = place_in_factor(lane, piece, i, count, down);
                    matrix[along][line] = values[lane];
                }
            }
    };
    spread(first, form.first, form.registers_of_first(), pieces_down);
    spread(second, form.second, form.registers_of_second(), 1);
    const u32 packed = count_in_a_register(form.sum);
    for (u32 i = 0; i < 2 * pieces_down; ++i) {
        const Lanes values = values_in(warp, place[i / packed], form.sum, i % packed);
        for (u32 lane = 0; lane < warp_size; ++lane) {
            const auto [row, column] = place_in_sum(lane, i);
            sums[row][column] = values[lane];
        }
    }

    for (u32 row = 0; row < form.rows; ++row) {
        std::array<double, columns> sum = sums[row];
        for (u32 k = 0; k < form.depth; ++k)
            for (u32 column = 0; column < columns; ++column) sum[column] += first[k][row] * second[k][column];
        // Only a product of doubles is not exact, and a GPU fuses each with its sum.
        for (u32 k = 0; form.sum == F64 && k < form.depth; ++k)
            for (u32 column = 0; column < columns; ++column)
                sums[row][column] = std::fma(first[k][row], second[k][column], sums[row][column]);
        if (form.sum != F64) sums[row] = sum;
    }

    warp.interpreter.product = {};
    for (u32 i = 0; i < 2 * pieces_down; ++i)
        for (u32 lane = 0; lane < warp_size; ++lane) {
            const auto [row, column] = place_in_sum(lane, i);
            warp.interpreter.product[i / packed][lane] |= bits_for(form, sums[row][column]) << (i % packed * 16);
        }
}

void take_product(const Op& op, Warp& warp) {
    for (const u32 lane : each_lane(warp.active()))
        warp.set(op.result, lane, warp.interpreter.product[op.offset][lane]);
}

void follow_product(const Op& op, Warp& warp) {
    Taints& taints = *warp.taints;
    auto& kept = warp.interpreter.product_taints;
    if (op.followed == take_product) {
        for (const u32 lane : each_lane(warp.active())) taints.set(op.result, lane, kept[op.offset][lane]);
        return;
    }
    ValueFollower& follower = *warp.interpreter.machine.follower;
    const ProductForm form = form_in(op);
    std::array<Taint, most_rows> of_rows{};
    std::array<Taint, columns> of_columns{};
    const Register* place = op.values.data();
    const auto gather = [&](std::span<Taint> lines, u32 registers, u32 down) {
        for (u32 piece = 0; piece < registers; ++piece, ++place)
            for (u32 lane = 0; lane < warp_size; ++lane) {
                Taint& line = lines[piece % down * 8 + lane / 4];
                line = taints.mixed(follower, *place, lane, line);
            }
    };
    gather(of_rows, form.registers_of_first(), form.rows / 8);
    gather(of_columns, form.registers_of_second(), 1);
    const u32 packed = count_in_a_register(form.sum);
    kept = {};
    for (u32 i = 0; i < form.rows / 4U; ++i)
        for (u32 lane = 0; lane < warp_size; ++lane) {
            const auto [row, column] = place_in_sum(lane, i);
            Taint& taint = kept[i / packed][lane];
            taint = taints.mixed(follower, place[i / packed], lane,
                                 follower.mixed(taint, follower.mixed(of_rows[row], of_columns[column])));
        }
    if (!warp.observe(op, warp.active()).empty() && follower.wants_product(warp))
        follower.multiplied(warp, product_in(op, warp));
}

} // namespace threadmap::cpu
