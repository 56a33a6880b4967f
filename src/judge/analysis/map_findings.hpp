// The findings that the record itself shows. Replay only adds their lines.
#pragma once

#include "judge/analysis/finding.hpp"
#include "run/cpu/observer.hpp"

#include <map>

namespace threadmap {

/// Where each array is first written and read, and where accesses to it stray.
class SiteFinder final : public cpu::Observer {
public:
    struct Stray {
        Witness witness;
        s64 offset = 0;
    };

    void access(const cpu::WarpStep& step, const cpu::Access& access) override;

    std::map<u32, int> write_lines;
    std::map<u32, int> read_lines;
    std::map<std::pair<u32, bool>, Stray> first_strays; ///< by array, and whether it writes
};

/// Of a program whose launches were all recorded.
bool is_a_partly_read_input(const Plan& plan, const Array& array, const ArrayRecord& seen);

/// Invalid launches, stray accesses, gaps, unread inputs, and what the faults stand for.
std::vector<Finding> map_findings(const Plan& plan, const Record& record, const std::vector<Fault>& faults,
                                  const SiteFinder& sites);

} // namespace threadmap
