#include "judge/trace/routes.hpp"

#include "base/diagnostic.hpp"
#include "code/ptx/marks.hpp"

namespace threadmap {
namespace {

using cpu::Taint;

/// Of a product; a wgmma has up to 256.
constexpr u32 most_columns = 32;
constexpr std::size_t most_bundles = std::size_t{1} << 23U;

/// A value as it was read from one cell, or as a product made it.
struct Leaf {
    Stop stop{{no_array}};
    u64 bits = 0;
    u32 bytes = 0;
    u32 earlier = 0; ///< the leaf that was stored in that cell
    u32 result = 0;  ///< one more than its number among the product's results
};

/// The leaves that lie side by side in a register, as they were made.
struct Bundle {
    std::array<u32, 4> leaves{};
    u32 count = 0;
};

u64 bits_of(std::span<const u8> bytes) {
    u64 bits = 0;
    std::ranges::copy(bytes, reinterpret_cast<u8*>(&bits));
    return bits;
}

class RouteFollower : public cpu::ValueFollower {
public:
    RouteFollower(const Plan& plan, const Occasion& occasion)
        : plan_(plan), occasion_(occasion), warp_(plan.place_of(occasion.thread).warp()) {}

    void follow(const Record& record, Progress& progress) {
        blocks_in_their_setting(plan_, record, {occasion_.thread})
            .replay(plan_, {this}, {}, progress, {.follower = this});
    }

    Taint shuffled(const cpu::WarpStep& /*step*/, u32 /*lane*/, Taint taint, u64 /*bits*/) override { return taint; }

    /// A result stays itself while later products add to it, and is lost once it is mixed with its like.
    Taint joined(Taint first, Taint second) override {
        if (is_a_result(first) != is_a_result(second)) return is_a_result(first) ? first : second;
        if (has_found_ && !is_a_result(first)) return computed;
        Bundle both = bundles_[first];
        const Bundle other = bundles_[second];
        const Taint too_many = has_found_ ? lost : computed;
        if (both.count == 0 || other.count == 0) return too_many;
        for (const u32 leaf : std::span(other.leaves).first(other.count)) {
            const auto is_the_same = [&](u32 known) {
                return leaves_[known].stop.cell == leaves_[leaf].stop.cell &&
                       leaves_[known].earlier == leaves_[leaf].earlier && leaves_[known].result == leaves_[leaf].result;
            };
            if (std::ranges::any_of(std::span(both.leaves).first(both.count), is_the_same)) continue;
            if (both.count == both.leaves.size()) return too_many;
            both.leaves[both.count++] = leaf;
            for (u32 at = both.count - 1; at > 0 && both.leaves[at] < both.leaves[at - 1]; --at)
                std::swap(both.leaves[at], both.leaves[at - 1]);
        }
        return add(both);
    }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        const u32 size = access.cargo->part_bytes;
        for (const u32 lane : cpu::each_lane(access.lanes & ~access.strays))
            for (u32 byte = 0; byte < access.bytes; byte += size) {
                Taint& carried = access.cargo->parts[lane][byte / size];
                const std::span bytes(access.memory[lane] + byte, size);
                const s64 offset = access.offsets[lane] + byte;
                if (access.kind != cpu::AccessKind::Read) store(access.array, offset, bytes, step.line, carried);
                if (access.kind != cpu::AccessKind::Write)
                    carried = access.kind == cpu::AccessKind::Read ? load(access.array, offset, bytes, step.line) : 0;
            }
    }

protected:
    /// The `part`th of `parts` in `bytes`; 0 if it was computed. Where the values tell, they overrule the order.
    u32 leaf_in(Taint taint, u32 part, u32 parts, u32 bytes, u64 bits) const {
        const std::span own = std::span(bundles_[taint].leaves).first(bundles_[taint].count);
        if (own.empty()) return 0;
        const bool fits = parts % own.size() == 0 || own.size() * leaves_[own[0]].bytes == bytes;
        const u32 in_order = fits ? own[part * own.size() / parts] : 0;
        const auto has_the_bits = [&](u32 leaf) {
            return leaves_[leaf].bits == bits && leaves_[leaf].bytes * parts == bytes;
        };
        return bits != 0 && std::ranges::count_if(own, has_the_bits) == 1 ? *std::ranges::find_if(own, has_the_bits)
                                                                          : in_order;
    }

    std::vector<Stop> route_to(u32 leaf) const {
        std::vector<Stop> route;
        for (; leaf != 0; leaf = leaves_[leaf].earlier) route.insert(route.begin(), leaves_[leaf].stop);
        return route;
    }

    u32 add(const Leaf& leaf) {
        leaves_.push_back(leaf);
        return leaves_.size() - 1;
    }

    Taint add(const Bundle& bundle) {
        if (bundles_.size() == most_bundles)
            throw Refusal("the block moves too many values before that step to follow them", "Choose an earlier one.");
        bundles_.push_back(bundle);
        return bundles_.size() - 1;
    }

    /// Whether this is the warp at the chosen line. The first to ask chooses it, if the user has not.
    bool is_there(const cpu::WarpStep& step) {
        if (step.warp != warp_) return false;
        if (occasion_.line == 0) occasion_.line = step.line;
        return step.line == occasion_.line;
    }

    virtual void store_result(u32 /*number*/, const Stop& /*stop*/) {}

    const Plan& plan_;
    Occasion occasion_;
    u32 warp_;
    bool has_found_ = false;                 ///< from then on, only results are followed
    std::map<u32, std::vector<u32>> shared_; ///< the leaf in each byte

private:
    static constexpr Taint computed = 1;
    static constexpr Taint lost = 2;

    bool is_a_result(Taint taint) const { return taint == lost || leaves_[bundles_[taint].leaves[0]].result != 0; }

    /// Null for an array that is not shared.
    u32* leaves_at(u32 array, s64 offset) {
        if (plan_.arrays[array].space != Space::Shared) return nullptr;
        shared_[array].resize(plan_.arrays[array].bytes());
        return &shared_[array][offset];
    }

    /// A leaf for each cell, or for each value where a cell holds several.
    Taint load(u32 array, s64 offset, std::span<const u8> bytes, int line) {
        const u32* const held = leaves_at(array, offset);
        const auto cell_at = [&](u32 byte) { return plan_.arrays[array].cell_at(offset + byte); };
        Bundle loaded;
        for (u32 first = 0, end = 1; first < bytes.size(); first = end++) {
            const u32 earlier = held != nullptr ? held[first] : 0;
            while (end < bytes.size() && cell_at(end) == cell_at(first) && (held == nullptr || held[end] == earlier))
                ++end;
            if (!has_found_ || leaves_[earlier].result != 0)
                loaded.leaves[loaded.count++] = add(Leaf{{{array, cell_at(first)}, line},
                                                         bits_of(bytes.subspan(first, end - first)),
                                                         end - first,
                                                         earlier,
                                                         leaves_[earlier].result});
        }
        return loaded.count == 0 ? 0 : add(loaded);
    }

    void store(u32 index, s64 offset, std::span<const u8> bytes, int line, Taint taint) {
        const Array& array = plan_.arrays[index];
        const Scalar type = array.field_of(array.cell_at(offset)).type;
        const auto size = static_cast<u32>(bytes.size());
        u32 each = std::min(size_of(type), size);
        // A cell of whole numbers may stand for several narrower values, as a compiler's scratch memory does.
        const Bundle& bundle = bundles_[taint];
        if (!is_float(type) && bundle.count > 0 && size % bundle.count == 0 &&
            (is_a_result(taint) || bundle.count * leaves_[bundle.leaves[0]].bytes == size))
            each = std::min(each, size / bundle.count);
        for (u32 first = 0; first < size; first += each) {
            const u32 leaf = leaf_in(taint, first / each, size / each, size, bits_of(bytes.subspan(first, each)));
            if (u32* const held = leaves_at(index, offset + first)) std::fill_n(held, each, leaf);
            if (leaves_[leaf].result != 0)
                store_result(leaves_[leaf].result - 1, {{index, array.cell_at(offset + first)}, line});
        }
    }

    std::vector<Leaf> leaves_{1};
    std::vector<Bundle> bundles_{lost + 1};
};

std::optional<ptx::ProductPart> part_in(const ptx::Instruction& mma) {
    const std::size_t at = mma.spelling.find(ptx::mark::part);
    if (at == std::string::npos) return std::nullopt;
    std::array<u32, 7> numbers{};
    for (std::size_t i = 0;
         const std::string_view word : split(std::string_view(mma.spelling).substr(at + ptx::mark::part.size()), '_'))
        numbers[i++ % numbers.size()] = number_from<u8>(word).value_or(0);
    return std::make_from_tuple<ptx::ProductPart>(numbers);
}

class ProductFinder final : public RouteFollower {
public:
    using RouteFollower::RouteFollower;

    bool wants_product(const cpu::WarpStep& step) override {
        if (!is_there(step)) return false;
        const ptx::ProductPart part = part_in(*step.instruction).value_or(ptx::ProductPart{});
        if (part.row + part.column + part.depth == 0) ++seen.iterations;
        if (seen.iterations != occasion_.iteration + 1) return false;
        seen.has_more_columns = part.column >= most_columns;
        return !seen.has_more_columns;
    }

    void multiplied(const cpu::WarpStep& step, const cpu::Product& product) override {
        seen.line = step.line;
        seen.iteration = occasion_.iteration;
        const std::optional<ptx::ProductPart> of_a_whole = part_in(*step.instruction);
        const ptx::ProductPart part = of_a_whole.value_or(ptx::ProductPart{});
        if (of_a_whole) seen.instruction = ProductSeen::Instruction::Wmma;
        if (step.instruction->has(ptx::mark::warpgroup)) {
            seen.instruction = ProductSeen::Instruction::Wgmma;
            seen.is_in_registers = {!step.instruction->has(ptx::mark::first_is_shared), false, true};
        }
        const auto placed = [&](const cpu::HeldElement& held, u32 row, u32 column, u32 first_word) {
            FragmentElement element{held.row + row, held.column + column, held.lane, held.word + first_word};
            element.number = element.word * held.parts + held.part;
            if (part.is_swapped != 0) std::swap(element.row, element.column);
            return element;
        };
        const auto add_factor = [&](u32 which, u32 row, u32 column, u32 first_word) {
            for (const cpu::HeldElement& held : product[which])
                seen.matrices[which ^ (part.is_swapped & 1U)]
                    .emplace_back(placed(held, row, column, first_word))
                    .route = route_to(leaf_in(held.taint, held.part, held.parts, sizeof(u32), held.bits));
        };
        if (part.column == 0) add_factor(0, part.row, part.depth, part.of_first);
        if (part.row == 0) add_factor(1, part.depth, part.column, part.of_second);
        if (part.depth != 0) return;
        Bundle word;
        for (const cpu::HeldElement& held : product[2]) {
            seen.matrices[2].push_back(placed(held, part.row, part.column, part.of_sum));
            word.leaves[held.part] = add(Leaf{.result = static_cast<u32>(seen.matrices[2].size())});
            word.count = held.part + 1;
            if (word.count == held.parts) *held.result = add(word);
        }
        has_found_ = true;
    }

    ProductSeen seen;

private:
    void store_result(u32 number, const Stop& stop) override {
        std::vector<Stop>& route = seen.matrices[2][number].route;
        if (route.empty() || (route.size() == 1 && plan_.arrays[route[0].cell.array].space == Space::Shared))
            route.push_back(stop);
    }
};

class TileFinder final : public RouteFollower {
public:
    TileFinder(const Plan& plan, const Occasion& occasion, const std::vector<u32>& arrays)
        : RouteFollower(plan, occasion), arrays_(arrays) {}

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        if (!has_found_) RouteFollower::access(step, access);
        if (access.kind != cpu::AccessKind::Read || access.lanes == access.strays || !shared_.contains(access.array) ||
            !std::ranges::contains(arrays_, access.array))
            return;
        const std::vector<u32>& held = shared_[access.array];
        const s64 first_byte = access.offsets[std::countr_zero(access.lanes & ~access.strays)];
        if ((first_ == nullptr ? held[first_byte] == 0 : access.array != seen.array) || !is_there(step)) return;
        if (first_ == nullptr)
            std::tie(first_, seen.array, seen.line) = std::tie(step.instruction, access.array, step.line);
        if (step.instruction == first_) ++seen.iterations;
        if (seen.iterations != occasion_.iteration + 1) return;
        for (const u32 lane : cpu::each_lane(access.lanes & ~access.strays))
            for (u32 byte = 0; byte < access.bytes; ++byte) seen.read.insert(access.offsets[lane] + byte);
        if (std::exchange(has_found_, true)) return;
        seen.iteration = occasion_.iteration;
        for (s64 byte = 0; byte < std::ssize(held); ++byte)
            if (held[byte] != 0 && (byte == 0 || held[byte] != held[byte - 1]))
                seen.origins[byte] = route_to(held[byte]).front().cell;
    }

    TileSeen seen;

private:
    const std::vector<u32>& arrays_;
    const ptx::Instruction* first_ = nullptr; ///< of the line's reads
};

template <typename Finder, typename... More>
auto find(const Plan& plan, const Record& record, Occasion occasion, Progress& progress, const More&... more) {
    while (true) {
        Finder finder(plan, occasion, more...);
        finder.follow(record, progress);
        if (finder.seen.iterations == 0 || occasion.iteration < finder.seen.iterations) return finder.seen;
        occasion.iteration = finder.seen.iterations - 1;
    }
}

} // namespace

ProductSeen product_of(const Plan& plan, const Record& record, const Occasion& occasion, Progress& progress) {
    return find<ProductFinder>(plan, record, occasion, progress);
}

TileSeen tile_of(const Plan& plan, const Record& record, const Occasion& occasion, const std::vector<u32>& arrays,
                 Progress& progress) {
    return find<TileFinder>(plan, record, occasion, progress, arrays);
}

} // namespace threadmap
