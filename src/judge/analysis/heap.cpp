#include "judge/analysis/heap.hpp"

#include "base/diagnostic.hpp"
#include "code/ptx/marks.hpp"

#include <fmt/format.h>

#include <array>
#include <ranges>

namespace threadmap {
namespace {

/// On either side of an allocation, as kernels/device_runtime/heap.ptx leaves them.
constexpr s64 spare_bytes = 32;

} // namespace

bool is_the_heap(const Array& array) {
    return array.symbol == ptx::heap_symbol;
}

void require_room_in_the_heap(const Plan& plan, const Record& record) {
    const auto heap = std::ranges::find_if(plan.arrays, is_the_heap);
    const auto count = std::ranges::find(plan.arrays, ptx::heap_use_symbol, &Array::symbol);
    if (heap == plan.arrays.end() || count == plan.arrays.end()) return;
    std::array<u8, sizeof(u64)> used{};
    record.arrays[count - plan.arrays.begin()].contents->read(0, used);
    if (load_bits(Scalar::U64, used.data()) > heap->bytes())
        throw Refusal("the kernels take more than the limit of " + byte_size(heap->bytes()) + " from malloc and new",
                      "What is freed counts too, and each call takes 64 bytes more. Try a smaller launch.");
}

HeapChecker::HeapChecker(const Plan& plan) : plan_(plan) {
    if (const auto heap = std::ranges::find_if(plan.arrays, is_the_heap); heap != plan.arrays.end())
        heap_ = heap - plan.arrays.begin();
}

std::vector<Finding> HeapChecker::findings() const {
    return by_line_ | std::views::values | std::ranges::to<std::vector>();
}

void HeapChecker::add(FindingKind kind, const Witness& witness, const std::string& what) {
    Finding& finding = by_line_[{kind, witness.line}];
    if (finding.count++ > 0) return;
    finding = {.kind = kind,
               .line = witness.line,
               .message = fmt::format("{} {}.", capitalised(thread_text(plan_, witness.thread)), what),
               .count = 1,
               .witnesses = {witness}};
}

void HeapChecker::check(const cpu::WarpStep& step, const cpu::Access& access, u32 lane) {
    const bool frees = step.instruction->has(ptx::mark::frees);
    const Witness witness{step.first_thread + lane, step.line, access.kind != cpu::AccessKind::Read};
    const auto after = allocations_.upper_bound(access.offsets[lane] + spare_bytes);
    if (after == allocations_.begin()) return;
    auto& [start, allocation] = *std::prev(after);
    const s64 within = access.offsets[lane] - start;
    if (within >= allocation.bytes + spare_bytes) return;
    const char* const verb = frees ? "frees" : (witness.writes ? "writes" : "reads");
    const auto name = [&] {
        return fmt::format("the {} allocated on {}", counted(allocation.bytes, "byte"),
                           plan_.line_name(allocation.line));
    };
    if (allocation.freed_at)
        add(FindingKind::UseAfterFree, witness,
            fmt::format("{} {}, which {} has freed", verb, name(), plan_.line_name(*allocation.freed_at)));
    else if (frees ? within != 0 : within < 0 || within + access.bytes > allocation.bytes)
        add(frees ? FindingKind::ApiError : FindingKind::OutOfBounds, witness,
            fmt::format("{} at byte {} of {}", verb, within, name()));
    else if (frees)
        allocation.freed_at = step.line;
}

void HeapChecker::access(const cpu::WarpStep& step, const cpu::Access& access) {
    if (access.array != heap_) {
        if (has_a_heap() && step.instruction->has(ptx::mark::frees))
            add(FindingKind::ApiError, {step.first_thread + std::countr_zero(access.lanes), step.line},
                "frees " + plan_.arrays[access.array].name + ", which no kernel has allocated");
        return;
    }
    const bool starts = step.instruction->has(ptx::mark::allocates);
    const bool ends = step.instruction->has(ptx::mark::allocates_to);
    for (const u32 lane : cpu::each_lane(access.lanes)) {
        const s64 offset = access.offsets[lane];
        if (starts) {
            allocations_[offset] = {.line = step.line};
        } else if (const auto after = allocations_.upper_bound(offset); ends && after != allocations_.begin()) {
            std::prev(after)->second.bytes = offset - std::prev(after)->first;
        } else {
            check(step, access, lane);
        }
    }
}

} // namespace threadmap
