// A wgmma is made at once. Each warp takes its 16 rows as a row of mmas, and loads its factors as a descriptor says.
#include "base/text.hpp"
#include "code/lower/pieces.hpp"

#include <algorithm>
#include <map>

namespace threadmap::ptx {
namespace {

constexpr u32 bytes_of_depth = 32;

std::string bits_in(Rewrite& r, const std::string& word, u32 first, u32 count) {
    return r.make("b32", "bfe.u32", {word, std::to_string(first), std::to_string(count)});
}

std::string thread_in_block(Rewrite& r) {
    const auto special = [&](const char* name) { return r.make("b32", "mov.u32", {name}); };
    const std::string row = r.make("b32", "mad.lo.u32", {special("%tid.z"), special("%ntid.y"), special("%tid.y")});
    return r.make("b32", "mad.lo.u32", {row, special("%ntid.x"), special("%tid.x")});
}

/// The last array that starts at or before the low bits gives the high ones.
std::string whole_address(Rewrite& r, const std::string& low_bits) {
    std::string array = r.make("b32", "mov.u32", {fmt::format("{}0", tile_register)});
    for (u32 i = 1; i < tile_registers; ++i) {
        const std::string next = r.make("b32", "mov.u32", {fmt::format("{}{}", tile_register, i)});
        const std::string start = r.make("b32", "and.b32", {next, std::to_string(descriptor_reach - 1)});
        array = r.make("b32", "selp.b32", {next, array, r.make("pred", "setp.le.u32", {start, low_bits})});
    }
    return r.make("b32", "or.b32", {r.make("b32", "and.b32", {array, std::to_string(-descriptor_reach)}), low_bits});
}

/// A factor in shared memory. Its pieces have 8 rows of 16 bytes, and two of them make up the depth.
class SharedFactor {
public:
    SharedFactor(Rewrite& r, const std::string& descriptor, bool is_transposed) : r_(r), is_transposed_(is_transposed) {
        const std::string low = r.new_register("b32"), high = r.new_register("b32");
        r.add("mov.b64 {}, {};", in_braces({low, high}), r.make("b64", "mov.b64", {descriptor}));
        start_ = whole_address(r, r.scaled(bits_in(r, low, 0, 14), 16));
        const std::string leading = r.scaled(bits_in(r, low, 16, 14), 16);
        const std::string stride = r.scaled(bits_in(r, high, 0, 14), 16);
        base_offset_ = r.scaled(bits_in(r, high, 17, 3), 128);
        // The modes 1, 2 and 3 swizzle rows of 128, 64 and 32 bytes.
        doublings_ = r.make("b32", "and.b32", {r.make("b32", "neg.s32", {bits_in(r, high, 30, 2)}), "3"});
        pitch_ = r.make("b32", "shl.b32", {"16", doublings_});
        swizzled_bits_ = r.make("b32", "sub.u32", {pitch_, "16"});
        const std::string is_plain = r.make("pred", "setp.eq.u32", {doublings_, "0"});
        across_ = is_transposed ? r.make("b32", "selp.b32", {stride, leading, is_plain}) : stride;
        along_ = r.make("b32", "selp.b32", {leading, is_transposed ? stride : "16", is_plain});
    }

    /// The piece for 8 rows of A or columns of B, and for one half of the depth.
    std::string load(Mover& mover, const std::string& group, u32 half) {
        std::string corner = r_.scaled(along_, half, start_), groups = group;
        if (is_transposed_) { // a swizzled row then runs through several pieces
            corner = r_.scaled(r_.make("b32", "and.b32", {r_.scaled(group, 16), swizzled_bits_}), 1, corner);
            groups = r_.make("b32", "shr.u32", {group, doublings_});
        }
        corner = r_.make("b32", "mad.lo.u32", {groups, across_, corner});
        const auto row_at = [&](const std::string& row) {
            const std::string plain = r_.make("b32", "mad.lo.u32", {row, pitch_, corner});
            const std::string flips =
                r_.make("b32", "shr.u32", {r_.make("b32", "sub.u32", {plain, base_offset_}), "3"});
            return r_.make("b64", "cvt.u64.u32",
                           {r_.make("b32", "xor.b32", {plain, r_.make("b32", "and.b32", {flips, swizzled_bits_})})});
        };
        std::string piece = r_.new_register("b32");
        mover.move(row_at, 2, 2, is_transposed_, {piece});
        return piece;
    }

private:
    Rewrite& r_;
    bool is_transposed_;
    std::string start_, base_offset_, doublings_, pitch_, swizzled_bits_;
    std::string across_, along_; ///< bytes to the next group, and to the other half of the depth
};

struct WgmmaForm {
    explicit WgmmaForm(const Rewrite& r) : first_is_shared(r.operand(1).kind != Operand::Kind::Vector) {
        static const std::map<std::string_view, u32> sizes{{"s8", 1},  {"u8", 1},   {"e4m3", 1}, {"e5m2", 1},
                                                           {"f16", 2}, {"bf16", 2}, {"tf32", 4}};
        std::vector<std::string_view> words = r.words;
        std::erase(words, "satfinite");
        require(words.size() == 8 && words[4].starts_with("m64n") && sizes.contains(words[6]));
        std::tie(result, first, second) = std::tie(words[5], words[6], words[7]);
        size = sizes.at(first);
        require(words[4].ends_with(fmt::format("k{}", bytes_of_depth / size)));
        tiles = number_from<u32>(words[4].substr(4, words[4].find('k') - 4)).value_or(0) / 8;
        const auto setting = [&](std::size_t index) {
            require(r.operand(index).kind == Operand::Kind::Integer);
            return r.operand(index).value;
        };
        negates = result != "s32" && (setting(4) < 0) != (setting(5) < 0);
        transposes_first = size == 2 && first_is_shared && setting(6) != 0;
        transposes_second = size == 2 && setting(first_is_shared ? 7 : 6) != 0;
    }

    bool first_is_shared;
    std::string_view result, first, second;
    u32 size = 0;
    u32 tiles = 0; ///< of 8 columns
    bool negates = false, transposes_first = false, transposes_second = false;
};

Registers first_factor(Rewrite& r, const WgmmaForm& form, Mover& mover) {
    Registers pieces = r.parts_of(1);
    if (form.first_is_shared) {
        SharedFactor factor(r, r.text_of(1), form.transposes_first);
        const std::string warp = bits_in(r, thread_in_block(r), 5, 2);
        pieces.clear();
        for (u32 i = 0; i < 4; ++i)
            pieces.push_back(factor.load(mover, r.scaled(warp, 2, std::to_string(i % 2)), i / 2));
    }
    const u32 signs = form.size == 1 ? 0x80808080U : (form.size == 2 ? 0x80008000U : 0x80000000U);
    for (std::string& piece : pieces) {
        piece = r.make("b32", "mov.b32", {piece});
        if (form.negates) r.add("xor.b32 {0}, {0}, {1};", piece, signs);
    }
    return part_of(pieces, 0, 4);
}

void multiply(Rewrite& r) {
    const WgmmaForm form(r);
    const Registers results = r.parts_of(0);
    const u32 each = form.result == "f16" ? 2 : 4;
    require(form.tiles > 0 && form.tiles <= 32 && results.size() == u64{form.tiles} * each);
    const std::string spelling =
        fmt::format("mma.sync.aligned.m16n8k{0}.row.col{1}.{2}.{3}.{4}.{2}.{5}{6}", bytes_of_depth / form.size,
                    r.has("satfinite") ? ".satfinite" : "", form.result, form.first, form.second, mark::warpgroup,
                    form.first_is_shared ? fmt::format(".{}", mark::first_is_shared) : "");

    r.gather_the_warp();
    Mover mover(r, true, fmt::format(".shared.{}.{}.{}", mark::in_flight, mark::warpgroup, mark::no_request), false);
    const Registers first = first_factor(r, form, mover);
    SharedFactor second(r, r.text_of(2), form.transposes_second);
    const std::string adds = r.is_a_predicate(3)
                                 ? r.text_of(3)
                                 : r.make("pred", "setp.ne.u32", {r.make("b32", "mov.b32", {r.text_of(3)}), "0"});
    for (u32 tile = 0; tile < form.tiles; ++tile) {
        const Registers own = part_of(results, u64{tile} * each, each);
        Registers sums;
        for (const std::string& start : own) sums.push_back(r.make("b32", "selp.b32", {start, "0", adds}));
        const std::string group = r.make("b32", "mov.b32", {std::to_string(tile)});
        multiply_part(r, spelling, {.column = 8 * tile, .of_second = 2 * tile, .of_sum = tile * each}, sums, first,
                      {second.load(mover, group, 0), second.load(mover, group, 1)});
        for (u32 i = 0; i < each; ++i) r.add("mov.b32 {}, {};", own[i], sums[i]);
    }
}

} // namespace

void lower_wgmma(Rewrite& r) {
    r.target = std::max(r.target, 90);
    if (r.has("mma_async")) return multiply(r);
    require(r.has("fence") || r.has("commit_group") || r.has("wait_group"));
    r.gather_the_warp();
    if (r.has("commit_group")) r.add("cp.async.commit_group.{};", mark::warpgroup);
    if (!r.has("wait_group")) return;
    // The four warps make one product, so after its wait any one thread may give the tiles back.
    r.add("cp.async.wait_group.{} {};", mark::warpgroup, r.text_of(0));
    r.add("bar.sync.{} {}, {};", mark::warpgroup,
          r.make("b32", "div.u32", {thread_in_block(r), std::to_string(warpgroup_threads)}), warpgroup_threads);
}

} // namespace threadmap::ptx
