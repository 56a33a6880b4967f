#include "run/program/host_text.hpp"

#include "code/source/outline.hpp"

#include <algorithm>

namespace threadmap {
namespace {

bool is_only_for_the_device(const Outline& at, const Declaration& function) {
    return function.body != 0 && at.is_marked(function, {"__global__", "__device__"}) &&
           !at.is_marked(function, {"__host__", "constexpr", "auto"});
}

} // namespace

HostText::HostText(std::string_view source) {
    const Outline at(source);
    std::size_t copied = 0;
    for (const Declaration& function : at.declarations) {
        if (!is_only_for_the_device(at, function) || at.tokens[function.body].offset < copied) continue;
        const std::size_t open = at.tokens[function.body].offset;
        const std::size_t close = at.tokens[function.end - 1].offset;
        const std::string_view body = source.substr(open, close - open);
        // These reach beyond the body.
        if (body.contains("#define") || body.contains("#undef") || body.contains("#include")) continue;
        text += source.substr(copied, open - copied);

        for (std::size_t i = function.body; i < function.end; ++i)
            if (at[i] == "printf") prints += at.text_of(i, std::min(closing_bracket(at.tokens, i + 1), function.end));
        copied = close;
        body_ends.push_back(at.tokens[function.end - 1].line);
    }
    text += source.substr(copied);
}

int HostText::line_in(const HostText& edited, int line) const {
    const std::size_t bodies_before = std::ranges::upper_bound(body_ends, line) - body_ends.begin();
    if (bodies_before == 0 || edited.body_ends.size() != body_ends.size()) return line;
    return line + edited.body_ends[bodies_before - 1] - body_ends[bodies_before - 1];
}

} // namespace threadmap
