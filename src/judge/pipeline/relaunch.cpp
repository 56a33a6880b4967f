#include "judge/pipeline/relaunch.hpp"

#include "code/module/compiled.hpp"
#include "run/launch/address.hpp"
#include "run/launch/make_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

bool take_the_same_parameters(const Compiled& first_code, const Kernel& first, const Compiled& second_code,
                              const Kernel& second) {
    return std::ranges::equal(first.parameters, second.parameters, [&](const Parameter& a, const Parameter& b) {
        const debug::Type& one = first_code.debug.types[a.type];
        const debug::Type& other = second_code.debug.types[b.type];
        return one.kind == other.kind && one.size == other.size &&
               (one.kind != debug::Type::Kind::Scalar || is_float(one.scalar) == is_float(other.scalar));
    });
}

int counterpart(const Compiled& from, const Kernel& kernel, const Compiled& code) {
    auto found = std::ranges::find_if(code.kernels, [&](const Kernel& other) {
        return other.name == kernel.name && take_the_same_parameters(from, kernel, code, other);
    });
    if (found == code.kernels.end() && code.kernels.size() == 1) found = code.kernels.begin();
    if (found == code.kernels.end() || !take_the_same_parameters(from, kernel, code, *found))
        throw Refusal(Diagnostic{.message = fmt::format("no kernel here takes the parameters of {}", kernel.name),
                                 .file = code.request.source.path,
                                 .hint = "Give it one kernel, with parameters of the same types in the same order."});
    return static_cast<int>(found - code.kernels.begin());
}

} // namespace

Plan relaunch(const Plan& plan, const std::shared_ptr<const Compiled>& code, const LaunchSpec& spec) {
    Plan result{.code = code,
                .arrays = plan.arrays,
                .array_in_place = plan.array_in_place,
                .launches = plan.launches,
                .program = plan.program,
                .after = plan.after};
    for (Launch& launch : result.launches)
        launch.kernel = counterpart(*plan.code, plan.code->kernels[launch.kernel], *code);
    finish_plan(result, spec);
    return result;
}

} // namespace threadmap
