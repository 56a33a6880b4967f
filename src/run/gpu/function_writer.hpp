// One function of an instrumented module.
#pragma once

#include "run/gpu/instrument.hpp"

#include <fmt/format.h>

namespace threadmap::gpu {

/// What the functions of one kernel share.
struct KernelSetting {
    const Plan& plan;
    const CallGraph& graph;
    const RecorderCode& recorder;
    RunLimits limits;
    u64 stack_bytes = 0;
    bool pastes_shared_accesses = false;
    bool pastes_other_accesses = false;
};

class FunctionWriter {
public:
    FunctionWriter(const KernelSetting& setting, int index);

    std::string signature() const;
    std::string write();

private:
    using Operand = ptx::Operand;
    using Opcode = ptx::Opcode;
    using Kind = Operand::Kind;
    using Words = std::vector<std::string>;

    /// Before a device function's own parameters: the thread's state, where its frame starts, its depth, the calling
    /// line, a hash of the calls that led to it, the lanes that make the call, and those that are parked.
    static constexpr u64 hidden_bytes = 32;

    template <typename... Arguments> void line(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
        text_ += "\t" + fmt::format(pattern, std::forward<Arguments>(arguments)...) + "\n";
    }
    std::string new_label() { return fmt::format("$T{}", ++labels_); }
    /// Calls the recorder. Each argument starts with its width: "64 %rd1".
    void call_recorder(std::string_view name, const std::vector<std::string>& arguments);
    /// Likewise, for what is marked PASTED. A result is in %t64.
    void paste_recorder(std::string_view name, const std::vector<std::string>& arguments);
    bool is(recorder::Variant variant) const { return setting_.recorder.variant() == variant; }
    /// Sets %site to a hash of this instruction and the calls that led to it.
    void find_site();
    std::string source_line() const;
    Words words_of(int variable) const;
    Words words_of(const std::vector<int>& variables) const;
    u32 bits_of(const Operand& reg) const;

    void write_prologue();
    void write_instruction(int index);
    void write_unguarded();
    void write_exit();
    void write_plain();
    void write_return();
    void count_iteration();
    std::string operand_text(const Operand& operand);
    /// Through %t64, which holds the bits.
    void load_bits(const Operand& from, ptx::Type type);
    void store_bits(const Operand& to);
    // function_memory.cpp
    void write_address_conversion();
    void find_shared_origins();
    int shared_origin_of(const Operand& operand) const;
    void write_memory();
    void write_parameter_access(const Operand& address, const std::vector<Operand>& values);
    // function_sync.cpp
    /// Lanes of one warp at two different barriers would hang the GPU, so they report a Deadlock and leave.
    void require_one_barrier_a_warp();
    /// A lane that its own mask leaves out would end the GPU's context, so it reports a Deadlock and leaves.
    void require_own_lane_in_mask();
    void write_barrier();
    void write_warp_call();
    // function_turns.cpp
    void rank_blocks();
    /// If a block starts at this instruction.
    void begin_block(int instruction);
    void wait_for_turn(u32 rank);
    /// Sets %taken to the running lanes for which it holds.
    void split_lanes(const std::string& condition);
    std::string lanes_here() const { return instruction_->guard ? "%taken" : "%running"; }
    void write_branch(const std::string& condition, int target);
    /// Waiting for a parked lane would hang the GPU, so the count is given up.
    void require_none_parked(const std::string& lanes);
    // function_calls.cpp
    void write_call();
    void write_call_to(int index, const Call& call);

    const KernelSetting& setting_;
    const Plan& plan_;
    const CallGraph& graph_;
    int index_;
    const ptx::Function& function_;
    FrameLayout frame_;
    /// For each register, the shared variable that it was computed from, or -1. It is a hint, and may be wrong.
    std::vector<int> shared_origins_;
    std::map<int, u32> ranks_; ///< for Count, of the blocks by their first instructions
    const ptx::Instruction* instruction_ = nullptr;
    std::string text_;
    int labels_ = 0;
    bool has_loops_ = false;
};

} // namespace threadmap::gpu
