// Finds reads of global memory that nothing has set: no copy, no memset and no store.
#pragma once

#include "judge/analysis/finding.hpp"
#include "run/cpu/observer.hpp"

#include <map>
#include <set>

namespace threadmap {

class UnsetReadFinder final : public cpu::Observer {
public:
    UnsetReadFinder(const Plan& plan, const Record& record);

    /// Threads that the record shows to be worth replaying; none if it rules out such a read.
    const std::set<ThreadId>& suspects() const { return suspects_; }
    /// Without every block, a cell that another thread of the launch writes gets the benefit of the doubt.
    bool sees_every_block = false;

    void access(const cpu::WarpStep& step, const cpu::Access& access) override;
    /// A gap among `others` is the same fault, so its message only gains the read.
    void add_findings_to(std::vector<Finding>& others) const;

private:
    struct Watched {
        std::vector<u32> first_launch_set; ///< by the host, for each cell; the greatest u32 if it never is
        std::vector<bool> is_stored;       ///< in this replay
    };

    struct Read {
        Witness witness;
        s64 cell = 0;
        bool is_atomic = false;
        u64 count = 0;
    };

    void watch(u32 array);
    bool may_be_stored_unseen(u32 array, s64 cell, ThreadId reader, const Launch& launch) const;

    const Plan& plan_;
    const Record& record_;
    std::map<u32, std::vector<std::pair<u32, const HostWrite*>>>
        writes_; ///< by array, with the launch that they precede
    std::map<u32, Watched> watched_;
    std::set<ThreadId> suspects_;
    std::map<u32, Read> reads_;
};

} // namespace threadmap
