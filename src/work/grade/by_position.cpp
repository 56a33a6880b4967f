#include "work/grade/by_position.hpp"

#include <algorithm>

namespace threadmap {
namespace {

/// Members (".x") and the names of axes ("x:") are not parameters, whatever they are called.
std::string renamed(std::string_view text, const std::vector<Setting>& positions, bool has_axis_names = false) {
    std::string result;
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t end = std::max<std::size_t>(
            at + 1, std::find_if_not(text.begin() + at, text.end(), is_word_character) - text.begin());
        const std::string_view word = text.substr(at, end - at);
        const bool is_member = result.ends_with('.') && !result.ends_with("..");
        const bool is_axis = has_axis_names && trim(text.substr(end)).starts_with(':');
        const std::string* position = is_member || is_axis ? nullptr : find_setting(positions, word);
        result += position != nullptr ? *position : word;
        at = end;
    }
    return result;
}

} // namespace

std::vector<Renaming> positions_of(const Compiled& code, const Kernel& kernel) {
    std::vector<Renaming> renamings;
    renamings.reserve(kernel.parameters.size());
    for (const Parameter& parameter : kernel.parameters)
        renamings.push_back({{parameter.name, "#" + std::to_string(renamings.size() + 1)},
                             code.debug.types[parameter.type].kind == debug::Type::Kind::Pointer});
    return renamings;
}

Scene with_parameters_renamed(Scene scene, const std::vector<Renaming>& renamings) {
    std::vector<Setting> all;
    std::vector<Setting> values; // an array called x must not capture the coordinate x
    for (const Renaming& renaming : renamings) {
        all.push_back(renaming.names);
        if (!renaming.is_a_pointer) values.push_back(renaming.names);
    }
    const auto rename_args = [&](std::vector<Setting>& args) {
        for (Setting& arg : args) arg = {renamed(arg.name, all), renamed(arg.value, values)};
    };

    LaunchSpec& launch = scene.job.launch;
    for (std::string* sizes : {&launch.grid, &launch.block, &launch.shared}) *sizes = renamed(*sizes, values);
    rename_args(launch.args);
    for (std::vector<Setting>& size : scene.sizes) rename_args(size);
    for (Setting& array : launch.arrays) array = {renamed(array.name, all), renamed(array.value, all, true)};
    for (Setting& fill : launch.fills) fill.name = renamed(fill.name, all);
    for (Setting& expect : scene.job.expect)
        expect = {renamed(expect.name, all),
                  expects_a_file(expect.value) ? expect.value : renamed(expect.value, values)};
    for (std::vector<std::string>* const list : {&scene.job.allow, &scene.job.deny})
        for (std::string& entry : *list)
            if (const auto colon = entry.find(':'); colon != std::string::npos)
                entry = entry.substr(0, colon) + renamed(entry.substr(colon), all);
    return scene;
}

} // namespace threadmap
