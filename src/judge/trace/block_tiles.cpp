#include "judge/trace/block_tiles.hpp"

#include <map>

namespace threadmap {
namespace {

using ptx::Opcode;
using OperandKind = ptx::Operand::Kind;

class TileWatcher final : public cpu::Observer {
public:
    TileWatcher(const Plan& plan, u64 iteration) : plan_(plan), iteration_(iteration) {}

    bool reads_variables() const override { return true; }

    void instruction(const cpu::WarpStep& step) override {
        const ptx::Instruction& instruction = *step.instruction;
        if (!std::ranges::contains(std::array{Opcode::Ld, Opcode::St, Opcode::Atom, Opcode::Red}, instruction.opcode) ||
            (instruction.space != ptx::Space::Global && instruction.space != ptx::Space::Generic))
            return;
        const auto address = std::ranges::find(instruction.operands, OperandKind::Address, &ptx::Operand::kind);
        if (address == instruction.operands.end() || address->parts[0].kind != OperandKind::Register) return;
        const std::size_t frame = step.frames().size() - 1;
        std::map<u32, std::vector<TileElement>> asked;
        for (const u32 lane : cpu::each_lane(step.lanes)) {
            const u64 at = step.read_register(frame, address->parts[0].index, lane) + address->value;
            const u32 index = plan_.array_at(at);
            if (index == no_array) continue;
            const Array& array = plan_.arrays[index];
            if (array.space != Space::Global || array.is_internal || array.segments > 1) continue;
            const std::optional<ptx::Operand>& guard = instruction.guard;
            const bool is_masked = guard && (step.read_register(frame, guard->index, lane) != 0) == guard->negated;
            each_cell(array, static_cast<s64>(at - array.base), size_of(instruction.type()) * instruction.vector_width,
                      [&](s64 cell, u8 /*bytes*/) {
                          asked[index].push_back({array.byte_offset_of(cell), step.warp * warp_size + lane, is_masked});
                      });
        }
        for (const auto& [array, elements] : asked) {
            Site& site = sites_[{step.line, array, instruction.opcode != Opcode::Ld}];
            if (site.warps.empty()) site.number = sites_.size() - 1;
            Turns& turns = site.warps[step.warp];
            const std::pair place(step.instruction, step.call_chain);
            if (turns.count == 0 || (turns.done[place] & step.lanes) != 0 || turns.commits != commits_[step.warp]) {
                turns.done.clear();
                turns.commits = commits_[step.warp];
                if (turns.count++ <= iteration_) turns.elements.clear();
            }
            turns.done[place] |= step.lanes;
            if (turns.count <= iteration_ + 1)
                turns.elements.insert(turns.elements.end(), elements.begin(), elements.end());
        }
    }

    void copy_step(const cpu::WarpStep& step) override { ++commits_[step.warp]; }

    std::vector<BlockTile> tiles() const {
        std::vector<BlockTile> all(sites_.size());
        for (const auto& [key, site] : sites_) {
            BlockTile& tile = all[site.number];
            std::tie(tile.line, tile.array, tile.writes) = key;
            for (const auto& [warp, turns] : site.warps) tile.iterations = std::max(tile.iterations, turns.count);
            for (const auto& [warp, turns] : site.warps)
                if (turns.count > std::min(iteration_, tile.iterations - 1))
                    tile.elements.insert(tile.elements.end(), turns.elements.begin(), turns.elements.end());
        }
        return all;
    }

private:
    /// A warp's turn at a line ends when it repeats an instruction, or commits copies, as a pipeline's prologue does.
    struct Turns {
        u64 count = 0;
        u64 commits = 0;
        std::map<std::pair<const ptx::Instruction*, u32>, cpu::LaneMask> done;
        std::vector<TileElement> elements;
    };
    struct Site {
        std::size_t number = 0;
        std::map<u32, Turns> warps;
    };

    std::array<u64, warp_size> commits_{};
    const Plan& plan_;
    u64 iteration_;
    std::map<std::tuple<int, u32, bool>, Site> sites_;
};

} // namespace

std::vector<BlockTile> tiles_of(const Plan& plan, const Record& record, ThreadId thread, u64 iteration,
                                Progress& progress) {
    TileWatcher watcher(plan, iteration);
    blocks_in_their_setting(plan, record, {thread}).replay(plan, {&watcher}, {}, progress, {.every_instruction = true});
    return watcher.tiles();
}

} // namespace threadmap
