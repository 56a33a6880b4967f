// What one block has started on its shared memory and not yet awaited: copies into it, and bulk copies and wgmmas that
// read it. Each is seen as an access when it starts, and must be taken for one again when it lands. Whatever touches
// its place between the two races with it, unless both read.
#pragma once

#include "run/cpu/observer.hpp"

#include <algorithm>
#include <map>

namespace threadmap {

class CopiesInFlight {
public:
    /// A copy that an access meets.
    struct Meeting {
        u32 lane = 0;   ///< of the access
        u32 thread = 0; ///< the copy's, within the block
        u16 site = 0;
        std::string what_is_missing;
    };
    using OnLanding = std::function<void(const cpu::Access&, u16 site)>;

    /// For every access to shared memory. `site` is the caller's own name for its instruction.
    std::optional<Meeting> access(const Plan& plan, const cpu::WarpStep& step, const cpu::Access& access, u16 site);
    /// A commit, a wait or a signal.
    void step(const cpu::WarpStep& step, const OnLanding& land);
    void barrier() { last_poll_.fill(std::ranges::max(last_poll_)); }
    /// A wgmma that has not landed, with the array that it reads.
    std::optional<std::pair<Meeting, u32>> unawaited_product(const Plan& plan) const;

private:
    /// Each has groups, commits and waits of its own.
    enum Queue : u8 { Copies, BulkStores, Products };

    struct Copy {
        cpu::Access access; ///< with the lanes that have not landed
        u16 site = 0;
        std::array<u32, warp_size> groups{};
        u32 started = 0;
    };
    struct Thread {
        u32 groups = 0; ///< committed so far
        u32 last_wait = 0;
        int line_of_last_wait = 0;
        u32 groups_at_last_wait = 0;
    };
    /// Four bytes of shared memory, with the last copy that writes them, or else that reads them.
    struct Word {
        u32 started = 0; ///< 0 if no copy is on its way
        u32 signalled = 0;
        u32 group = 0;
        u16 thread = 0;
        u16 site = 0;
        Queue queue = Copies;
    };

    static Queue queue_of(const ptx::Instruction& instruction);
    void start(const cpu::WarpStep& step, const cpu::Access& access, u16 site);
    std::optional<Meeting> meet(const Plan& plan, u32 warp, const cpu::Access& access, cpu::AccessKind kind) const;
    std::span<Word> words_of(const cpu::Access& access, u32 lane);
    bool is_in_flight(const Word& word, u32 warp) const;
    std::string missing_wait(const Plan& plan, const Word& word) const;

    std::map<std::pair<u32, cpu::AccessKind>, std::vector<Word>> words_; ///< by array
    std::map<std::pair<Queue, u32>, std::vector<Copy>> copies_;          ///< by warp
    std::array<std::vector<Thread>, Products + 1> threads_;
    u32 now_ = 0;
    std::array<u32, warp_size> last_poll_{}; ///< of an mbarrier, as far as each warp knows
};

} // namespace threadmap
