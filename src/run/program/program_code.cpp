#include "run/program/program_code.hpp"

#include "base/files.hpp"
#include "code/compile/link.hpp"
#include "code/debug/symbols.hpp"
#include "code/source/outline.hpp"
#include "run/launch/plan.hpp"

#include <algorithm>
#include <future>

namespace threadmap {
namespace {

constexpr std::size_t remembered_builds = 8;

/// CUB's headers bring this one along, and only its device-wide algorithms use it.
bool is_a_placeholder(const Kernel& kernel) {
    return kernel.is_of_a_library && kernel.name.contains("EmptyKernel");
}

bool is_the_users(const Compiled& code, int variable) {
    const ptx::Variable& declared = code.module.variables[variable];
    const std::string name = debug::demangled(declared.name);
    const auto is_in = [&](const char* library) { return name.starts_with(library); };
    return declared.space != ptx::Space::Shared && !declared.is_extern &&
           !code.debug.variables[variable].name.empty() &&
           std::ranges::none_of(std::array{"__", "cuda::", "thrust::", "cub::", "cooperative_groups::"}, is_in);
}

std::vector<u64> parameter_sizes(const Compiled& code, const Kernel& kernel) {
    const ptx::Function& function = code.module.functions[kernel.function];
    std::vector<u64> sizes(function.parameters.size());
    std::ranges::transform(function.parameters, sizes.begin(),
                           [&](int index) { return function.variables[index].size; });
    return sizes;
}

/// The one of `count` things that has the same symbol, or else the only one that is alike; -1 if there is none.
int counterpart(std::size_t count, const std::function<bool(int)>& has_the_symbol,
                const std::function<bool(int)>& is_alike) {
    std::vector<int> alike;
    for (int i = 0; std::cmp_less(i, count); ++i) {
        if (!is_alike(i)) continue;
        if (has_the_symbol(i)) return i;
        alike.push_back(i);
    }
    return alike.size() == 1 ? alike.front() : -1;
}

/// `code` under the names of `built`; unset if it lacks one of the user's kernels or variables.
std::optional<NamedCode> named_as(const Compiled& built, const std::shared_ptr<const Compiled>& code) {
    NamedCode named{code};
    for (const Kernel& kernel : built.kernels) {
        const std::string& symbol = built.module.functions[kernel.function].name;
        const int found = counterpart(
            code->kernels.size(),
            [&](int i) { return code->module.functions[code->kernels[i].function].name == symbol; },
            [&](int i) {
                return code->kernels[i].name == kernel.name &&
                       parameter_sizes(*code, code->kernels[i]) == parameter_sizes(built, kernel);
            });
        if (found < 0 && !is_a_placeholder(kernel)) return std::nullopt;
        if (found >= 0) named.kernels[symbol] = found;
    }
    for (int index = 0; index < std::ssize(built.module.variables); ++index) {
        if (!is_the_users(built, index)) continue;
        const ptx::Variable& variable = built.module.variables[index];
        const std::vector<ptx::Variable>& others = code->module.variables;
        const int found = counterpart(
            others.size(), [&](int i) { return others[i].name == variable.name; },
            [&](int i) {
                return others[i].space == variable.space && others[i].size == variable.size &&
                       others[i].is_managed == variable.is_managed &&
                       code->debug.variables[i].name == built.debug.variables[index].name;
            });
        if (found < 0) return std::nullopt;
        named.variables[variable.name] = found;
    }
    return named;
}

/// Addresses of functions differ between modules, and the plan may hold those that a live launch stored.
bool can_stand_in(const Compiled& optimized, const Compiled& as_written) {
    return !as_written.module.text.contains(".callprototype") && !optimized.module.text.contains(".callprototype");
}

NamedCode live_code(const Compiled& built, const NamedCode& as_written,
                    const std::shared_ptr<const Compiled>& optimized) {
    if (!optimized || !can_stand_in(*optimized, *as_written.code)) return as_written;
    return named_as(built, optimized).value_or(as_written);
}

std::shared_ptr<const Compiled> linked(const CompileRequest& request, const std::vector<Source>& others,
                                       const std::vector<DeviceCode>& device_code, const Compiled* debug_build) {
    std::vector<LinkedPart> parts;
    for (const DeviceCode& part : device_code) {
        const auto other = std::ranges::find(others, part.path, &Source::path);
        parts.push_back({part.ptx, part.ptx_file,
                         other == others.end() ? 0 : static_cast<int>(other - others.begin() + 1) * lines_a_source});
    }
    return link(request, parts, debug_build);
}

bool is_beyond_nvrtc(const BuildRequest& request) {
    const auto has_kernels = [](const Source& other) { return has_ending(other.path, ".cu"); };
    return std::ranges::any_of(request.others, has_kernels) || request.source.text.contains("<thrust/");
}

/// The result, or null if the compiler refuses: the plain build says why, and optimised code can be done without.
template <typename Work> auto started(Work work) {
    return std::async(std::launch::async, [work]() -> decltype(work()) {
        try {
            return work();
        } catch (const Refusal&) {
            return {};
        }
    });
}

} // namespace

std::optional<ProgramCompiler::Built> ProgramCompiler::recall(const BuildRequest& request, const HostText& host,
                                                              Likeness likeness) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(recent_, [&](const Built& built) {
        if (likeness == Likeness::Same) return built.request == request;
        const bool has_right_formats = built.host.prints == host.prints && built.executable->format_mismatches.empty();
        if (built.host.text != host.text || (likeness == Likeness::ButForDeviceCode && !has_right_formats))
            return false;
        BuildRequest edited = built.request;
        edited.source.text = request.source.text;
        return edited == request;
    });
    if (found == recent_.end()) return std::nullopt;
    recent_.splice(recent_.begin(), recent_, found);
    return *found;
}

void ProgramCompiler::remember(Built built) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(recent_, [&](const Built& earlier) { return earlier.request == built.request; });
    recent_.push_front(std::move(built));
    if (recent_.size() > remembered_builds) recent_.pop_back();
}

std::optional<ProgramCode> ProgramCompiler::through_nvrtc(const Built& built, CompileRequest kernels,
                                                          Progress& progress) {
    Names instances;
    for (const Kernel& kernel : built.linked->kernels) {
        if (kernel.is_of_a_library && !is_a_placeholder(kernel)) return std::nullopt;
        if (!kernel.is_of_a_library && kernel.name.contains('<')) instances.insert(kernel.name);
    }
    if (is_beyond_nvrtc(built.request) || built.linked->kernels.empty()) return std::nullopt;
    kernels.kernel = join({instances.begin(), instances.end()}, ";");
    CompileRequest unprobed = kernels;
    unprobed.probe.clear();
    CompileRequest optimized = unprobed;
    optimized.options.optimized = true;
    auto fast = started([&] { return compiler_.compile(optimized, progress); });
    try {
        const std::optional<NamedCode> recorded = named_as(*built.linked, compiler_.compile(kernels, progress));
        const std::optional<NamedCode> plain = named_as(*built.linked, compiler_.compile(unprobed, progress));
        if (!recorded || !plain) return std::nullopt;
        return ProgramCode{built.executable, *recorded, live_code(*built.linked, *plain, fast.get()), nullptr,
                           built.request.others};
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

ProgramCode ProgramCompiler::compile(const BuildRequest& request, const CompileRequest& kernels,
                                     bool may_keep_old_formats, Progress& progress) {
    const HostText host(request.source.text);
    // Asking for the earlier build again shows whether a header has changed since.
    if (const std::optional<Built> earlier = recall(
            request, host, may_keep_old_formats ? Likeness::ButForDeviceCodeAndPrints : Likeness::ButForDeviceCode);
        earlier && builder_.build(earlier->request, progress) == earlier->executable)
        if (std::optional<ProgramCode> code = through_nvrtc(*earlier, kernels, progress)) {
            code->edit = {earlier->host, host};
            return *code;
        }

    BuildRequest for_speed = request;
    for_speed.options.optimized = true;
    const auto optimize = [&] { return builder_.optimized_device_code(for_speed, progress); };
    const std::optional<Built> same = recall(request, host, Likeness::Same);
    std::future<std::vector<DeviceCode>> optimized;
    if (!same && !request.options.optimized && is_beyond_nvrtc(request)) optimized = started(optimize);

    CompileRequest described = kernels;
    described.kernel.clear();
    Built built{request, host, builder_.build(request, progress)};
    if (same && same->executable == built.executable)
        built = *same;
    else
        built.linked = linked(described, request.others, built.executable->device_code, nullptr);
    if (const std::optional<ProgramCode> code = through_nvrtc(built, kernels, progress)) {
        remember(built);
        return *code;
    }
    if (!kernels.probe.empty())
        throw Refusal("--probe needs kernels that compile by themselves, in the program's only source",
                      "Write to an array with the index.");

    if (!built.optimized && !request.options.optimized) {
        const std::vector<DeviceCode> parts = (optimized.valid() ? std::move(optimized) : started(optimize)).get();
        described.options.optimized = true;
        if (!parts.empty()) built.optimized = linked(described, request.others, parts, built.linked.get());
    }
    remember(built);
    const NamedCode as_written = named_as(*built.linked, built.linked).value_or(NamedCode{built.linked});
    return {built.executable, as_written, live_code(*built.linked, as_written, built.optimized), built.optimized,
            request.others};
}

ProgramCode ProgramCompiler::adopt(const std::string& path, bool is_confined, Progress& progress) {
    const std::shared_ptr<const Executable> executable = builder_.adopt(path, is_confined, progress);
    std::vector<Source> sources;
    for (const DeviceCode& part : executable->device_code) {
        Source& source = sources.emplace_back(part.path.empty() ? path : part.path);
        try {
            // The executable names the file, so nothing but a source is read on its word.
            if (has_ending(part.path, ".cu")) source.text = read_text_file(part.path);
        } catch (const Refusal&) {
            continue; // the lines are then given without their text
        }
    }
    const auto has_main = [](const Source& source) { return Outline(source.text).function_named("main") != nullptr; };
    std::ranges::stable_partition(sources, has_main);
    const Source first = sources.empty() ? Source{path} : sources.front();
    const std::vector<Source> others(sources.begin() + (sources.empty() ? 0 : 1), sources.end());
    const std::shared_ptr<const Compiled> code = linked({first}, others, executable->device_code, nullptr);
    const NamedCode named = named_as(*code, code).value_or(NamedCode{code});
    return {executable, named, named, code->module.text.contains(", debug") ? nullptr : code, others};
}

} // namespace threadmap
