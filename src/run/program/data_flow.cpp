#include "run/program/data_flow.hpp"

#include <map>

namespace threadmap {

void DataFlow::note_launch(const Effects& effects) {
    Step step;
    for (const Effects::Use& use : effects.uses) {
        if (use.reads) step.read.push_back(use.array);
        if (use.writes) step.written.push_back(use.array);
    }
    if (!effects.printed.empty()) seen_.insert(step.read.begin(), step.read.end());
    steps_.insert(std::move(step));
}

std::set<u32> DataFlow::arrays_that_count() const {
    std::map<u32, std::vector<const Step*>> writers;
    for (const Step& step : steps_)
        for (const u32 array : step.written) writers[array].push_back(&step);
    std::set<u32> arrays = seen_;
    std::set<const Step*> followed;
    for (std::vector<u32> open(seen_.begin(), seen_.end()); !open.empty();) {
        const u32 array = open.back();
        open.pop_back();
        for (const Step* const step : writers[array]) {
            if (!followed.insert(step).second) continue;
            for (const u32 source : step->read)
                if (arrays.insert(source).second) open.push_back(source);
        }
    }
    return arrays;
}

} // namespace threadmap
