// A routine's arguments in device memory. They are loaded packed, in BLAS's own order, and stored from that form.
#pragma once

#include "context.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace threadmap::runtime {

/// Column by column.
template <class T> struct Matrix {
    const char* name = "";
    const T* cells = nullptr;
    int rows = 0;
    int columns = 0;
    int step = 0;

    Operand operand() const {
        return {name, static_cast<const void*>(cells), rows * sizeof(T), static_cast<u64>(columns), step * sizeof(T)};
    }
    /// What is multiplied by 0 is not read, and may be unset or null.
    std::vector<T> load(T factor = 1) const {
        std::vector<T> packed(static_cast<u64>(rows) * columns);
        if (factor != 0) threadmapLibraryRead(operand(), packed.data());
        return packed;
    }
    void store(const std::vector<T>& packed) const { threadmapLibraryWrite(operand(), packed.data()); }
    int packed_step() const { return std::max(rows, 1); }
};

/// With a negative step it runs backwards, and with 0 one element stands for all.
template <class T> struct Vector {
    const char* name = "";
    const T* cells = nullptr;
    int length = 0;
    int step = 0;

    int size() const { return std::max(length, 0); }
    Matrix<T> as_row() const { return {name, cells, 1, step == 0 ? std::min(size(), 1) : size(), std::abs(step)}; }
    std::vector<T> load(T factor = 1) const {
        std::vector<T> packed = as_row().load(factor);
        if (step < 0) std::ranges::reverse(packed);
        if (step == 0 && length > 0) packed.resize(length, T{packed.front()});
        return packed;
    }
    void store(std::vector<T> packed) const {
        if (step <= 0) std::ranges::reverse(packed);
        as_row().store(packed);
    }
};

/// Alpha, beta and the like: taken from the host at the call, or from the device when the work runs.
template <class T> class Scalar {
public:
    Scalar(const Routine& routine, const char* name, const T* pointer) : on_device_{name, pointer, 1, 1} {
        if (routine.handle != nullptr && routine.handle->pointer_mode == CUBLAS_POINTER_MODE_HOST) value_ = *pointer;
    }
    T load() const { return value_ ? *value_ : on_device_.load().front(); }

private:
    Vector<T> on_device_;
    std::optional<T> value_;
};

/// Chooses between BLAS's functions for float and double.
template <class T, class Single, class Double> constexpr auto for_type(Single* for_floats, Double* for_doubles) {
    if constexpr (std::is_same_v<T, float>)
        return for_floats;
    else
        return for_doubles;
}

} // namespace threadmap::runtime
