// One function of an instrumented module.
#pragma once

#include "run/gpu/instrument.hpp"

#include <fmt/format.h>

namespace threadmap::gpu {

class FunctionWriter {
public:
    FunctionWriter(const Plan& plan, const CallGraph& graph, int index, const RunLimits& limits, u64 stack_bytes);

    std::string signature() const;
    std::string write();

private:
    using Operand = ptx::Operand;
    using Opcode = ptx::Opcode;
    using Kind = Operand::Kind;
    using Words = std::vector<std::string>;

    /// Before a device function's own parameters: the thread's state, where its frame starts, its depth, the calling
    /// line.
    static constexpr u64 hidden_bytes = 24;

    template <typename... Arguments> void line(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
        text_ += "\t" + fmt::format(pattern, std::forward<Arguments>(arguments)...) + "\n";
    }
    std::string new_label() { return fmt::format("$T{}", ++labels_); }
    /// Calls the recorder. Each argument starts with its width: "64 %rd1".
    void call_recorder(std::string_view name, const std::vector<std::string>& arguments, bool has_result = false);
    std::string source_line() const;
    Words words_of(int variable) const;
    Words words_of(const std::vector<int>& variables) const;
    u32 bits_of(const Operand& reg) const;

    void write_prologue();
    void write_instruction(int index);
    void write_unguarded();
    /// Lanes of one warp at two different barriers would hang the GPU, so they report a Deadlock and leave.
    void require_one_barrier_a_warp();
    /// A lane that its own mask leaves out would end the GPU's context, so it reports a Deadlock and leaves.
    void require_own_lane_in_mask();
    void write_plain();
    void write_return();
    void count_iteration();
    std::string operand_text(const Operand& operand);
    /// Through %t64, which holds the bits.
    void load_bits(const Operand& from, ptx::Type type);
    void store_bits(const Operand& to);
    // function_memory.cpp
    void write_address_conversion();
    void write_memory();
    void write_parameter_access(const Operand& address, const std::vector<Operand>& values);
    // function_calls.cpp
    void write_call();
    void write_call_to(int index, const Call& call);

    const Plan& plan_;
    const CallGraph& graph_;
    int index_;
    const ptx::Function& function_;
    RunLimits limits_;
    FrameLayout frame_;
    u64 stack_bytes_;
    const ptx::Instruction* instruction_ = nullptr;
    std::string text_;
    int labels_ = 0;
    bool has_loops_ = false;
};

} // namespace threadmap::gpu
