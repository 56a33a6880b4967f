// Conversions to and from tf32 and the 8-bit floats, in integer arithmetic, so that they need no new GPU.
#include "code/lower/rewrite.hpp"

#include <bit>

namespace threadmap::ptx {
namespace {

struct ByteFloat {
    u32 fraction_bits = 0;
    u32 bias = 0;
    float largest = 0;
};
constexpr ByteFloat e4m3{3, 7, 448};
constexpr ByteFloat e5m2{2, 15, 57344};

std::string literal(float value) {
    return fmt::format("0f{:08X}", std::bit_cast<u32>(value));
}

/// Adds what makes cutting off the lowest bits round to nearest, with ties to even.
std::string ready_to_cut(Rewrite& r, const std::string& bits, u32 cut) {
    const std::string is_odd = r.make("b32", "bfe.u32", {bits, std::to_string(cut), "1"});
    return r.make("b32", "add.u32", {r.make("b32", "add.u32", {bits, is_odd}), std::to_string((1U << (cut - 1)) - 1)});
}

void to_tf32(Rewrite& r) {
    require((r.has("rna") || r.has("rn") || r.has("rz")) && !r.has("relu") && !r.has("satfinite"));
    const std::string value = r.make("b32", "mov.b32", {r.text_of(1)});
    std::string bits = value;
    if (r.has("rn")) bits = ready_to_cut(r, value, 13);
    if (r.has("rna")) bits = r.make("b32", "add.u32", {value, "0x1000"});
    const std::string kept = r.make(
        "b32", "selp.b32", {bits, r.has("rna") ? value : "0x7FFFFFFF", r.make("pred", "setp.num.f32", {value, value})});
    r.add("and.b32 {}, {}, 0xFFFFE000;", r.text_of(0), kept);
}

std::string to_byte(Rewrite& r, std::string value, ByteFloat form) {
    const std::string is_a_number = r.make("pred", "setp.num.f32", {value, value});
    if (r.has("relu")) value = r.make("b32", "max.f32", {value, literal(0)});
    const std::string size = r.make("b32", "min.f32", {r.make("b32", "abs.f32", {value}), literal(form.largest)});
    const u32 cut = 23 - form.fraction_bits;
    const std::string normal = r.make("b32", "sub.u32",
                                      {r.make("b32", "shr.u32", {ready_to_cut(r, size, cut), std::to_string(cut)}),
                                       std::to_string((127 - form.bias) << form.fraction_bits)});
    const std::string steps =
        r.make("b32", "mul.rn.f32", {size, literal(static_cast<float>(1U << (form.bias - 1 + form.fraction_bits)))});
    const std::string is_small =
        r.make("pred", "setp.lt.f32", {steps, literal(static_cast<float>(1U << form.fraction_bits))});
    const std::string bits = r.make("b32", "selp.b32", {r.make("b32", "cvt.rni.u32.f32", {steps}), normal, is_small});
    const std::string with_sign = r.scaled(r.make("b32", "shr.u32", {value, "31"}), 0x80, bits);
    return r.make("b32", "selp.b32", {with_sign, "0x7F", is_a_number});
}

void to_bytes(Rewrite& r, ByteFloat form) {
    std::string high, low;
    if (r.has("f32")) {
        high = r.make("b32", "mov.b32", {r.text_of(1)});
        low = r.make("b32", "mov.b32", {r.text_of(2)});
    } else {
        require(r.has("f16x2"));
        const std::vector<std::string> halves{r.new_register("b16"), r.new_register("b16")};
        r.add("mov.b32 {}, {};", in_braces(halves), r.text_of(1));
        high = r.make("b32", "cvt.f32.f16", {halves[1]});
        low = r.make("b32", "cvt.f32.f16", {halves[0]});
    }
    r.add("cvt.u16.u32 {}, {};", r.text_of(0), r.scaled(to_byte(r, high, form), 256, to_byte(r, low, form)));
}

/// A byte's bits in their places in a half are its value, but for the difference in bias.
void from_bytes(Rewrite& r, ByteFloat form) {
    require(r.words[r.words.size() - 2] == "f16x2" && !r.has("relu"));
    const std::string bytes = r.make("b32", "cvt.u32.u16", {r.text_of(1)});
    std::vector<std::string> halves;
    for (const u32 shift : {0, 8}) {
        const std::string size = r.make("b32", "bfe.u32", {bytes, std::to_string(shift), "7"});
        const std::string sign = r.make("b32", "bfe.u32", {bytes, std::to_string(shift + 7), "1"});
        const std::string bits = r.scaled(sign, 0x8000, r.scaled(size, 1U << (10 - form.fraction_bits)));
        const std::string value = r.make("b32", "mul.rn.f32",
                                         {r.make("b32", "cvt.f32.f16", {r.make("b16", "cvt.u16.u32", {bits})}),
                                          literal(static_cast<float>(1U << (15 - form.bias)))});
        const std::string half = r.make("b16", "cvt.rn.f16.f32", {value});
        halves.push_back(r.make("b16", "selp.b16", {"0x7FFF", half, r.make("pred", "setp.eq.u32", {size, "0x7F"})}));
    }
    r.add("mov.b32 {}, {};", r.text_of(0), in_braces(halves));
}

} // namespace

void lower_conversion(Rewrite& r) {
    if (r.has("tf32")) return to_tf32(r);
    require((r.has("e4m3x2") || r.has("e5m2x2")) && r.words.size() > 2);
    (r.words.back().starts_with('e') ? from_bytes : to_bytes)(r, r.has("e4m3x2") ? e4m3 : e5m2);
}

} // namespace threadmap::ptx
