// The contents of arrays, for NumPy's files.
#pragma once

#include "base/npy.hpp"
#include "run/record/record.hpp"

namespace threadmap {

/// An array's cells after the last launch. Fields of mixed types are saved as doubles.
Npy final_cells(const Plan& plan, const Record& record, u32 array);

/// That for an array's name. With ".count" or ".reads" after it, how often each cell was written or read, and with
/// ".writer" or ".reader", the lowest thread that did, or -1.
Npy dump_of(const Plan& plan, const Record& record, const std::string& what);

} // namespace threadmap
