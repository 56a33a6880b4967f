#include "cli/program_words.hpp"

#include "base/diagnostic.hpp"
#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <unistd.h>

namespace threadmap::cli {
namespace {

bool is_a_program(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

std::string found_along_path(const std::string& name) {
    const char* const folders = std::getenv("PATH");
    for (const std::string_view folder : split(folders != nullptr ? folders : "/bin:/usr/bin", ':'))
        if (std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name); is_a_program(path))
            return path;
    throw Refusal(fmt::format("there is no program called '{}' in PATH", name),
                  is_a_program(name) ? fmt::format("For the one in this folder, write ./{}.", name) : "");
}

} // namespace

ProgramWords sort_words(const std::vector<std::string>& command_line) {
    constexpr std::string_view joined = "--argv=";
    ProgramWords words;
    for (std::size_t i = 1; i < command_line.size(); ++i) {
        const std::string_view word = command_line[i];
        if (word == "--") {
            const bool is_run = std::ranges::contains(words.own, "run");
            std::ranges::copy(std::span(command_line).subspan(is_run ? i + 1 : i),
                              std::back_inserter(is_run ? words.command : words.own));
            break;
        }
        if (word == "--argv" && i + 1 < command_line.size())
            words.argv.emplace_back(command_line[++i]);
        else if (word.starts_with(joined))
            words.argv.emplace_back(word.substr(joined.size()));
        else
            words.own.emplace_back(word);
    }
    return words;
}

std::string find_program(const std::string& name) {
    if (has_ending(name, ".cu") || has_ending(name, ".toml"))
        throw Refusal(fmt::format("run takes a program that is already built, and '{}' is not one", name),
                      fmt::format("`threadmap check {}` builds and runs it.", name));
    if (!name.contains('/')) return found_along_path(name);
    std::error_code ignored;
    if (!std::filesystem::exists(name, ignored)) throw Refusal(fmt::format("there is no program '{}'", name));
    if (!is_a_program(name)) throw Refusal(fmt::format("'{}' is no executable file", name));
    return name;
}

} // namespace threadmap::cli
