// Turns PTX instructions into ops. decode.cpp has operands and arithmetic; decode_flow.cpp has memory and control.
#pragma once

#include "run/cpu/program.hpp"

namespace threadmap::cpu {

class Decoder {
public:
    Decoder(const Plan& plan, int kernel, DecodeOptions options);
    Program finish();

private:
    using Operand = ptx::Operand;
    /// Ends the decoding of one instruction.
    struct Unsupported : std::runtime_error {
        using std::runtime_error::runtime_error;
    };

    void allocate(int function);
    void decode_function(int function);
    void decode_instruction();
    void decode_unguarded();

    Register new_register(bool is_wide);
    Register constant(u64 bits, bool is_wide = false);
    Register special(const std::string& name);
    Register input(const Operand& operand, ptx::Type type);
    /// If the register is wider than the type, ops that widen the value follow the instruction's own.
    Register output(const Operand& operand, ptx::Type type);
    const Operand& operand(std::size_t index) const;
    [[noreturn]] void refuse() const;

    Op& emit(Handler run, Register result = {}, std::array<Register, 4> inputs = {});
    void emit_pure(Handler run, Register result, std::array<Register, 4> inputs);
    Op& emit(Control control, Register condition = {});
    Register compute(const Calculation& calculation, std::array<Register, 4> inputs,
                     std::optional<Register> result = {});
    void copy(Register from, Register to);
    /// Starts a branch that is taken unless `condition` is `wanted`; land() ends it.
    u32 skip_unless(Register condition, bool wanted);
    void land(u32 branch);

    void decode_calculation();
    void decode_move();
    void decode_address_conversion();
    void decode_memory();
    void decode_parameter_access(const Operand& address, const std::vector<Operand>& values);
    void decode_atomic(Op& op);
    void decode_call();
    void call(int callee, const Call& call);
    void decode_barrier();
    void decode_warp_sync();
    void decode_product();
    void jump_to(const Operand& label, Control control, Register condition, bool is_negated);

    const Plan& plan_;
    const ptx::Module& module_;
    DecodeOptions options_;
    CallGraph graph_;
    Program program_;
    std::map<std::pair<u64, bool>, Register> constants_;
    Register carry_;

    int function_ = 0;
    const ptx::Instruction* instruction_ = nullptr;
    std::vector<std::pair<u32, int>> jumps_; ///< (op, the instruction that it goes to)
    struct Widening {
        Register from, to;
        ptx::Type type;
    };
    std::vector<Widening> widenings_;
};

} // namespace threadmap::cpu
