#include "cli/outputs.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include <filesystem>
#include <fstream>

namespace threadmap::cli {
namespace {

namespace fs = std::filesystem;

struct Output {
    std::string flag;
    std::string path;
    std::string_view ending;
    std::string_view start; ///< of every file of its kind
};

std::vector<Output> outputs_of(const Arguments& arguments) {
    std::vector<Output> outputs;
    if (!arguments.junit.empty()) outputs.push_back({"--junit", arguments.junit, ".xml", "<"});
    for (const Setting& dump : arguments.dumps) outputs.push_back({"--dump", dump.value, ".npy", "\x93NUMPY"});
    if (!arguments.output.empty()) outputs.push_back({"-o", arguments.output}); // its ending chose its kind
    return outputs;
}

/// Through links too. Only a regular file can be lost.
bool are_one_file(const std::string& first, const std::string& second) {
    std::error_code ignored;
    if (fs::exists(first, ignored))
        return fs::is_regular_file(first, ignored) && fs::equivalent(first, second, ignored);
    return whole_path(first) == whole_path(second);
}

bool is_of_another_kind(const Output& output) {
    std::error_code ignored;
    if (!fs::is_regular_file(output.path, ignored) || has_ending(output.path, output.ending)) return false;
    for (const std::string_view ending : {".cu", ".cuh", ".ptx", ".toml", ".h", ".hpp", ".c", ".cpp"})
        if (has_ending(output.path, ending)) return true;
    std::string start(output.start.size(), '\0');
    return fs::file_size(output.path, ignored) > 0 && !output.path.starts_with("/dev/") &&
           !(std::ifstream(output.path, std::ios::binary).read(start.data(), std::ssize(start)) &&
             start == output.start);
}

void require_apart(const std::vector<Output>& outputs, const std::string& input) {
    for (const Output& output : outputs)
        if (are_one_file(output.path, input))
            throw Refusal(fmt::format("{} would replace '{}', which is also an input", output.flag, input),
                          "Give the output another name.");
}

} // namespace

void require_harmless_outputs(const Arguments& arguments) {
    const std::vector<Output> outputs = outputs_of(arguments);
    for (const std::string& input : arguments.inputs) require_apart(outputs, input);
    require_harmless_outputs(arguments, arguments.flags);
    for (auto output = outputs.begin(); output != outputs.end(); ++output) {
        require_writable(output->path);
        if (is_of_another_kind(*output))
            throw Refusal(
                fmt::format("{} would replace '{}', which is no {} file", output->flag, output->path, output->ending),
                fmt::format("{} takes the name of the file to write, such as results{}.", output->flag,
                            output->ending));
        for (auto earlier = outputs.begin(); earlier != output; ++earlier)
            if (are_one_file(earlier->path, output->path))
                throw Refusal(fmt::format("two outputs would both be written to '{}'", output->path));
    }
}

void require_harmless_outputs(const Arguments& arguments, const Job& job) {
    const std::vector<Output> outputs = outputs_of(arguments);
    if (!job.source.path.empty()) require_apart(outputs, job.source.path);
    if (!job.program.input.empty()) require_apart(outputs, job.program.input);
    for (const std::string& source : job.program.with) require_apart(outputs, source);
    for (const std::vector<Setting>* const settings : {&job.launch.fills, &job.expect})
        for (const Setting& setting : *settings)
            if (expects_a_file(setting.value)) require_apart(outputs, setting.value);
}

} // namespace threadmap::cli
