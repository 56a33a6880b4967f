#include "run/gpu/instrument.hpp"

#include "run/gpu/function_writer.hpp"

namespace threadmap::gpu {
namespace {

/// The driver takes about 8 ms to compile a pasted access of shared memory, and 30 ms for any other.
constexpr s64 most_pasted_shared_accesses = 64;
constexpr s64 most_pasted_accesses = 12;

bool may_reach_an_array(const ptx::Instruction& instruction) {
    return class_of(instruction.opcode) == ptx::OpcodeClass::Memory && instruction.space != ptx::Space::Param;
}

} // namespace

bool is_worth_pasting(const Plan& plan) {
    return plan.threads() > u64{1} << 25U;
}

std::string instrument(const Plan& plan, int kernel, const RecorderCode& recorder, const RunLimits& limits) {
    const CallGraph graph(*plan.code, kernel);
    s64 accesses = 0;
    for (const int function : graph.functions())
        accesses += std::ranges::count_if(plan.code->module.functions[function].body, may_reach_an_array);
    const KernelSetting setting{.plan = plan,
                                .graph = graph,
                                .recorder = recorder,
                                .limits = limits,
                                .stack_bytes = graph.stack_bytes(limits.call_depth),
                                .pastes_shared_accesses = accesses <= most_pasted_shared_accesses,
                                .pastes_other_accesses = accesses <= most_pasted_accesses && is_worth_pasting(plan)};
    std::string prototypes, bodies;
    for (const int function : graph.functions()) {
        FunctionWriter writer(setting, function);
        if (function != kernel) prototypes += writer.signature() + ";\n";
        bodies += writer.write();
    }
    return ptx_header(plan.code->module.target, bodies.contains(".e4m3") || bodies.contains(".e5m2")) +
           recorder.declarations() + prototypes + bodies;
}

} // namespace threadmap::gpu
