#include "run/gpu/instrument.hpp"

#include "base/resources.hpp"
#include "run/gpu/function_writer.hpp"

#include <fmt/format.h>

namespace threadmap::gpu {

std::string compile_recorder(const RecorderCompiler& compiler, const std::string& name, Progress& progress,
                             bool plain_arrays, recorder::Variant variant) {
    // Relocatable code keeps the functions that nothing calls yet.
    const std::string ptx =
        compiler({name, std::string(resource("kernels/recorder/" + name))},
                 {"-arch=compute_75", "-std=c++17", "-rdc=true", fmt::format("-DPLAIN_ARRAYS={}", plain_arrays),
                  fmt::format("-DVARIANT={}", +variant)},
                 {{"layout.h", std::string(resource("kernels/recorder/layout.h"))}}, progress);
    return replace_all(ptx.substr(ptx.find('\n', ptx.find(".address_size"))), ".visible .func", ".func");
}

std::string ptx_header(int target) {
    const char* version = "9.0"; // the oldest that knows the target, for the sake of old drivers
    if (target <= 90) version = "7.8";
    if (target == 100 || target == 101) version = "8.6";
    if (target == 120) version = "8.7";
    return fmt::format(".version {}\n.target sm_{}\n.address_size 64\n", version, std::max(target, 75));
}

std::string instrument(const Plan& plan, int kernel, std::string_view recorder_ptx, const RunLimits& limits) {
    const CallGraph graph(*plan.code, kernel);
    const u64 stack_bytes = graph.stack_bytes(limits.call_depth);
    std::string prototypes, bodies;
    for (const int function : graph.functions()) {
        FunctionWriter writer(plan, graph, function, limits, stack_bytes);
        if (function != kernel) prototypes += writer.signature() + ";\n";
        bodies += writer.write();
    }
    return ptx_header(plan.code->module.target) + std::string(recorder_ptx) + prototypes + bodies;
}

} // namespace threadmap::gpu
