// Hopper's copy engine. The thread that starts a copy makes it at once, in a loop over pieces of 16 bytes.
#include "code/lower/rewrite.hpp"
#include "code/ptx/marks.hpp"
#include "code/ptx/tensor_map.hpp"

#include <algorithm>
#include <cstddef>

namespace threadmap::ptx {
namespace {

constexpr u32 piece_bytes = TensorMap::piece_bytes;

/// `for (; position < end; position += step) body();`
template <typename Body>
void repeat(Rewrite& r, const std::string& position, const std::string& end, const std::string& step, Body body) {
    const std::string again = r.new_label(), done = r.new_label();
    r.add("{}:", again);
    r.add("@{} bra {};", r.make("pred", "setp.ge.s32", {position, end}), done);
    body();
    r.add("add.s32 {0}, {0}, {1}; bra {2}; {3}:", position, step, again, done);
}

class BulkCopy {
public:
    explicit BulkCopy(Rewrite& r)
        : r_(r), loads_(r.instruction.space == Space::Shared), marks_(fmt::format(".{}", mark::no_request)),
          shared_(r.address_in(loads_ ? 0 : 1)), bytes_(r.make("b32", "mov.b32", {"0"})) {}

    void copy_a_row() {
        const std::string global = r_.address_in(loads_ ? 1 : 0);
        repeat(r_, bytes_, r_.make("b32", "mov.b32", {r_.text_of(2)}), std::to_string(piece_bytes), [&] {
            move_piece(r_.make("b64", "mad.wide.u32", {bytes_, "1", global}),
                       r_.make("b64", "mad.wide.u32", {bytes_, "1", shared_}), "");
        });
        signal(3);
    }

    void copy_a_box() {
        const Operand& tensor = r_.operand(loads_ ? 1 : 0);
        require(tensor.kind == Operand::Kind::Address && tensor.parts.size() == 2);
        map_ = r_.make("b64", "add.s64",
                       {r_.make("b64", "mov.u64", {r_.text_of(tensor.parts[0])}), std::to_string(tensor.value)});
        const Operand& corner = tensor.parts[1];
        for (const Operand& start : corner.kind == Operand::Kind::Vector ? corner.parts : std::vector{corner})
            read_axis(r_.make("b32", "mov.b32", {r_.text_of(start)}));
        require(axes_.size() <= TensorMap::most_axes && r_.has(fmt::format("{}d", axes_.size())));
        pitch_ = field("u16", offsetof(TensorMap, pitch));
        swizzled_bits_ = field("u32", offsetof(TensorMap, swizzled_bits));
        row_ = r_.make("b32", "cvt.u32.u64", {shared_});
        trap_as_a_gpu_does();
        walk(axes_.size() - 1, field("u64", offsetof(TensorMap, address)),
             r_.make("pred", "setp.eq.u32", {row_, row_}));
        signal(2);
    }

private:
    struct Axis {
        std::string start, end, stride, extent, step;
    };

    std::string field(std::string_view type, std::size_t offset) {
        return r_.make(type == "u64" ? "b64" : "b32", fmt::format("ld.{}.{}{}", type, mark::tensor_map, marks_),
                       {fmt::format("[{}+{}]", map_, offset)});
    }

    void read_axis(const std::string& start) {
        using Stored = TensorMap::Axis;
        const std::size_t at = offsetof(TensorMap, axes) + axes_.size() * sizeof(Stored);
        axes_.push_back({start, r_.scaled(field("u16", at + offsetof(Stored, box)), 1, start),
                         field("u64", at + offsetof(Stored, stride)), field("u32", at + offsetof(Stored, extent)),
                         field("u16", at + offsetof(Stored, step))});
    }

    void trap_as_a_gpu_does() {
        std::string is_wrong =
            r_.make("pred", "setp.ne.u32", {field("u16", offsetof(TensorMap, rank)), std::to_string(axes_.size())});
        const auto or_unaligned = [&](const std::string& bytes, u32 alignment) {
            is_wrong = r_.make("pred", "setp.ne.or.u32",
                               {r_.make("b32", "and.b32", {bytes, std::to_string(alignment - 1)}), "0", is_wrong});
        };
        or_unaligned(row_, 128);
        or_unaligned(r_.make("b32", "mul.lo.u32", {axes_[0].start, element_bytes()}), piece_bytes);
        for (const Axis& axis : axes_)
            if (!loads_) is_wrong = r_.make("pred", "setp.lt.or.s32", {axis.start, "0", is_wrong});
        r_.add("@{} trap;", is_wrong);
    }

    std::string element_bytes() { return r_.make("b32", "cvt.u32.u64", {axes_[0].stride}); }

    /// Through the box along this axis and the faster ones. What lies outside the tensor is read as 0.
    void walk(std::size_t index, const std::string& origin, const std::string& is_inside) {
        const Axis& axis = axes_[index];
        const std::string position = r_.make("b32", "mov.b32", {axis.start});
        repeat(r_, position, axis.end, axis.step, [&] {
            const std::string global =
                r_.make("b64", "mad.lo.s64", {r_.make("b64", "cvt.s64.s32", {position}), axis.stride, origin});
            const std::string stays_inside = r_.make("pred", "setp.lt.and.u32", {position, axis.extent, is_inside});
            if (index > 0) return walk(index - 1, global, stays_inside);
            const std::string left =
                r_.make("b32", "min.u32", {r_.make("b32", "sub.u32", {axis.extent, position}), axis.step});
            const std::string size = element_bytes();
            const std::string plain =
                r_.make("b32", "mad.lo.u32", {r_.make("b32", "sub.u32", {position, axis.start}), size, row_});
            const std::string flips =
                r_.make("b32", "and.b32", {r_.make("b32", "shr.u32", {plain, "3"}), swizzled_bits_});
            move_piece(global, r_.make("b64", "cvt.u64.u32", {r_.make("b32", "xor.b32", {plain, flips})}),
                       r_.make("b32", "selp.b32", {r_.make("b32", "mul.lo.u32", {left, size}), "0", stays_inside}));
            r_.add("add.u32 {0}, {0}, {1};", bytes_, piece_bytes);
        });
        if (index == 0) r_.add("add.u32 {0}, {0}, {1};", row_, pitch_);
    }

    /// Only `wanted` bytes are in the tensor; all of them if that is empty. An H200 stores the rest with them.
    void move_piece(const std::string& global, const std::string& shared, const std::string& wanted) {
        const Registers words =
            loads_ ? load_global(r_, global, piece_bytes, wanted, marks_) : new_words(r_, piece_bytes);
        const std::string form = fmt::format("shared.v4.b32.{}{}", mark::in_flight, marks_);
        if (loads_) return r_.add("st.{} [{}], {};", form, shared, in_braces(words));
        const std::string guard = wanted.empty() ? "" : "@" + r_.make("pred", "setp.ne.u32", {wanted, "0"});
        r_.add("{} ld.{} {}, [{}];", guard, form, in_braces(words), shared);
        r_.add("{} st.global.v4.b32{} [{}], {};", guard, marks_, global, in_braces(words));
    }

    void signal(std::size_t barrier) {
        if (loads_) signal_bytes(r_, r_.address_in(barrier), bytes_);
    }

    Rewrite& r_;
    bool loads_; ///< into shared memory
    std::string marks_, shared_;
    std::string bytes_; ///< moved so far
    std::string map_, pitch_, swizzled_bits_;
    std::string row_; ///< where the present one starts in shared memory
    std::vector<Axis> axes_;
};

} // namespace

void lower_bulk_copy(Rewrite& r) {
    if (r.has("commit_group") || r.has("wait_group")) throw Rewrite::UnknownForm(); // the engines take these
    require(r.has("global") && !r.has("multicast::cluster") && !r.has("cp_mask") &&
            std::ranges::none_of(r.words, [](std::string_view word) {
                return word.starts_with("im2col") || word.starts_with("tile::") || word.starts_with("cta_group");
            }));
    r.target = std::max(r.target, 90);
    BulkCopy copy(r);
    r.has("tensor") ? copy.copy_a_box() : copy.copy_a_row();
}

} // namespace threadmap::ptx
