#include "judge/trace/value_graph.hpp"

#include <cstring>
#include <unordered_map>
#include <unordered_set>

namespace threadmap {
namespace {

using cpu::Taint;

constexpr std::size_t most_nodes = std::size_t{1} << 25U;
constexpr std::size_t most_versions = std::size_t{1} << 23U;

struct CellState {
    Taint node = 0; ///< of its latest version
    bool is_read = false;
};

/// A page at a time, as a replay may touch little of a large array.
class CellStates {
public:
    static constexpr s64 page_size = 256;

    CellState& operator[](s64 cell) {
        if (const s64 page = cell / page_size; page != page_ || cells_ == nullptr) cells_ = pages[page_ = page].data();
        return cells_[cell % page_size];
    }

    std::unordered_map<s64, std::array<CellState, page_size>> pages;

private:
    s64 page_ = 0;
    CellState* cells_ = nullptr;
};

} // namespace

class ValueGraph::Builder final : public cpu::ValueFollower {
public:
    Builder(ValueGraph& graph, const Plan& plan, const OnRead& on_read)
        : graph_(graph), plan_(plan), on_read_(on_read), lasting_(plan.arrays.size()) {}

    void begin_launch(u32 launch) override {
        for (; next_launch_ <= launch && next_launch_ < plan_.launches.size(); ++next_launch_)
            forget(plan_.launches[next_launch_].before);
    }
    void end_block(u32 /*launch*/, u64 block) override { blocks_.erase(block); }
    void barrier(u32 /*launch*/, u64 block, std::span<const cpu::LaneMask> /*arrived*/, int /*line*/) override {
        ++blocks_[block].interval;
    }

    Taint joined(Taint first, Taint second) override { return add_node({first, second}); }

    Taint shuffled(const cpu::WarpStep& step, u32 lane, Taint taint, u64 bits) override {
        const auto [entry, is_new] = shuffled_.try_emplace({step.first_thread + lane, taint}, graph_.versions_.size());
        if (!is_new) return graph_.versions_[entry->second].node;
        return add_version({Version::Kind::Shuffled, false, no_array, step.warp * warp_size + lane,
                            step.first_thread + lane, bits, step.line, blocks_[step.block].interval},
                           taint);
    }

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        const Array& array = plan_.arrays[access.array];
        BlockState& block = blocks_[step.block];
        Visit visit{step, access, array,
                    array.space == Space::Shared ? block.shared[access.array] : lasting_[access.array], block.interval};
        for (const u32 lane : cpu::each_lane(access.lanes)) {
            visit.lane = lane;
            if (access.kind == cpu::AccessKind::Read)
                load(visit);
            else
                store(visit);
        }
    }

    /// What the host writes is a new input.
    void forget(const std::vector<HostWrite>& writes) {
        for (const HostWrite& write : writes) {
            const Array& array = plan_.arrays[write.array];
            const s64 first = array.cell_at(static_cast<s64>(write.byte_offset));
            const s64 last = array.cell_at(static_cast<s64>(write.byte_offset + write.bytes->size()) - 1);
            for (auto& [page, cells] : lasting_[write.array].pages)
                for (s64 cell = std::max(first, page * CellStates::page_size);
                     cell <= std::min(last, (page + 1) * CellStates::page_size - 1); ++cell)
                    replace(cells[cell % CellStates::page_size], 0);
        }
    }

private:
    struct BlockState {
        u32 interval = 0;
        std::map<u32, CellStates> shared;
    };
    /// One lane's share of an access.
    struct Visit {
        const cpu::WarpStep& step;
        const cpu::Access& access;
        const Array& array;
        CellStates& states;
        u32 interval = 0;
        u32 lane = 0;

        s64 offset() const { return access.offsets[lane]; }
        bool is_stray() const { return access.memory[lane] == nullptr; }
        Taint& part(u32 byte) const { return access.cargo->parts[lane][byte / access.cargo->part_bytes]; }
    };
    /// A cell that is being written a few bytes at a time.
    struct Pieces {
        u8 bytes = 0;
        Taint written = 0;
        Taint before = 0;
        Taint latest = 0;
    };

    Taint add_node(Node node) {
        if (graph_.nodes_.size() == most_nodes) throw TooLarge();
        graph_.nodes_.push_back(node);
        return graph_.nodes_.size() - 1;
    }

    Taint add_version(Version version, Taint from) {
        if (graph_.versions_.size() == most_versions) throw TooLarge();
        version.node = add_node({from & ~cpu::unmixed, static_cast<Taint>(graph_.versions_.size()) | is_version});
        return graph_.versions_.emplace_back(version).node;
    }

    Taint add_version(const Visit& visit, Version::Kind kind, s64 cell, Taint from) {
        const Scalar type = visit.array.field_of(cell).type;
        const s64 within = visit.array.byte_offset_of(cell) - visit.offset();
        u64 bits = visit.is_stray() ? 0 : load_bits(type, visit.access.memory[visit.lane] + within);
        if (kind == Version::Kind::Input && visit.access.kind == cpu::AccessKind::Atomic)
            bits = visit.access.values[visit.lane];
        return add_version({kind, true, visit.access.array, cell, visit.step.first_thread + visit.lane, bits,
                            visit.step.line, visit.interval},
                           from);
    }

    void replace(CellState& state, Taint node) {
        if (state.node != 0) graph_.versions_[graph_.nodes_[state.node].second & ~is_version].is_last = false;
        state.node = node;
    }

    Taint read(const Visit& visit, s64 cell) {
        if (visit.is_stray()) {
            Taint& stray = strays_[{visit.access.array, cell}];
            return stray != 0 ? stray : stray = add_version(visit, Version::Kind::Input, cell, 0);
        }
        CellState& state = visit.states[cell];
        if (!std::exchange(state.is_read, true) && on_read_ && visit.array.space != Space::Shared)
            on_read_(visit.access.array, cell, visit.step.launch);
        if (state.node == 0) state.node = add_version(visit, Version::Kind::Input, cell, 0);
        return state.node;
    }

    void load(const Visit& visit) {
        const u32 size = visit.access.cargo->part_bytes;
        for (u32 byte = 0; byte < visit.access.bytes; byte += size) {
            Taint all = 0;
            std::array<Taint, 4> narrow_cells{};
            u32 count = 0;
            each_cell(visit.array, visit.offset() + byte, size,
                      [&](s64 cell, u8 /*bytes*/) { all = mixed(all, narrow_cells[count++] = read(visit, cell)); });
            if (count > 1) bundles_[all] = narrow_cells;
            visit.part(byte) = count > 1 ? all | cpu::unmixed : all;
        }
    }

    /// A word that was only copied keeps its narrow cells apart.
    Taint stored_in(const Visit& visit, s64 cell) {
        const s64 start = visit.array.byte_offset_of(cell) - visit.offset();
        const u32 size = size_of(visit.array.field_of(cell).type);
        const u32 part_bytes = visit.access.cargo->part_bytes;
        const auto first = static_cast<u32>(std::max<s64>(start, 0));
        if (size < part_bytes && (visit.part(first) & cpu::unmixed) != 0)
            if (const std::array<Taint, 4>& cells = bundles_[visit.part(first) & ~cpu::unmixed];
                std::cmp_equal(4 - std::ranges::count(cells, 0), part_bytes / size))
                return cells[first % part_bytes / size];
        Taint all = 0;
        for (u32 byte = first; byte < std::min<s64>(start + size, visit.access.bytes); byte += part_bytes)
            all = mixed(all, visit.part(byte));
        return all;
    }

    void store(const Visit& visit) {
        const bool is_atomic = visit.access.kind == cpu::AccessKind::Atomic;
        Taint found = 0;
        each_cell(visit.array, visit.offset(), visit.access.bytes, [&](s64 cell, u8 bytes) {
            Taint from = stored_in(visit, cell);
            if (is_atomic) {
                const Taint old = read(visit, cell);
                found = mixed(found, old);
                const bool is_unchanged =
                    !visit.is_stray() && std::memcmp(&visit.access.values[visit.lane], visit.access.memory[visit.lane],
                                                     visit.access.bytes) == 0;
                if (!visit.access.cargo->replaces)
                    from = mixed(from, old);
                else if (is_unchanged && visit.step.instruction->has("cas"))
                    from = old;
            }
            const Version::Kind kind = is_atomic ? Version::Kind::Atomic : Version::Kind::Written;
            if (visit.is_stray())
                add_version(visit, kind, cell, from);
            else if (std::popcount(bytes) < static_cast<int>(size_of(visit.array.field_of(cell).type)))
                store_piece(visit, cell, bytes, from);
            else
                replace(visit.states[cell], add_version(visit, kind, cell, from));
        });
        for (u32 byte = 0; is_atomic && byte < visit.access.bytes; ++byte) visit.part(byte) = found;
    }

    /// The old value is a source until each of its bytes is overwritten.
    void store_piece(const Visit& visit, s64 cell, u8 bytes, Taint from) {
        const Taint old = read(visit, cell);
        Pieces& pieces = pieces_[{visit.access.array, cell}];
        if (pieces.latest != old || (pieces.bytes & bytes) != 0) pieces = {.before = old};
        pieces.bytes |= bytes;
        pieces.written = mixed(pieces.written, from);
        if (std::cmp_equal(std::popcount(pieces.bytes), size_of(visit.array.field_of(cell).type))) pieces.before = 0;
        pieces.latest = add_version(visit, Version::Kind::Written, cell, mixed(pieces.written, pieces.before));
        replace(visit.states[cell], pieces.latest);
    }

    ValueGraph& graph_;
    const Plan& plan_;
    const OnRead& on_read_;
    std::vector<CellStates> lasting_; ///< by array
    std::map<u64, BlockState> blocks_;
    std::unordered_map<Taint, std::array<Taint, 4>> bundles_; ///< the cells of a word that held several
    std::map<std::pair<u32, s64>, Pieces> pieces_;
    std::map<std::pair<u32, s64>, Taint> strays_;        ///< what was read out of bounds
    std::map<std::pair<ThreadId, Taint>, u32> shuffled_; ///< the version that a thread made of a node
    u32 next_launch_ = 0;
};

ValueGraph::ValueGraph(const Plan& plan, const Sample& sample, Progress& progress, const OnRead& on_read) {
    Builder builder(*this, plan, on_read);
    const std::array<cpu::Observer*, 1> observers{&builder};
    cpu::replay(plan, observers, {.blocks = [&](u32 launch) { return sample.runs[launch]; }, .follower = &builder},
                progress);
    builder.begin_launch(plan.launches.size());
    builder.forget(plan.after);
}

std::optional<u32> ValueGraph::last_version(const Plan& plan, u32 array, s64 cell, ThreadId within) const {
    const auto block_of = [&](ThreadId thread) { return thread - plan.place_of(thread).thread; };
    for (u32 i = versions_.size(); i-- > 0;)
        if (const Version& version = versions_[i];
            version.array == array && version.cell == cell && version.is_last &&
            (plan.arrays[array].space != Space::Shared || block_of(version.thread) == block_of(within)))
            return i;
    return std::nullopt;
}

std::vector<u32> ValueGraph::ancestors_of(u32 version) const {
    std::vector<u32> found;
    std::vector<u8> is_reached(versions_[version].node);
    is_reached[nodes_[versions_[version].node].first] = 1;
    for (Taint node = is_reached.size() - 1; node > 0; --node) {
        if (is_reached[node] == 0) continue;
        is_reached[nodes_[node].first] = 1;
        if ((nodes_[node].second & is_version) != 0)
            found.push_back(nodes_[node].second & ~is_version);
        else
            is_reached[nodes_[node].second] = 1;
    }
    std::ranges::reverse(found);
    return found;
}

std::vector<u32> ValueGraph::descendants_of(u32 version) const {
    std::vector<u32> found;
    std::vector<u8> is_reached(nodes_.size());
    is_reached[versions_[version].node] = 1;
    for (Taint node = versions_[version].node + 1; node < nodes_.size(); ++node) {
        const auto [first, second] = nodes_[node];
        const bool is_a_version = (second & is_version) != 0;
        is_reached[node] = is_reached[first] | (is_a_version ? 0 : is_reached[second]);
        if (is_a_version && is_reached[node] != 0) found.push_back(second & ~is_version);
    }
    return found;
}

Parentage::Parentage(const ValueGraph& graph) : graph_(graph) {
    for (u32 i = 0; const Version& version : graph.versions_) {
        const Taint from = graph.nodes_[version.node].first;
        const bool is_a_copy = (graph.nodes_[from].second & ValueGraph::is_version) != 0;
        if (version.kind == Version::Kind::Shuffled ||
            (version.kind == Version::Kind::Written && from != 0 && !is_a_copy))
            made_of_[{version.thread, from}].push_back(i);
        ++i;
    }
}

std::vector<u32> Parentage::parents_of(u32 version) const {
    const Version& own = graph_.versions_[version];
    std::vector<u32> parents;
    std::unordered_set<Taint> seen{0};
    for (std::vector<Taint> open{graph_.nodes_[own.node].first}; !open.empty();) {
        const Taint node = open.back();
        open.pop_back();
        if (!seen.insert(node).second) continue;
        const auto [first, second] = graph_.nodes_[node];
        if (const auto made = made_of_.find({own.thread, node});
            made != made_of_.end() && made->second.front() < version)
            parents.push_back(*std::prev(std::ranges::lower_bound(made->second, version)));
        else if ((second & ValueGraph::is_version) != 0)
            parents.push_back(second & ~ValueGraph::is_version);
        else
            open.insert(open.end(), {first, second});
    }
    std::ranges::sort(parents);
    parents.erase(std::ranges::unique(parents).begin(), parents.end());
    return parents;
}

} // namespace threadmap
