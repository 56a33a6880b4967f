// A set of an array's cells, described in the array's own coordinates.
#pragma once

#include "run/record/record.hpp"

namespace threadmap {

class Region {
public:
    explicit Region(const Array& array);

    /// Ranges must come in ascending order.
    void add(CellRange range);

    u64 cells() const { return cells_; }
    std::optional<s64> first_cell() const { return first_; }
    /// The indices that occur along one entry of Array::shape(), ascending.
    std::vector<CellRange> along(std::size_t axis) const;
    /// Whether it holds every combination of them.
    bool is_a_product() const;
    /// "columns 48-49 of every row"; for a region that is no product, one that holds it.
    std::string text() const;

private:
    std::string axis_text(std::size_t axis) const;

    const Array& array_;
    std::vector<u64> shape_;
    std::vector<std::vector<CellRange>> indices_; ///< unsorted until they are merged
    u64 cells_ = 0;
    std::optional<s64> first_;
};

/// Splits an array into the cells that a plane touched and the rest. Declared padding is in neither.
struct Partition {
    Partition(const Array& array, const Plane& plane);

    Region touched;
    Region untouched;

    /// Of the untouched cells, in whichever way is shorter.
    std::string untouched_text() const;
};

/// Whether the touched cells could be those of a slip in an index, a guard or a grid, which leaves runs of a few
/// lengths at a few spacings: one for each axis, and the ends.
bool is_regular(const Array& array, const Plane& plane);

} // namespace threadmap
