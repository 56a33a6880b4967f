#include "run/launch/make_plan.hpp"

#include "run/launch/arguments.hpp"
#include "run/launch/choose_kernel.hpp"
#include "run/launch/limits.hpp"
#include "run/launch/variables.hpp"

#include <fmt/format.h>

#include <set>

namespace threadmap {
namespace {

constexpr u64 max_threads = u64{1} << 48U;

Dim3 dim3_from(const std::string& text, const Sizes& sizes, std::string_view flag) {
    std::vector<std::string> pieces = split_list(text);
    if (const std::string_view whole = trim(text);
        pieces.size() == 1 && whole.ends_with(')') && (whole.starts_with('(') || whole.starts_with("dim3(")))
        if (auto inner = split_list(whole.substr(whole.find('(') + 1, whole.size() - whole.find('(') - 2));
            inner.size() > 1)
            pieces = std::move(inner);
    if (pieces.empty() || pieces.size() > 3)
        throw Refusal(fmt::format("{} takes one to three sizes, not '{}'", flag, text));
    pieces.resize(3, "1");
    const auto size = [&](const std::string& piece) {
        const s64 value = sizes.integer(piece, flag);
        if (value < 0) throw Refusal(fmt::format("{}: the size '{}' is negative ({})", flag, piece, value));
        return static_cast<u64>(value);
    };
    return {size(pieces[0]), size(pieces[1]), size(pieces[2])};
}

} // namespace

void require_known_arrays(const Plan& plan, const LaunchSpec& spec) {
    std::set<std::string> known;
    if (!plan.launches.empty())
        for (const Slot& slot : slots_of(*plan.code, plan.code->kernels[plan.launches.front().kernel]))
            if (slot.is_array()) known.insert({slot.name, slot.position});
    for (const debug::Variable& variable : plan.code->debug.variables) known.insert(variable.name);
    for (const auto& [flag, settings] : {std::pair{"--array", &spec.arrays}, {"--fill", &spec.fills}})
        for (const Setting& setting : *settings)
            if (!known.contains(setting.name)) array_named(plan, setting.name, flag);
}

void set_launch_shape(Launch& launch, const LaunchSpec& spec, Sizes sizes) {
    if (!spec.block.empty()) launch.block = dim3_from(spec.block, sizes, "--block");
    for (int axis = 0; axis < 3; ++axis)
        for (const char* name : {"block", "blockDim"})
            sizes.define(fmt::format("{}.{}", name, "xyz"[axis]), static_cast<s64>(launch.block[axis]));
    if (!spec.grid.empty()) launch.grid = dim3_from(spec.grid, sizes, "--grid");
    if (spec.shared.empty()) return;
    const s64 bytes = sizes.integer(spec.shared, "--shared");
    if (bytes < 0) throw Refusal(fmt::format("--shared: the size '{}' is negative", spec.shared));
    launch.dynamic_shared_bytes = bytes;
}

Plan make_plan(const std::shared_ptr<const Compiled>& code, const LaunchSpec& spec) {
    const int index = choose_kernel(*code, spec.kernel);
    const Kernel& kernel = code->kernels[index];
    const std::vector<Sizes> launches = sizes_of(*code, kernel, spec).each_launch();
    Plan plan{.code = code};
    const ArgumentBinder binder(plan, kernel, spec, launches.front());
    for (const Sizes& sizes : launches)
        set_launch_shape(plan.launches.emplace_back(Launch{.kernel = index, .arguments = binder.arguments(sizes)}),
                         spec, sizes);
    finish_plan(plan, spec);
    require_known_arrays(plan, spec);
    return plan;
}

void finish_plan(Plan& plan, const LaunchSpec& spec) {
    std::map<int, u64> static_shared;
    ThreadId next = 0;
    for (Launch& launch : plan.launches) {
        const auto [entry, is_new] = static_shared.try_emplace(launch.kernel);
        if (is_new) entry->second = static_shared_bytes(*plan.code, launch.kernel);
        launch.refusal = why_cuda_refuses(*plan.code, launch, entry->second);
        launch.first_thread = next;
        if (launch.refusal.empty() && launch.grid.volume() > (max_threads - next) / launch.block.volume())
            throw Refusal(fmt::format("the launch has more than the limit of {}", counted(max_threads, "thread")));
        next += launch.threads();
    }
    add_variables(plan, spec);
}

} // namespace threadmap
