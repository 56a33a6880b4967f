#include "draw/panes/host_contents.hpp"

#include <cstring>

namespace threadmap::render {
namespace {

class OverwrittenContents : public FinalContents {
public:
    OverwrittenContents(std::shared_ptr<const FinalContents> before, std::vector<HostWrite> writes)
        : before_(std::move(before)), writes_(std::move(writes)) {}

    void read(u64 byte_offset, std::span<u8> out) const override {
        before_->read(byte_offset, out);
        for (const HostWrite& write : writes_) {
            const u64 begin = std::max(byte_offset, write.byte_offset);
            const u64 end = std::min(byte_offset + out.size(), write.byte_offset + write.bytes->size());
            if (begin < end)
                std::memcpy(&out[begin - byte_offset], &(*write.bytes)[begin - write.byte_offset], end - begin);
        }
    }

private:
    std::shared_ptr<const FinalContents> before_;
    std::vector<HostWrite> writes_;
};

} // namespace

Life life_at(const Plan& plan, u32 array, std::size_t step) {
    const std::vector<ProgramStep>& steps = plan.program->steps;
    std::optional<Life> life;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (steps[i].array != array) continue;
        const bool is_done = i <= step;
        if (steps[i].kind == ProgramStep::Kind::Allocate && (is_done || !life))
            life = is_done ? Life::Allocated : Life::Unallocated;
        if (steps[i].kind == ProgramStep::Kind::Free && is_done) life = Life::Freed;
    }
    return life.value_or(Life::Allocated);
}

std::vector<CellRange> cells_filled_by_host(const Plan& plan, u32 index, bool with_later_writes) {
    const Array& array = plan.arrays[index];
    const auto cells = static_cast<s64>(array.cells());
    if (!array.starts_unset) return {{0, cells}};
    std::vector<CellRange> ranges;
    const auto add_bytes = [&](u64 offset, u64 count) {
        if (count == 0 || offset >= array.bytes()) return;
        const s64 last = array.cell_at(static_cast<s64>(offset + count - 1));
        ranges.push_back({array.cell_at(static_cast<s64>(offset)), std::min(last + 1, cells)});
    };
    const auto add_writes = [&](const std::vector<HostWrite>& writes) {
        for (const HostWrite& write : writes)
            if (write.array == index) add_bytes(write.byte_offset, write.bytes->size());
    };
    if (array.contents.bytes) add_bytes(0, array.contents.bytes->size());
    for (const Launch& launch : plan.launches) add_writes(launch.before);
    add_writes(plan.after);
    if (with_later_writes) add_writes(plan.later);
    return merged_ranges(std::move(ranges));
}

std::shared_ptr<const FinalContents> with_later_writes(std::shared_ptr<const FinalContents> contents, const Plan& plan,
                                                       u32 array) {
    std::vector<HostWrite> writes;
    std::ranges::copy_if(plan.later, std::back_inserter(writes),
                         [&](const HostWrite& write) { return write.array == array; });
    return std::make_shared<OverwrittenContents>(std::move(contents), std::move(writes));
}

std::vector<CellRange> merged_ranges(std::vector<CellRange> ranges) {
    std::ranges::sort(ranges, {}, &CellRange::begin);
    std::vector<CellRange> merged;
    for (const CellRange range : ranges) {
        if (merged.empty() || merged.back().end < range.begin) merged.push_back(range);
        merged.back().end = std::max(merged.back().end, range.end);
    }
    return merged;
}

bool overlaps(const std::vector<CellRange>& ranges, s64 first, s64 last) {
    const auto next = std::ranges::upper_bound(ranges, first, {}, &CellRange::end);
    return next != ranges.end() && next->begin <= last;
}

} // namespace threadmap::render
