#include "code/build/build_log.hpp"

#include <algorithm>
#include <regex>

namespace threadmap {
namespace {

using Kind = BuildMessage::Kind;

/// std::regex recurses for each character.
constexpr std::size_t longest_line = 600;
constexpr std::size_t most_errors = 200;

int number_of(const std::ssub_match& digits) {
    return number_from<int>(digits.str()).value_or(0);
}

BuildMessage message_of(const std::string& text) {
    static const std::vector<std::pair<Kind, std::regex>> patterns{
        {Kind::MissingHeader, std::regex("(.+): No such file or directory")},
        {Kind::ForbiddenFile, std::regex("(.+): Permission denied")},
        {Kind::UndefinedName, std::regex(R"re(identifier "(\w+)" is undefined)re")},
        {Kind::UndefinedName,
         std::regex(R"('(\w+)' (?:was not declared|undeclared|does not name a type|has not been).*)")},
        {Kind::MissingMember, std::regex(R"re(.* has no member (?:named )?["'](\w+)["'].*)re")},
        {Kind::MissingMember, std::regex(R"('(\w+)' (?:is not a member of|in namespace).*)")},
        {Kind::UndefinedReference, std::regex("undefined reference to `(.+)'")}};
    for (const auto& [kind, pattern] : patterns)
        if (std::smatch match; std::regex_match(text, match, pattern))
            return {.kind = kind, .subject = match[1], .text = text};
    return {.text = text};
}

/// Reads the log a line at a time.
class ErrorReader {
public:
    explicit ErrorReader(const UserPath& user_path) : user_path_(user_path) {}

    void read(const std::string& line) {
        static const std::regex front_end(R"((\S.*?)\((\d+)\): (?:catastrophic )?error(?: #[\w-]+)?: (.*))");
        static const std::regex host(R"((\S.*?):(\d+)(?::\d+)?: (?:fatal )?error: (.*))");
        static const std::regex linker(
            R"((?:\S*ld: )?(.*?)(?::(\d+))?(?::\(.*?\))?: ((?:undefined reference|multiple definition) [^;]*).*)");
        static const std::regex placeless(R"((?:\S.*?)?(?:[Ee]rror|fatal) *: (.*))");
        static const std::regex instantiation(R"( .* at line (\d+) of (.*?) *)");
        static const std::regex inclusion(R"((?:In file included| +) from (.*?):(\d+)[,:])");
        std::smatch match;
        const auto fits = [&](const std::regex& pattern) { return std::regex_match(line, match, pattern); };
        if (fits(front_end) || fits(host) || fits(linker)) {
            add(match[3], match[1], number_of(match[2]));
        } else if (std::regex_match(line, match, placeless)) {
            if (!line.starts_with("collect2") || errors.empty()) add(match[1], "", 0);
        } else if (std::regex_match(line, match, inclusion)) {
            if (includer_.path.empty() || line.starts_with("In"))
                includer_ = {user_path_(match[1]), number_of(match[2])};
        } else if (!line.starts_with(' ') && !line.empty()) {
            is_within_error_ = false;
        } else if (is_within_error_ && errors.back().place.path.empty()) {
            if (std::regex_match(line, match, instantiation))
                errors.back().place = {user_path_(match[2]), number_of(match[1])};
        }
    }

    std::vector<BuildMessage> errors;

private:
    void add(const std::string& text, const std::string& file, int line) {
        errors.push_back(message_of(text));
        const std::string path = user_path_(file);
        errors.back().place = path.empty() ? includer_ : SourceLine{path, line};
        includer_ = {};
        is_within_error_ = true;
    }

    const UserPath& user_path_;
    SourceLine includer_;
    bool is_within_error_ = false;
};

/// "long int" for "'size_t' {aka 'long int'}" would hide the name that the user wrote, so the first is kept.
std::optional<FormatMismatch> mismatch_in(const std::string& text) {
    static const std::regex wrong(R"(.* expects argument of type '(.*?)'.*, but argument \d+ has type '(.*?)'.*)");
    static const std::regex lacking(R"(.* expects a matching '(.*?)' argument.*)");
    std::smatch match;
    if (std::regex_match(text, match, wrong)) return FormatMismatch{.expected = match[1], .given = match[2]};
    if (std::regex_match(text, match, lacking)) return FormatMismatch{.expected = match[1]};
    // The host compiler sees no device code, so there nvcc's own words count.
    static const std::regex wrong_in_nvcc(
        R"re(.* format string conversion \(expected type "(.*?)".* has type "(.*?)".*)re");
    if (std::regex_match(text, match, wrong_in_nvcc)) return FormatMismatch{.expected = match[1], .given = match[2]};
    if (text == "the format string requires additional arguments") return FormatMismatch{.expected = "argument"};
    if (text.starts_with("too many arguments for format") || text == "the format string ends before this argument")
        return FormatMismatch{.given = "argument"};
    return std::nullopt;
}

} // namespace

std::vector<BuildMessage> errors_in_log(std::string_view log, const UserPath& user_path) {
    ErrorReader reader(user_path);
    for (const std::string_view line : split(log, '\n'))
        if (reader.errors.size() < most_errors) reader.read(std::string(line.substr(0, longest_line)));
    return reader.errors;
}

std::vector<FormatMismatch> format_mismatches_in_log(std::string_view log, const UserPath& user_path) {
    std::vector<FormatMismatch> found;
    for (const std::string_view whole_line : split(log, '\n')) {
        if (!whole_line.contains("[-Wformat") && !whole_line.contains("format string")) continue;
        static const std::regex in_nvcc(R"((\S.*?)\((\d+)\): warning #\d+-D: (.*))");
        static const std::regex warning(R"((\S.*?):(\d+)(?::\d+)?: warning: (.*))");
        const std::string line(whole_line.substr(0, longest_line));
        std::smatch match;
        if (!std::regex_match(line, match, in_nvcc) && !std::regex_match(line, match, warning)) continue;
        std::optional<FormatMismatch> mismatch = mismatch_in(match[3]);
        if (!mismatch) continue;
        mismatch->place = {user_path(match[1]), number_of(match[2])};
        // The two compilers spell types differently.
        const auto is_same = [&](const FormatMismatch& other) {
            const auto is_real = [](const std::string& type) { return type.contains("double"); };
            return other.place == mismatch->place && is_real(other.expected) == is_real(mismatch->expected) &&
                   is_real(other.given) == is_real(mismatch->given) && other.given.empty() == mismatch->given.empty();
        };
        if (!mismatch->place.path.empty() && std::ranges::none_of(found, is_same)) found.push_back(*mismatch);
    }
    return found;
}

} // namespace threadmap
