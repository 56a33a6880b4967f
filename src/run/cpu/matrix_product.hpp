// mma.sync: a warp multiplies two matrices that lie across its lanes' registers, and adds a third.
#pragma once

#include "run/cpu/program.hpp"

namespace threadmap::cpu {

struct ProductForm {
    enum class Element : u8 { S4, U4, S8, U8, E4m3, E5m2, F16, Bf16, Tf32, F32, S32, F64 };

    u8 rows = 0; ///< the result has 8 columns
    u8 depth = 0;
    Element first{}, second{}, sum{};
    bool saturates = false;

    u32 registers_of_first() const;
    u32 registers_of_second() const;
    u32 registers_of_sum() const;
};

/// Nothing for a form that is not supported.
std::optional<ProductForm> product_form_of(const ptx::Instruction& mma);

/// Op::values has the registers of the three matrices in turn, and Op::offset has the form. The result waits in the
/// interpreter, as an op has no room for so many.
void multiply_matrices(const Op& op, Warp& warp);
s64 as_offset(ProductForm form);
/// Its register number Op::offset.
void take_product(const Op& op, Warp& warp);
/// For either of the two, before it runs.
void follow_product(const Op& op, Warp& warp);

} // namespace threadmap::cpu
