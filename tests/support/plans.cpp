#include "support/plans.hpp"

#include "launch/make_plan.hpp"

namespace threadmap::test {

Compiler& compiler() {
    static Compiler shared;
    return shared;
}

std::shared_ptr<const Plan> plan_of(std::string source, const LaunchSpec& spec, const CompileOptions& options) {
    Progress progress;
    const auto code = compiler().compile(
        {.source = {"kernel.cu", std::move(source)}, .options = options, .kernel = spec.kernel, .probe = spec.probe},
        progress);
    return std::make_shared<const Plan>(make_plan(code, spec));
}

} // namespace threadmap::test
