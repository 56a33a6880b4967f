#include "run/launch/size_names.hpp"

#include "base/text.hpp"
#include "code/syntax/size_constants.hpp"

#include <algorithm>

namespace threadmap {
namespace {

std::string lowered(std::string_view name) {
    return lower_case(name.substr(name.rfind('.') + 1));
}

bool has_any(std::string_view name, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [lower = lowered(name)](std::string_view part) { return lower.contains(part); });
}

bool is_a_bound(const Outline& at, std::string_view name) {
    for (std::size_t i = 1; i < at.tokens.size(); ++i)
        if (at[i] == name && (at[i - 1] == "<" || at[i - 1] == ">=" || at[i - 1] == "<=")) return true;
    return false;
}

/// A reduction whose first step is `if (t < 256)` needs 512 threads.
s64 block_for_unrolled_steps(const Outline& at) {
    s64 threads = 32;
    for (std::size_t i = 1; i < at.tokens.size(); ++i)
        if (at[i - 1] == "<" && at[i + 1] == ")" && Names{"32", "64", "128", "256", "512"}.contains(at[i]))
            threads = std::max(threads, 2 * number_from<s64>(at[i]).value_or(0));
    return threads;
}

bool names_an_extent(std::string_view name) {
    static const Names short_ones{"n", "m", "w", "h", "d", "nx", "ny", "nz", "nt", "nr", "nc", "len"};
    return short_ones.contains(lowered(name)) ||
           has_any(name, {"width", "height", "depth", "rows", "cols", "columns", "size", "length", "count", "num",
                          "dim", "total", "elements", "channels"});
}

} // namespace

int axis_by_name(std::string_view name) {
    const std::string lower = lowered(name);
    if (lower == "w" || has_any(name, {"width", "col"}) ||
        (lower.ends_with('x') && !has_any(name, {"idx", "index", "max"})))
        return 0;
    if (lower == "h" || has_any(name, {"height", "row"}) || lower.ends_with('y')) return 1;
    return lower == "d" || lower.contains("depth") || lower.ends_with('z') ? 2 : -1;
}

bool names_an_offset(std::string_view name) {
    return has_any(name, {"off", "start", "begin", "first", "base", "seed", "frame", "pad"}) || lowered(name) == "t";
}

bool names_a_stride(std::string_view name) {
    return has_any(name, {"stride", "pitch"}) || lowered(name).starts_with("ld");
}

bool is_used_as_a_size(const Outline& at, std::string_view name) {
    static const Names never_after{"(", "[", ".", "->", "::", "++", "--", "+=", "-=", "*="};
    for (std::size_t i = 0; i < at.tokens.size(); ++i) {
        if (at[i] != name || at[i - 1] == "." || at[i - 1] == "->") continue;
        const bool is_a_type = at.is_identifier(i + 1) ||
                               (at[i + 1] == "*" && Names{"(", ",", ";", "{"}.contains(at[i - 1]) && at[i + 2] == ")");
        if (never_after.contains(at[i + 1]) || is_a_type) return false;
    }
    const bool is_capitals = std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
    const bool is_a_fraction = has_any(name, {"eps", "alpha", "beta", "_pi", "scale"}) || lowered(name) == "pi";
    return !is_a_fraction && (is_capitals || names_an_extent(name) || names_a_stride(name) || is_a_bound(at, name));
}

s64 guessed_size(const Outline& at, std::string_view name) {
    int rank = 1;
    for (std::size_t i = 0; i < at.tokens.size(); ++i)
        if (at[i] == "threadIdx" || at[i] == "blockIdx")
            rank = std::max(rank, at[i + 2] == "z" ? 3 : (at[i + 2] == "y" ? 2 : 1));
    if (names_an_offset(name)) return 0;
    if (names_a_block_size(name)) return rank == 1 ? block_for_unrolled_steps(at) : (rank == 2 ? 8 : 4);
    if (rank > 1) return rank == 2 ? 16 : 8;
    return names_an_extent(name) || is_a_bound(at, name) ? 128 : (names_a_stride(name) ? 1 : 4);
}

} // namespace threadmap
