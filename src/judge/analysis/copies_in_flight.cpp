#include "judge/analysis/copies_in_flight.hpp"

#include "code/ptx/marks.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

constexpr u32 most_threads_of_a_block = 1024;
constexpr s64 word_bytes = 4;

} // namespace

std::span<CopiesInFlight::Word> CopiesInFlight::words_of(const cpu::Access& access, u32 lane) {
    std::vector<Word>& words = words_[access.array];
    const auto first = static_cast<std::size_t>(access.offsets[lane] / word_bytes);
    const std::size_t count = ceil_div<s64>(access.bytes, word_bytes);
    if (words.size() < first + count) words.resize(first + count);
    return std::span(words).subspan(first, count);
}

void CopiesInFlight::start(const cpu::WarpStep& step, const cpu::Access& access, u16 site) {
    threads_.resize(most_threads_of_a_block);
    Copy& copy = copies_[step.warp].emplace_back(access, site);
    copy.access.lanes &= ~std::exchange(copy.access.strays, 0);
    for (const u32 lane : cpu::each_lane(copy.access.lanes)) {
        const auto thread = static_cast<u16>(step.warp * warp_size + lane);
        copy.groups[lane] = threads_[thread].groups;
        std::ranges::fill(words_of(access, lane), Word{++now_, 0, copy.groups[lane], thread, site});
    }
}

/// Whether it was the right mbarrier that was awaited shows in the order of the two accesses.
bool CopiesInFlight::is_in_flight(const Word& word, u32 warp) const {
    return word.started != 0 && (word.signalled == 0 || word.signalled > last_poll_[warp]);
}

std::string CopiesInFlight::what_is_missing(const Plan& plan, const Word& word) const {
    const Thread& thread = threads_[word.thread];
    const std::string start = " The write is an asynchronous copy, which may not have landed: ";
    if (word.signalled != 0) return start + "nothing waits for its mbarrier first.";
    if (thread.last_wait < word.started)
        return start + "a wait such as cp.async.wait_group must come between them, and then a barrier.";
    const std::string wait = "the wait on " + plan.line_name(thread.line_of_last_wait);
    if (word.group >= thread.groups_at_last_wait) return start + "it is not committed to a group before " + wait + ".";
    return fmt::format("{}{} leaves too many groups pending, and may leave at most {}.", start, wait,
                       thread.groups_at_last_wait - word.group - 1);
}

std::optional<CopiesInFlight::Meeting> CopiesInFlight::access(const Plan& plan, const cpu::WarpStep& step,
                                                              const cpu::Access& access, u16 site) {
    if (step.instruction->has(ptx::mark::in_flight)) {
        start(step, access, site);
        return std::nullopt;
    }
    if (threads_.empty()) return std::nullopt;
    if (step.instruction->has(ptx::mark::awaits)) last_poll_[step.warp] = ++now_;
    const auto found = words_.find(access.array);
    if (found == words_.end()) return std::nullopt;
    const std::vector<Word>& words = found->second;
    for (const u32 lane : cpu::each_lane(access.lanes & ~access.strays))
        for (s64 at = access.offsets[lane] / word_bytes;
             at < std::ssize(words) && at * word_bytes < access.offsets[lane] + access.bytes; ++at)
            if (is_in_flight(words[at], step.warp))
                return Meeting{lane, words[at].thread, words[at].site, what_is_missing(plan, words[at])};
    return std::nullopt;
}

void CopiesInFlight::step(const cpu::WarpStep& step, const OnLanding& land) {
    const ptx::Instruction& instruction = *step.instruction;
    threads_.resize(most_threads_of_a_block);
    const std::span threads = std::span(threads_).subspan(u64{step.warp} * warp_size, warp_size);
    if (instruction.has("commit_group")) {
        for (const u32 lane : cpu::each_lane(step.lanes)) ++threads[lane].groups;
        return;
    }
    const bool signals = instruction.has(ptx::mark::signalled);
    const s64 left_pending = instruction.operands.empty() ? -1 : instruction.operands[0].value;
    ++now_;
    for (const u32 lane : cpu::each_lane(step.lanes))
        threads[lane] = {threads[lane].groups, now_, step.line, threads[lane].groups};
    std::erase_if(copies_[step.warp], [&](const Copy& copy) { return copy.access.lanes == 0; });
    for (Copy& copy : copies_[step.warp]) {
        cpu::Access landed = copy.access;
        landed.lanes = 0;
        for (const u32 lane : cpu::each_lane(copy.access.lanes & step.lanes)) {
            if (copy.groups[lane] + left_pending >= threads[lane].groups) continue;
            landed.lanes |= 1U << lane;
            for (Word& word : words_of(landed, lane))
                if (word.thread == step.warp * warp_size + lane && word.group == copy.groups[lane])
                    (signals ? word.signalled : word.started) = signals ? now_ : 0;
        }
        copy.access.lanes &= ~landed.lanes;
        if (landed.lanes != 0) land(landed, copy.site);
    }
}

} // namespace threadmap
