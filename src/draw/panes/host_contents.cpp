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

std::shared_ptr<const FinalContents> with_later_writes(std::shared_ptr<const FinalContents> contents, const Plan& plan,
                                                       u32 array) {
    std::vector<HostWrite> writes;
    std::ranges::copy_if(plan.later, std::back_inserter(writes),
                         [&](const HostWrite& write) { return write.array == array; });
    return std::make_shared<OverwrittenContents>(std::move(contents), std::move(writes));
}

} // namespace threadmap::render
