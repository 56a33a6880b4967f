// The asynchronous copies of one block that may not have landed. Each is seen as a store when it starts, and must be
// taken for a store again when it is awaited. Whatever touches its place between the two races with it.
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

private:
    struct Copy {
        cpu::Access access; ///< with the lanes that have not landed
        u16 site = 0;
        std::array<u32, warp_size> groups{};
    };
    struct Thread {
        u32 groups = 0; ///< committed so far
        u32 last_wait = 0;
        int line_of_last_wait = 0;
        u32 groups_at_last_wait = 0;
    };
    /// Four bytes of a copy's destination.
    struct Word {
        u32 started = 0; ///< 0 if no copy is on its way
        u32 signalled = 0;
        u32 group = 0;
        u16 thread = 0;
        u16 site = 0;
    };

    void start(const cpu::WarpStep& step, const cpu::Access& access, u16 site);
    std::span<Word> words_of(const cpu::Access& access, u32 lane);
    bool is_in_flight(const Word& word, u32 warp) const;
    std::string what_is_missing(const Plan& plan, const Word& word) const;

    std::map<u32, std::vector<Word>> words_;  ///< by array
    std::map<u32, std::vector<Copy>> copies_; ///< by warp
    std::vector<Thread> threads_;
    u32 now_ = 0;
    std::array<u32, warp_size> last_poll_{}; ///< of an mbarrier, as far as each warp knows
};

} // namespace threadmap
