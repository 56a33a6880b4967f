// Two arrays that take turns, of which the host fills only one. The other's border is then never set.
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/sized_calls.hpp"

#include <fmt/format.h>

namespace threadmap {
namespace {

class BufferFiller : SizedCalls {
public:
    using SizedCalls::SizedCalls;

    void fill(u32 second) {
        for (const SizedCall& own : calls_) {
            const Node* const pointer = own.pointers.begin()->first;
            if (pointer == nullptr || allocated_by(own) != second) continue;
            for (const ProgramStep& step : suspect_.plan.program->steps)
                if (step.kind == ProgramStep::Kind::ToDevice && step.launches_done == 0 && step.array &&
                    step.array != second && is_alike(*step.array, second))
                    repeat(step, *own.call, pointer->name, suspect_.plan.arrays[second]);
        }
    }

private:
    /// Then the launches treat them the same way.
    bool is_alike(u32 first, u32 second) const {
        const std::vector<ArrayRecord>& seen = suspect_.outcome.record->arrays;
        return suspect_.plan.arrays[first].bytes() == suspect_.plan.arrays[second].bytes() &&
               seen[first].writes->totals.touched > 0 &&
               seen[first].writes->totals.touched == seen[second].writes->totals.touched;
    }

    void repeat(const ProgramStep& step, const Node& allocation, const std::string& pointer, const Array& second) {
        for (const SizedCall& copy : calls_) {
            const Node& call = *copy.call;
            if (call.name != "cudaMemcpy" || !call.spans_line(step.line) || &call < &allocation) continue;
            const std::string again = fmt::format("cudaMemcpy({}, {}, {}, cudaMemcpyHostToDevice);", pointer,
                                                  suspect_.text_of(call[2]), suspect_.text_of(*copy.size));
            suspect_.propose(Cause::MissingCopy,
                             fmt::format("{} and {} take turns, and no kernel writes their borders. Only one is sent "
                                         "those of the start.",
                                         suspect_.plan.arrays[*step.array].name, second.name),
                             "Copy the same start to " + pointer, suspect_.insertion(call, "", again), true);
        }
    }
};

} // namespace

void propose_filling_both_buffers(Suspect& suspect) {
    if (const std::optional<u32> second = suspect.error(FindingKind::UninitializedRead)->array)
        BufferFiller(suspect).fill(*second);
}

} // namespace threadmap
