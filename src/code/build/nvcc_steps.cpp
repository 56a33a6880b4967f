#include "code/build/nvcc_steps.hpp"

#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

// The device's reading takes the module's id from the host's. Here it makes its own, and is repeated if that differs.
constexpr std::string_view script = R"({settings}
{{ {preprocess_host} && {read_host}; }} >{stem}.log 2>&1 &
{preprocess_device} && {read_device_alone}
device=$?
wait $! || {{ cat {stem}.log >&2; exit 1; }}
[ $device = 0 ] || exit 1
set -e
read -r host_id <{stem}.module_id || :
read -r device_id <{stem}.device_id || :
[ "$host_id" = "$device_id" ] || {read_device}
{rest}
)";

} // namespace

std::optional<std::string> steps_side_by_side(std::string_view dry_run, const std::string& stem) {
    constexpr std::string_view mark = "#$ ";
    std::string settings;
    std::vector<std::string> steps;
    for (std::string_view line : split(dry_run, '\n')) {
        if (!line.starts_with(mark)) continue;
        line.remove_prefix(mark.size());
        const std::string_view name = line.substr(0, line.find('='));
        if (std::ranges::all_of(name, is_word_character) && name.size() < line.size())
            settings += fmt::format("export {}='{}'\n", name,
                                    replace_all(std::string(line.substr(name.size() + 1)), "'", "'\\''"));
        else if (!line.starts_with("rm "))
            steps.emplace_back(line);
    }
    const std::string id_flag = fmt::format("--module_id_file_name \"{}.module_id\"", stem);
    if (steps.size() < 5 || !steps[1].starts_with("cudafe++") || !steps[3].contains("cicc\"") ||
        !steps[3].contains(id_flag))
        return std::nullopt;
    const std::string own_id_flag = fmt::format("--gen_module_id_file --module_id_file_name {}.device_id", stem);
    return fmt::format(script, fmt::arg("settings", settings), fmt::arg("stem", stem),
                       fmt::arg("preprocess_host", steps[0]), fmt::arg("read_host", steps[1]),
                       fmt::arg("preprocess_device", steps[2]), fmt::arg("read_device", steps[3]),
                       fmt::arg("read_device_alone", replace_all(steps[3], id_flag, own_id_flag)),
                       fmt::arg("rest", join({steps.begin() + 4, steps.end()}, "\n")));
}

} // namespace threadmap
