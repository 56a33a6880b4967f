#include "judge/trace/touches.hpp"

namespace threadmap {
namespace {

constexpr std::size_t most_touches = std::size_t{1} << 22U;

class TouchLogger final : public cpu::Observer {
public:
    TouchLogger(const Plan& plan, bool is_whole, ThreadId focus)
        : log{.is_whole = is_whole}, plan_(plan), focus_(plan.place_of(focus)) {}

    void access(const cpu::WarpStep& step, const cpu::Access& access) override {
        const bool is_focused = step.launch == focus_.launch && step.block == focus_.block;
        if (has_seen_enough() || (plan_.arrays[access.array].space == Space::Shared && !log.is_whole && !is_focused))
            return;
        add_touches(log.touches, plan_, step, access);
    }

    void end_block(u32 launch, u64 block) override {
        if (!has_seen_enough()) log.blocks.insert(plan_.thread_at(launch, block, 0));
    }

    bool has_seen_enough() const override { return log.touches.size() >= most_touches; }

    TouchLog log;

private:
    const Plan& plan_;
    ThreadPlace focus_;
};

} // namespace

void add_touches(std::vector<Touch>& touches, const Plan& plan, const cpu::WarpStep& step, const cpu::Access& access) {
    for (const u32 lane : cpu::each_lane(access.lanes))
        each_cell(plan.arrays[access.array], access.offsets[lane], access.bytes, [&](s64 cell, u8 /*bytes*/) {
            touches.push_back({step.first_thread + lane, cell, access.array, step.line,
                               access.kind != cpu::AccessKind::Read, (access.strays >> lane & 1U) != 0});
        });
}

TouchLog log_touches(const Plan& plan, const Sample& sample, ThreadId focus, Progress& progress) {
    TouchLogger logger(plan, sample.is_whole(), focus);
    sample.replay(plan, {&logger}, {}, progress);
    logger.log.is_whole &= !logger.has_seen_enough();
    return std::move(logger.log);
}

} // namespace threadmap
