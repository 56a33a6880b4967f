#include "support/process.hpp"

#include <reproc++/run.hpp>

namespace threadmap::test {

Finished run_process(const std::vector<std::string>& command, const std::vector<Setting>& environment,
                     const std::string& folder) {
    // Through env(1), as reproc appends variables without replacing those already set.
    std::vector<std::string> words{"env"};
    for (const Setting& variable : environment) words.push_back(variable.name + "=" + variable.value);
    words.insert(words.end(), command.begin(), command.end());

    reproc::options options;
    options.redirect.in.type = reproc::redirect::discard;
    options.redirect.err.type = reproc::redirect::pipe;
    if (!folder.empty()) options.working_directory = folder.c_str();
    Finished finished;
    const auto [status, error] =
        reproc::run(words, options, reproc::sink::string(finished.out), reproc::sink::string(finished.err));
    if (error) throw std::system_error(error, command.front());
    finished.status = status;
    return finished;
}

} // namespace threadmap::test
