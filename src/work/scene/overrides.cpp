#include "work/scene/overrides.hpp"

#include "base/files.hpp"
#include <algorithm>

namespace threadmap {
namespace {

std::optional<std::array<s64, 3>> plain_dim3(const std::string& text) {
    const std::vector<std::string> pieces = split_list(text);
    std::array<s64, 3> sizes{1, 1, 1};
    if (pieces.empty() || pieces.size() > sizes.size()) return std::nullopt;
    for (std::size_t axis = 0; axis < pieces.size(); ++axis) {
        const auto size = number_from<s64>(pieces[axis]);
        if (!size) return std::nullopt;
        sizes[axis] = *size;
    }
    return sizes;
}

/// Moves into the formula the flags that it can hold, and leaves the rest.
void absorb(Formula& formula, LaunchSpec& flags) {
    std::erase_if(flags.args, [&](const Setting& arg) {
        const auto axis = std::ranges::find(extent_names, arg.name) - extent_names.begin();
        const auto size = number_from<s64>(arg.value);
        if (axis >= formula.rank || !size) return false;
        formula.extent[axis] = *size;
        return true;
    });
    if (const auto block = plain_dim3(flags.block)) {
        formula.block = *block;
        if (std::all_of(block->begin() + block_axes(formula), block->end(), [](s64 size) { return size == 1; }))
            flags.block.clear();
    }
}

void replace_if_given(std::string& value, const std::string& flag) {
    if (!flag.empty()) value = flag;
}

void put_each(std::vector<Setting>& settings, const std::vector<Setting>& flags) {
    for (const Setting& flag : flags) put_setting(settings, flag.name, flag.value);
}

void lay_over(ProgramSpec& program, const ProgramSpec& flags) {
    for (const std::string& source : flags.with)
        if (!std::ranges::contains(program.with, whole_path(source), whole_path)) program.with.push_back(source);
    if (!flags.argv.empty()) program.argv = flags.argv;
    replace_if_given(program.input, flags.input);
    replace_if_given(program.entry, flags.entry);
    replace_if_given(program.executable, flags.executable);
    if (flags.devices != 0) program.devices = flags.devices;
}

} // namespace

Scene with_flags(Scene scene, const Job& flags) {
    LaunchSpec given = flags.launch;
    if (scene.formula) absorb(*scene.formula, given);
    if (scene.formula && given != LaunchSpec{}) {
        scene.job = job_of(scene);
        scene.formula.reset();
    }

    Job& job = scene.job;
    replace_if_given(job.launch.kernel, given.kernel);
    replace_if_given(job.launch.grid, given.grid);
    replace_if_given(job.launch.block, given.block);
    replace_if_given(job.launch.shared, given.shared);
    replace_if_given(job.launch.probe, given.probe);
    put_each(job.launch.args, given.args);
    put_each(job.launch.arrays, given.arrays);
    put_each(job.launch.fills, given.fills);

    put_each(job.compiler.defines, flags.compiler.defines);
    job.compiler.include_dirs.insert(job.compiler.include_dirs.begin(), flags.compiler.include_dirs.begin(),
                                     flags.compiler.include_dirs.end());
    replace_if_given(job.compiler.arch, flags.compiler.arch);
    replace_if_given(job.compiler.ptx, flags.compiler.ptx);
    if (!flags.compiler.parameters.empty()) job.compiler.parameters = flags.compiler.parameters;
    job.compiler.optimized |= flags.compiler.optimized;

    lay_over(job.program, flags.program);
    job.allow.insert(job.allow.end(), flags.allow.begin(), flags.allow.end());
    job.deny.insert(job.deny.end(), flags.deny.begin(), flags.deny.end());
    put_each(job.expect, flags.expect);
    return scene;
}

} // namespace threadmap
