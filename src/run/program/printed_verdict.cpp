#include "run/program/printed_verdict.hpp"

#include "base/text.hpp"

#include <regex>

namespace threadmap {

std::string_view printed_failure(std::string_view output) {
    constexpr std::size_t longest_verdict = 120;
    static const std::regex failure(
        R"(\W*(failed|fail|failure)\W*|\W*(fail|failure)[:!] *(?!0\b|no)\w.*|)"
        R"(\W*(result |test )?(test|verification|validation|check|result)s?\W*(failed|fail)\b(?!\W*0\b).*|)"
        R"(\W*(error\W+|results? )?(mismatch (found |\d+ )?(at|between)|results? (is |are )?(incorrect|wrong))\b.*|)"
        R"(\W*(\w+ ){0,5}(results?|versions|outputs?|arrays|matrices) (do|does)( not|n't) match\W*|)"
        R"(\W*results? ((do|does) not match\b.*|(differ|are different)\W*)|)"
        R"(\W*(found error at|error in (computation[.!]|calculation[.!]|element \d)).*|)"
        R"((?!.*\bno\b)[a-z/ ]+ incorrect!)",
        std::regex::icase);
    for (const std::string_view printed : split(output, '\n'))
        if (const std::string_view words = trim(printed);
            words.size() <= longest_verdict && std::regex_match(words.begin(), words.end(), failure))
            return words;
    return {};
}

} // namespace threadmap
