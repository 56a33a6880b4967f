#include "judge/analysis/copies_in_flight.hpp"

#include "code/ptx/marks.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

constexpr u32 most_threads_of_a_block = 1024;
constexpr s64 word_bytes = 4;

} // namespace

CopiesInFlight::Queue CopiesInFlight::queue_of(const ptx::Instruction& instruction) {
    if (instruction.has(ptx::mark::warpgroup)) return Products;
    return instruction.has("bulk") || instruction.opcode == ptx::Opcode::Ld ? BulkStores : Copies;
}

std::span<CopiesInFlight::Word> CopiesInFlight::words_of(const cpu::Access& access, u32 lane) {
    std::vector<Word>& words = words_[{access.array, access.kind}];
    const auto first = static_cast<std::size_t>(access.offsets[lane] / word_bytes);
    const std::size_t count = ceil_div<s64>(access.bytes, word_bytes);
    if (words.size() < first + count) words.resize(first + count);
    return std::span(words).subspan(first, count);
}

void CopiesInFlight::start(const cpu::WarpStep& step, const cpu::Access& access, u16 site) {
    const Queue queue = queue_of(*step.instruction);
    threads_[queue].resize(most_threads_of_a_block);
    Copy& copy = copies_[{queue, step.warp}].emplace_back(access, site);
    copy.access.lanes &= ~std::exchange(copy.access.strays, 0);
    copy.started = ++now_;
    for (const u32 lane : cpu::each_lane(copy.access.lanes)) {
        const auto thread = static_cast<u16>(step.warp * warp_size + lane);
        copy.groups[lane] = threads_[queue][thread].groups;
        std::ranges::fill(words_of(access, lane), Word{now_, 0, copy.groups[lane], thread, site, queue});
    }
}

/// Whether it was the right mbarrier that was awaited shows in the order of the two accesses.
bool CopiesInFlight::is_in_flight(const Word& word, u32 warp) const {
    return word.started != 0 && (word.signalled == 0 || word.signalled > last_poll_[warp]);
}

std::string CopiesInFlight::missing_wait(const Plan& plan, const Word& word) const {
    constexpr std::array waits{"cp.async.wait_group", "cp.async.bulk.wait_group", "wgmma.wait_group"};
    const Thread& thread = threads_[word.queue][word.thread];
    if (word.signalled != 0) return "nothing waits for its mbarrier first.";
    if (thread.last_wait < word.started)
        return fmt::format("a wait such as {} must come between them{}.", waits[word.queue],
                           word.queue == Products ? "" : ", and then a barrier");
    const std::string wait = "the wait on " + plan.line_name(thread.line_of_last_wait);
    if (word.group >= thread.groups_at_last_wait) return "it is not committed to a group before " + wait + ".";
    return fmt::format("{} leaves too many groups pending, and may leave at most {}.", wait,
                       thread.groups_at_last_wait - word.group - 1);
}

std::optional<CopiesInFlight::Meeting> CopiesInFlight::meet(const Plan& plan, u32 warp, const cpu::Access& access,
                                                            cpu::AccessKind kind) const {
    constexpr std::array openings{" The write is an asynchronous copy, which may not have landed: ",
                                  " The read is an asynchronous copy, which may not have ended: ",
                                  " The read is a wgmma, which may not have ended: "};
    const auto found = words_.find({access.array, kind});
    if (found == words_.end()) return std::nullopt;
    const std::vector<Word>& words = found->second;
    for (const u32 lane : cpu::each_lane(access.lanes & ~access.strays))
        for (s64 at = access.offsets[lane] / word_bytes;
             at < std::ssize(words) && at * word_bytes < access.offsets[lane] + access.bytes; ++at)
            if (const Word& word = words[at]; is_in_flight(word, warp))
                return Meeting{lane, word.thread, word.site, openings[word.queue] + missing_wait(plan, word)};
    return std::nullopt;
}

std::optional<CopiesInFlight::Meeting> CopiesInFlight::access(const Plan& plan, const cpu::WarpStep& step,
                                                              const cpu::Access& access, u16 site) {
    using enum cpu::AccessKind;
    const bool starts = step.instruction->has(ptx::mark::in_flight);
    if (!starts && words_.empty()) return std::nullopt;
    if (step.instruction->has(ptx::mark::awaits)) last_poll_[step.warp] = ++now_;
    std::optional<Meeting> met = starts && access.kind == Write ? std::nullopt : meet(plan, step.warp, access, Write);
    if (!met && access.kind != Read) met = meet(plan, step.warp, access, Read);
    if (starts) start(step, access, site);
    return met;
}

std::optional<std::pair<CopiesInFlight::Meeting, u32>> CopiesInFlight::unawaited_product(const Plan& plan) const {
    for (const auto& [key, copies] : copies_)
        for (const Copy& copy : copies) {
            if (key.first != Products || copy.access.lanes == 0) continue;
            const u32 lane = std::countr_zero(copy.access.lanes);
            const Word word{copy.started, 0,       copy.groups[lane], static_cast<u16>(key.second * warp_size + lane),
                            copy.site,    Products};
            const bool has_waited = threads_[Products][word.thread].last_wait > word.started;
            return {{{lane, word.thread, word.site,
                      has_waited ? missing_wait(plan, word) : "no wgmma.wait_group follows it."},
                     copy.access.array}};
        }
    return std::nullopt;
}

void CopiesInFlight::step(const cpu::WarpStep& step, const OnLanding& land) {
    const ptx::Instruction& instruction = *step.instruction;
    const Queue queue = queue_of(instruction);
    threads_[queue].resize(most_threads_of_a_block);
    const std::span threads = std::span(threads_[queue]).subspan(u64{step.warp} * warp_size, warp_size);
    if (instruction.has("commit_group")) {
        for (const u32 lane : cpu::each_lane(step.lanes)) ++threads[lane].groups;
        return;
    }
    const bool signals = instruction.has(ptx::mark::signalled);
    const s64 left_pending = instruction.operands.empty() ? -1 : instruction.operands[0].value;
    ++now_;
    for (const u32 lane : cpu::each_lane(step.lanes))
        threads[lane] = {threads[lane].groups, now_, step.line, threads[lane].groups};
    std::vector<Copy>& copies = copies_[{queue, step.warp}];
    std::erase_if(copies, [&](const Copy& copy) { return copy.access.lanes == 0; });
    for (Copy& copy : copies) {
        cpu::Access landed = copy.access;
        landed.lanes = 0;
        for (const u32 lane : cpu::each_lane(copy.access.lanes & step.lanes)) {
            if (copy.groups[lane] + left_pending >= threads[lane].groups) continue;
            landed.lanes |= 1U << lane;
            for (Word& word : words_of(landed, lane))
                if (word.thread == step.warp * warp_size + lane && word.group == copy.groups[lane] &&
                    word.queue == queue)
                    (signals ? word.signalled : word.started) = signals ? now_ : 0;
        }
        copy.access.lanes &= ~landed.lanes;
        if (landed.lanes != 0) land(landed, copy.site);
    }
}

} // namespace threadmap
