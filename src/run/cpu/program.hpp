// A kernel and the functions that it calls, decoded into one list of operations on whole warps.
//
// A warp's registers lie in one file, 32 lanes side by side: 4 bytes a lane, or 8 for a 64-bit type. A
// predicate is 0 or 1. Constants, special registers and parameters have places in the file too, so every
// operand is read alike.
#pragma once

#include "run/cpu/calculation.hpp"
#include "run/cpu/observer.hpp"
#include "run/record/frames.hpp"

#include <algorithm>
#include <deque>

namespace threadmap::cpu {

class Warp;
struct Op;
using Handler = void (*)(const Op&, Warp&);
/// The lanes for which a branch's condition holds, active or not.
using Test = LaneMask (*)(const Op&, Warp&);

constexpr u32 narrow_register_bytes = 4 * warp_size;

struct Register {
    u32 offset : 31 = 0; ///< in the register file; 0 is a place that nothing reads
    u32 is_wide : 1 = 0;

    bool operator==(const Register&) const = default;
};

enum class Control : u8 { None, Jump, Branch, Call, Return, Exit, Barrier, WarpSync };
enum class Atomic : u8 { Compute, Exchange, CompareAndSwap, Increment, Decrement };

struct Op {
    Handler run = nullptr;      ///< null if `control` is set
    Handler followed = nullptr; ///< what `run` was, if values are followed
    Test test = nullptr;        ///< of a Branch: its first input, or the comparison in `calculation`
    Register result;
    Register second_result;
    std::array<Register, 4> inputs{};
    Control control = Control::None;
    bool is_negated = false; ///< a Branch's condition
    bool loops = false;      ///< it jumps backwards, or recurses
    bool is_silent = false;  ///< the decoder's own branch, which observers do not see
    bool is_pure = false;    ///< it only sets `result`, from `inputs` alone
    bool is_in_a_loop = false;
    bool is_syncthreads = false; ///< barrier 0, for all threads and with no result
    u32 target = 0;              ///< an op
    /// Where lanes that went different ways stand: the lowest runs first, so that they meet again.
    u32 rank = 0;
    s64 offset = 0;

    // Memory.
    AccessKind access = AccessKind::Read;
    Atomic atomic = Atomic::Compute;
    bool polls = false; ///< a load or an atomic that may be waiting for another thread
    bool is_recorded = true;
    bool is_shared = false;
    bool extends_sign = false;
    u32 element_bytes = 0;
    std::vector<Register> values; ///< of a vector, or of a call

    Calculation calculation;
    int function = 0;
    const ptx::Instruction* instruction = nullptr;
    std::string text; ///< an external function's name
};

inline bool writes_its_values(const Op& op) {
    return op.element_bytes != 0 && op.access != AccessKind::Write;
}

inline bool ends_block(const Op& op) {
    return op.control == Control::Jump || op.control == Control::Branch || op.control == Control::Return ||
           op.control == Control::Exit;
}

inline bool is_a_copy(const Op& op) {
    return op.is_pure && op.calculation.opcode == ptx::Opcode::Mov && op.result.is_wide == op.inputs[0].is_wide;
}

template <typename AnOp, typename Visit> void each_input(AnOp& op, const Visit& visit) {
    std::ranges::for_each(op.inputs, visit);
    if (!writes_its_values(op)) std::ranges::for_each(op.values, visit);
}

template <typename Visit> void each_output(const Op& op, const Visit& visit) {
    visit(op.result);
    visit(op.second_result);
    if (writes_its_values(op)) std::ranges::for_each(op.values, visit);
}

/// A special register that differs between warps or between launches.
struct Special {
    std::string name;
    Register place;
    bool is_the_same_for_all = false; ///< the threads of a launch
};

struct FunctionLayout {
    u32 entry = 0;
    FrameLayout frame;
    std::vector<Register> registers;
    std::vector<std::vector<Register>> words; ///< of each parameter variable, 4 bytes each
};

struct Program {
    const ptx::Module* module = nullptr;
    int kernel = 0;
    std::vector<Op> ops;
    /// Calculations that simplify() took out of `ops`, to run when a Warp is made and when it starts.
    std::vector<Op> once_a_launch;
    std::vector<Op> once_a_warp;
    std::map<int, FunctionLayout> functions;
    u32 file_bytes = 0;
    std::vector<std::pair<Register, u64>> constants;
    std::vector<Special> specials;
    std::vector<u32> shared_arrays; ///< those that it can reach, ascending
};

struct DecodeOptions {
    bool reports_instructions = false;
    bool keeps_variables = false; ///< in the registers that the debug information names
    bool follows_values = false;
    bool keeps_branches = true; ///< for observers to see
};

/// `kernel` is into ptx::Module::functions. Throws a Refusal for an instruction that is not supported.
Program decode(const Plan& plan, int kernel, DecodeOptions options);

void simplify(Program& program, bool keeps_branches);
/// Sends each part of an `a && b` or an `a || b` straight to where the whole leads. Returns the jumps that this leaves
/// idle, which must be taken out.
std::vector<u32> shorten_conditions(Program& program);
/// Makes a copy of each calculation whose result a register already holds.
void reuse_calculations(Program& program);
/// Leaves copies of a register to itself.
void coalesce_registers(Program& program, const std::function<bool(Register)>& may_move);

/// Where a jump or a branch may go; nowhere for any other op.
std::vector<u32> targets_of(const std::vector<Op>& ops, u32 index);
/// How often each op, and the place after the last, is such a target.
std::vector<u32> arrivals_at(const std::vector<Op>& ops);

/// Sets Op::rank, Op::loops and Op::is_in_a_loop for the ops [begin, end) of one function.
void rank_ops(std::vector<Op>& ops, u32 begin, u32 end);

/// Vector code for the commonest calculations, and otherwise a loop over evaluate().
Handler handler_for(const Calculation& calculation, bool has_second_result);

/// Of a predicate.
Test plain_test();
/// Null unless a branch can make this comparison itself.
Test test_for(const Calculation& comparison);

/// As handler_for, for a load, a store or an atomic, which access_memory defines.
Handler handler_for_access(const Op& op);

// The handlers that are not calculations.
void access_memory(const Op& op, Warp& warp);
void take_local_address(const Op& op, Warp& warp);
void convert_shared_to_generic(const Op& op, Warp& warp);
void convert_generic_to_shared(const Op& op, Warp& warp);
void test_space(const Op& op, Warp& warp);
void call_external(const Op& op, Warp& warp);
void raise_fault(const Op& op, Warp& warp);
void save_registers(const Op& op, Warp& warp);
void restore_registers(const Op& op, Warp& warp);
void read_active_mask(const Op& op, Warp& warp);
void read_clock(const Op& op, Warp& warp);
void report_fence(const Op& op, Warp& warp);
void report_copy_step(const Op& op, Warp& warp);
void report_instruction(const Op& op, Warp& warp);
/// Runs Op::followed, and moves the taints as it moves values.
void follow_values(const Op& op, Warp& warp);
/// Joins two 32-bit places into a wide one, and the reverse.
void join_words(const Op& op, Warp& warp);
void split_words(const Op& op, Warp& warp);

} // namespace threadmap::cpu
