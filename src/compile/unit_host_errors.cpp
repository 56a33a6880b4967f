// Host code that does not compile against the stand-ins. It becomes a stop, so main is followed as far as that.
#include "compile/unit.hpp"

#include <algorithm>

namespace threadmap {
namespace {

/// To follow "it uses", and to stand inside a string literal.
std::string what_stops(const CompilerMessage& error) {
    const std::string name = error.undefined_name();
    const std::string what = name.empty() ? "code that the stand-ins cannot take (" + error.text + ")"
                                          : name + ", which is undefined or has no stand-in";
    return replace_all(replace_all(what, "\"", "'"), "\\", "/");
}

} // namespace

bool UnitFile::stop_at(const Declaration& function, std::size_t offset, const CompilerMessage& error) {
    const std::vector<std::size_t> starts = outline.statements(function);
    const auto next =
        std::ranges::upper_bound(starts, offset, {}, [&](std::size_t i) { return outline.tokens[i].offset; });
    if (next == starts.begin()) return false;
    const std::size_t first = next[-1];
    const std::size_t start = outline.tokens[first].offset;
    // Across a directive, the stop might lie in a branch that is not compiled.
    if (code.substr(start, offset - start).contains('#')) return false;
    if (std::ranges::any_of(stops, [&](const Stop& stop) { return stop.first <= first && first < stop.end; }))
        return false;
    const std::size_t end = std::min(outline.end_of_statement(first), function.end - 1);
    std::erase_if(stops, [&](const Stop& stop) { return first <= stop.first && stop.first < end; });
    stops.push_back({first, end, "threadmap_unsupported(\"" + what_stops(error) + "\");"});
    return true;
}

bool Unit::set_host_code_aside(UnitFile& file, std::size_t offset, const CompilerMessage& error) {
    const Declaration* const culprit = file.outline.declaration_at(offset);
    if (culprit == nullptr || is_device_code(file, *culprit)) return false;
    if (culprit->body != 0 && offset > file.outline.tokens[culprit->body].offset)
        return file.stop_at(*culprit, offset, error);
    if (culprit->is_member || culprit->names.contains("main")) return false;
    // With its overloads, or a call would pass to one of them. Whatever uses it then becomes a stop.
    bool is_new = false;
    for (UnitFile& each : files_)
        for (const Declaration& other : each.outline.declarations)
            if (&other == culprit || (!other.is_member && !other.names.empty() && other.names == culprit->names))
                is_new |= each.dropped.insert(&other).second;
    return is_new;
}

} // namespace threadmap
