#include "judge/analysis/races.hpp"

#include "code/module/compiled.hpp"
#include "judge/analysis/sample.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

using cpu::AccessKind;
using Kind = ptx::Operand::Kind;

constexpr std::size_t most_findings_an_array = 3;

/// Whether a thread's index flows into the address, as far as the function's own registers show.
bool address_uses_thread(const ptx::Function& function, const ptx::Instruction& store, bool is_shared) {
    std::vector<bool> feeds(function.registers.size());
    bool has_grown = false;
    bool uses_thread = false;
    const auto take = [&](const ptx::Operand& operand) {
        const ptx::Operand& value = operand.kind == Kind::Address ? operand.parts[0] : operand;
        if (value.kind == Kind::Register && !feeds[value.index]) has_grown = feeds[value.index] = true;
        uses_thread |= value.kind == Kind::Special &&
                       (value.name.starts_with("%tid") || (!is_shared && value.name.starts_with("%ctaid")));
    };
    for (take(store.operands[0]); std::exchange(has_grown, false);)
        for (auto at = function.body.rbegin(); at != function.body.rend(); ++at)
            if (!at->operands.empty() && at->operands[0].kind == Kind::Register && feeds[at->operands[0].index])
                std::ranges::for_each(at->operands, take);
    return uses_thread;
}

/// Whether a whole warp stores one value in one place, as after a butterfly of shuffles.
bool is_one_store(const cpu::Access& access) {
    const auto is_the_same = [](const auto& lanes) { return std::ranges::count(lanes, lanes[0]) == warp_size; };
    return access.kind == AccessKind::Write && access.lanes == ~cpu::LaneMask{0} && access.bytes <= sizeof(u64) &&
           is_the_same(access.offsets) && is_the_same(access.values);
}

std::string verb(const Witness& witness) {
    return witness.writes ? "writes" : "reads";
}

} // namespace

bool is_free_of_races(const Array& array, const ArrayRecord& record) {
    if (array.space == Space::Shared) return false;
    return record.writes->totals.accesses == 0 ||
           (record.reads->totals.accesses == 0 && !record.clash_across_blocks && !record.clash_within_block);
}

RaceFinder::RaceFinder(const Plan& plan, const Record& record)
    : plan_(plan), ordering_(plan), global_(plan.arrays.size()) {
    for (std::size_t i = 0; i < plan.arrays.size(); ++i)
        is_watched_.push_back(!is_free_of_races(plan.arrays[i], record.arrays[i]));
}

void RaceFinder::warp_sync(const cpu::WarpStep& step) {
    if (step.instruction->opcode == ptx::Opcode::Bar) ordering_.warp_sync(step);
}

void RaceFinder::fence(const cpu::WarpStep& step) {
    for (const u32 lane : cpu::each_lane(step.lanes)) ordering_.fence(ordering_.first_actor(step) + lane);
}

u16 RaceFinder::site_of(const cpu::WarpStep& step, const cpu::Access& access) {
    const auto [entry, is_new] =
        site_numbers_.try_emplace({step.instruction, step.line}, std::min<std::size_t>(sites_.size(), 0xFFFF));
    if (!is_new) return entry->second;
    const ptx::Instruction& instruction = *step.instruction;
    const bool releases = instruction.has("release") || instruction.has("acq_rel");
    const ptx::Function& function = plan_.code->module.functions[step.frames().back().function];
    sites_.push_back(
        {step.line, access.kind, instruction.has("volatile"),
         access.kind == AccessKind::Atomic || releases || instruction.has("acquire") || instruction.has("relaxed"),
         releases, instruction.has("cas"),
         access.kind == AccessKind::Write &&
             !address_uses_thread(function, instruction, plan_.arrays[access.array].space == Space::Shared) &&
             plan_.arrays[access.array].name != "probe"});
    return entry->second;
}

void RaceFinder::access(const cpu::WarpStep& step, const cpu::Access& access) {
    const u16 number = site_of(step, access);
    Site& site = sites_[number];
    const bool may_synchronise = site.is_strong || site.is_volatile;
    if (!is_watched_[access.array] && !may_synchronise) return;
    const Array& array = plan_.arrays[access.array];
    BlockState* const block = array.space == Space::Shared ? &blocks_[step.block] : nullptr;
    Shadows& shadows = block != nullptr ? block->shared[access.array] : global_[access.array];
    const Ordering::Actor first = ordering_.first_actor(step);
    s64 page = -1;
    Shadow* cells = nullptr;
    // Only a program has real data: in a bare kernel's zeros, every value is the same.
    const cpu::LaneMask lanes = plan_.program && !site.is_flag && is_one_store(access) ? 1 : access.lanes;
    for (const u32 lane : cpu::each_lane(lanes & ~access.strays)) {
        const Ordering::Actor actor = first + lane;
        const bool synchronises =
            site.is_strong || (site.is_volatile && (access.kind == AccessKind::Read || ordering_.has_fenced(actor)));
        if (site.releases) ordering_.fence(actor);
        if (site.is_flag && site.address && site.address->first == step.launch)
            site.is_flag = site.address->second == access.offsets[lane];
        if (site.is_flag) site.address = {step.launch, access.offsets[lane]};
        if (is_watched_[access.array])
            each_cell(array, access.offsets[lane], access.bytes, [&](s64 cell, u8 bytes) {
                if (cell / shadow_page != page) {
                    auto& found = shadows[page = cell / shadow_page];
                    if (!found) found = std::make_unique<std::array<Shadow, shadow_page>>();
                    cells = found->data();
                }
                const u64 value = access.values[lane];
                touch(access.array, cell, cells[cell % shadow_page],
                      {actor, ordering_.tick(), number, bytes, synchronises}, static_cast<u32>(value ^ value >> 32U),
                      block);
            });
        if (synchronises && access.kind != AccessKind::Write) ordering_.acquire(actor);
        if (synchronises && access.kind != AccessKind::Read) ordering_.release(actor);
    }
}

bool RaceFinder::conflicts(const Touch& earlier, const Touch& now) const {
    if (earlier.time == 0 || (earlier.bytes & now.bytes) == 0 || (earlier.synchronises && now.synchronises) ||
        ordering_.precedes(earlier.actor, earlier.time, now.actor))
        return false;
    const Site& a = sites_[earlier.site];
    const Site& b = sites_[now.site];
    return !(a.swaps && b.kind == AccessKind::Read) && !(b.swaps && a.kind == AccessKind::Read);
}

Witness RaceFinder::witness(const Touch& touch) const {
    return {ordering_.thread_of(touch.actor), sites_[touch.site].line, sites_[touch.site].kind != AccessKind::Read};
}

void RaceFinder::touch(u32 array, s64 cell, Shadow& shadow, Touch now, u32 value, BlockState* block) {
    const AccessKind kind = sites_[now.site].kind;
    const bool rewrites = kind == AccessKind::Write && shadow.write.time != 0 &&
                          sites_[shadow.write.site].kind == AccessKind::Write && shadow.value == value;
    const auto check = [&](const Touch& earlier) {
        if (!conflicts(earlier, now)) return;
        Conflict& conflict = conflicts_[{array, earlier.site, now.site, rewrites}];
        if (conflict.count++ == 0) conflict = {1, cell, witness(earlier), witness(now)};
    };
    check(shadow.write);
    if (block != nullptr && kind != AccessKind::Write && (now.bytes & ~shadow.written_bytes) != 0 &&
        !std::exchange(shadow.was_read_unwritten, true))
        block->unwritten_reads[{array, cell}] = now;
    if (kind == AccessKind::Read) {
        // Keep a reader that is not ordered before this one, as a write may race with it alone.
        const bool is_superseded =
            shadow.reads[0].time == 0 || ordering_.precedes(shadow.reads[0].actor, shadow.reads[0].time, now.actor);
        shadow.reads[is_superseded ? 0 : 1] = now;
        return;
    }
    for (const Touch& read : shadow.reads) check(read);
    if (block != nullptr && shadow.was_read_unwritten) // if this write races with that read, the race is the fault
        if (const auto read = block->unwritten_reads.find({array, cell});
            read != block->unwritten_reads.end() && conflicts(read->second, now))
            block->unwritten_reads.erase(read);
    shadow.write = now;
    shadow.value = value;
    shadow.written_bytes |= now.bytes;
}

void RaceFinder::end_block(u32 /*launch*/, u64 block) {
    for (const auto& [place, read] : blocks_[block].unwritten_reads) {
        Conflict& conflict = unwritten_reads_[{place.first, sites_[read.site].line}];
        if (conflict.count++ == 0) conflict = {1, place.second, witness(read)};
    }
    blocks_.erase(block);
    ordering_.end_block(block);
}

std::vector<Finding> RaceFinder::findings() const {
    std::map<std::tuple<u32, int, int>, Conflict> by_lines;
    for (const auto& [key, conflict] : conflicts_) {
        const auto [array, earlier, later, rewrites] = key;
        if (rewrites && sites_[later].is_flag && (sites_[earlier].is_flag || sites_[earlier].kind == AccessKind::Read))
            continue;
        const auto [low, high] = std::minmax(conflict.first.line, conflict.second.line);
        const auto [entry, is_new] = by_lines.try_emplace({array, low, high}, conflict);
        const u64 count = is_new ? conflict.count : entry->second.count + conflict.count;
        if (conflict.first.writes && conflict.second.writes &&
            !(entry->second.first.writes && entry->second.second.writes))
            entry->second = conflict;
        entry->second.count = count;
    }
    std::vector<Finding> found;
    for (const auto& [key, race] : by_lines) {
        const u32 array = std::get<0>(key);
        if (std::cmp_equal(std::ranges::count(found, array, &Finding::array), most_findings_an_array)) continue;
        const auto at_line = [&](const Witness& witness) {
            return race.first.line == race.second.line ? "" : " on " + plan_.line_name(witness.line);
        };
        const std::string cell = cell_text(plan_.arrays[array], race.cell);
        found.push_back({FindingKind::Race,
                         Severity::Error,
                         array,
                         race.second.line,
                         fmt::format("Threads race on {}: {} {} {}{}, and {} {} it{}, with nothing to order them.",
                                     plan_.arrays[array].name, thread_text(plan_, race.first.thread), verb(race.first),
                                     cell, at_line(race.first), thread_text(plan_, race.second.thread),
                                     verb(race.second), at_line(race.second)),
                         race.count,
                         race.cell,
                         {race.first, race.second}});
    }
    for (const auto& [key, read] : unwritten_reads_)
        found.push_back(
            {FindingKind::UninitializedRead,
             Severity::Error,
             key.first,
             key.second,
             fmt::format("{} of shared memory {} read before anything wrote {}: {} reads {}.",
                         counted(read.count, "cell"), read.count == 1 ? "is" : "are", read.count == 1 ? "it" : "them",
                         thread_text(plan_, read.first.thread), cell_text(plan_.arrays[key.first], read.cell)),
             read.count,
             read.cell,
             {read.first}});
    return found;
}

} // namespace threadmap
