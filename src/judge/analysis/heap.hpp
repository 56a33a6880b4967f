// What kernels get from malloc and new lies in one array. This holds each access to its own allocation there.
#pragma once

#include "judge/analysis/sample.hpp"

#include <map>

namespace threadmap {

bool is_the_heap(const Array& array);

/// Throws a Refusal if malloc has failed, as a GPU's heap, which is used again once freed, may well have had room.
void require_room_in_the_heap(const Plan& plan, const Record& record);

class HeapChecker final : public cpu::Observer {
public:
    explicit HeapChecker(const Plan& plan);

    bool has_a_heap() const { return heap_ != no_array; }
    std::vector<Finding> findings() const;

    void access(const cpu::WarpStep& step, const cpu::Access& access) override;

private:
    struct Allocation {
        s64 bytes = 0;
        int line = 0;
        std::optional<int> freed_at;
    };

    void check(const cpu::WarpStep& step, const cpu::Access& access, u32 lane);
    void add(FindingKind kind, const Witness& witness, const std::string& what);

    const Plan& plan_;
    u32 heap_ = no_array;
    std::map<s64, Allocation> allocations_; ///< by start; those of blocks that are not observed are missing
    std::map<std::pair<FindingKind, int>, Finding> by_line_;
};

} // namespace threadmap
