#include "judge/diagnose/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace threadmap {
namespace {

/// Whether `name.k` is a factor of a product with `other.k`.
bool is_beside(const Outline& at, std::size_t i, std::string_view op, std::string_view other) {
    return (at[i + 3] == op && at[i + 4] == other) || (at[i - 1] == op && at[i - 4] == other);
}

bool is_tested_by_a_loop(const Suspect& suspect, std::string_view name) {
    const Outline& at = suspect.at;
    return std::ranges::any_of(
        suspect.tokens_where([&](std::size_t i) { return at[i] == "for" || at[i] == "while"; }), [&](std::size_t loop) {
            return suspect.mentions(loop, closing_bracket(at.tokens, loop + 1), {std::string(name)});
        });
}

bool mixes_axes(const Outline& at, std::size_t first, std::size_t end) {
    Names axes;
    for (std::size_t i = first; i < end; ++i)
        if (built_ins.contains(at[i])) axes.emplace(at[i + 2]);
    return axes.size() > 1;
}

} // namespace

void propose_loop_steps(Suspect& suspect) {
    const Outline& at = suspect.at;
    std::vector<TextEdit> to_grid;
    std::string why;
    const std::size_t first_candidate = suspect.candidates.size();
    for (const auto& [first, end] : suspect.statements())
        for (std::size_t i = first; i < end && (at[first] == "for" || at[first + 1] == "+="); ++i) {
            const std::size_t name = at[i] == "++" && at.is_identifier(i + 1) ? i + 1 : i - 1;
            const char axis = at[i] == "+=" || at[i] == "++" ? suspect.axis_of_variable(at[name]) : '\0';
            if (axis == '\0' || !is_tested_by_a_loop(suspect, at[name])) continue;
            const std::size_t step_end = suspect.find_outermost(std::max(i, name) + 1, end - 1, {","});
            const std::string step = at[i] == "++" ? "1" : suspect.between(i + 1, step_end);
            const u64 threads = suspect.launch.grid[axis - 'x'] * suspect.launch.block[axis - 'x'];
            why = fmt::format("The loop on line {} steps by {}, but the grid has {} along {}, in blocks of {}.",
                              at.tokens[i].line, step, counted(threads, "thread"), axis,
                              suspect.launch.block[axis - 'x']);
            const auto stepping = [&](const std::string& by) {
                return suspect.replacing(std::min(i, name), step_end, fmt::format("{} += {}", at[name], by));
            };
            const std::string whole_grid = fmt::format("blockDim.{0} * gridDim.{0}", axis);
            to_grid.push_back(stepping(whole_grid));
            for (const std::string& by :
                 {whole_grid, fmt::format("blockDim.{}", axis), fmt::format("{} * gridDim.{}", step, axis),
                  fmt::format("{} * blockDim.{}", step, axis),
                  std::string("blockDim.x * blockDim.y * gridDim.x * gridDim.y")})
                if (replace_all(by, " ", "") != replace_all(step, " ", ""))
                    suspect.propose("wrong_loop_step", why, "Step by " + by, {stepping(by)});
        }
    if (suspect.candidates.size() > first_candidate)
        suspect.propose("wrong_loop_step", why, "Step by the whole grid", to_grid);
}

void propose_built_in_changes(Suspect& suspect) {
    const Outline& at = suspect.at;
    const Launch& launch = suspect.launch;
    std::vector<TextEdit> edits;
    int axis = 0;
    for (const std::size_t i : suspect.tokens_where([&](std::size_t k) {
             return at[k] == "gridDim" && (is_beside(at, k, "*", "blockIdx") || is_beside(at, k, "*", "threadIdx"));
         })) {
        if (edits.empty() || launch.grid[axis] == launch.block[axis]) axis = suspect.axis_at(i);
        edits.push_back(suspect.replacing(i, "blockDim"));
    }
    suspect.propose_all_or_each("griddim_for_blockdim",
                                fmt::format("gridDim.{0} is {1}, the number of blocks. Each block is blockDim.{0} = "
                                            "{2} threads wide, so blocks must start {2} apart, not {1}.",
                                            "xyz"[axis], launch.grid[axis], launch.block[axis]),
                                "Use blockDim in place of gridDim", edits, true);
    edits.clear();
    std::vector<TextEdit> exchanged;
    for (const std::size_t i : suspect.tokens_where([&](std::size_t k) {
             return at[k + 3] == "+" && ((at[k] == "blockIdx" && at[k + 4] == "blockDim") ||
                                         (at[k] == "blockDim" && at[k + 4] == "blockIdx"));
         })) {
        edits.push_back(suspect.replacing(i + 3, "*"));
        if (at[i + 7] == "*" || at[i - 1] == "*")
            exchanged.insert(exchanged.end(), {edits.back(), suspect.replacing(at[i + 7] == "*" ? i + 7 : i - 1, "+")});
    }
    const std::string why = fmt::format("blockIdx is added to blockDim ({}), so blocks start 1 apart, not {} apart.",
                                        launch.block.x, launch.block.x);
    suspect.propose("wrong_operator", why, "Exchange + and *", exchanged, true);
    suspect.propose_all_or_each("wrong_operator", why, "Use * in place of +", edits, true);
    for (const std::size_t i : suspect.tokens_where([&](std::size_t k) {
             return at[k] == "-" && (at[k - 5] == "blockIdx" || at[k - 7] == "blockIdx") &&
                    (at[k + 1] == "threadIdx" || suspect.axis_of_variable(at[k + 1]) != '\0');
         }))
        suspect.propose("wrong_operator",
                        fmt::format("Line {} counts back from the start of the block.", at.tokens[i].line),
                        "Use + in place of -", {suspect.replacing(i, "+")});
}

void propose_unused_axes(Suspect& suspect) {
    const Outline& at = suspect.at;
    for (const auto& [name, extents] :
         {std::pair{"threadIdx", suspect.launch.block}, {"blockIdx", suspect.launch.grid}}) {
        const std::vector<std::size_t> uses = suspect.tokens_where([&](std::size_t k) { return at[k] == name; });
        const auto count = [&](int axis) {
            return std::ranges::count(uses, axis, [&](std::size_t i) { return suspect.axis_at(i); });
        };
        for (int axis = 0; axis < 3; ++axis)
            for (const std::size_t i : std::views::reverse(uses))
                if (extents[axis] > 1 && count(axis) == 0 && count(suspect.axis_at(i)) > 1)
                    suspect.propose(
                        "wrong_axis",
                        fmt::format("Nothing reads {0}.{1}, which has {2} values; line {3} reads {0}.{4} again.", name,
                                    "xyz"[axis], extents[axis], at.tokens[i].line, at[i + 2]),
                        fmt::format("Use the {} axis", "xyz"[axis]),
                        {suspect.replacing(i + 2, std::string(1, "xyz"[axis]))});
    }
}

void propose_block_offsets(Suspect& suspect) {
    const Outline& at = suspect.at;
    const auto is_used = [&](std::string_view name, std::size_t like) {
        return !suspect.tokens_where([&](std::size_t k) { return at[k] == name && at[k + 2] == at[like + 2]; }).empty();
    };
    std::vector<TextEdit> edits;
    for (const std::size_t i : suspect.tokens_where([&](std::size_t k) {
             return (at[k] == "threadIdx" && !is_used("blockIdx", k)) ||
                    (at[k] == "blockIdx" && !is_used("threadIdx", k));
         })) {
        const bool stands_alone = (at[i - 1] == "=" || at[i - 1] == "[") && Names{";", ",", "]"}.contains(at[i + 3]);
        edits.push_back(suspect.replacing(i, i + 3,
                                          fmt::format("{1}blockIdx.{0} * blockDim.{0} + threadIdx.{0}{2}", at[i + 2],
                                                      stands_alone ? "" : "(", stands_alone ? "" : ")")));
    }
    suspect.propose("missing_index_term",
                    fmt::format("The index does not tell apart all of {} of {}.",
                                counted(suspect.launch.grid.volume(), "block"),
                                counted(suspect.launch.block.volume(), "thread")),
                    "Use both blockIdx and threadIdx", edits, true);
    edits.clear();
    for (const std::size_t i : suspect.tokens_where([&](std::size_t k) {
             return at[k] == "blockIdx" && at[k - 1] != "*" && at[k + 3] != "*" && is_beside(at, k, "+", "threadIdx");
         }))
        edits.push_back(suspect.after(i + 2, fmt::format(" * blockDim.{}", at[i + 2])));
    suspect.propose_all_or_each(
        "missing_index_term",
        fmt::format("blockIdx is not multiplied by blockDim, so blocks start 1 apart, not {}.", suspect.launch.block.x),
        "Multiply blockIdx by blockDim", edits, true);
}

void propose_other_axes_and_operators(Suspect& suspect) {
    const Outline& at = suspect.at;
    const Launch& launch = suspect.launch;
    // A square launch can also be mended by spoiling a sound line, so the odd ones go first.
    auto statements = suspect.statements();
    std::ranges::stable_partition(statements,
                                  [&](const auto& each) { return mixes_axes(at, each.first, each.second); });
    for (const auto& [first, end] : statements) {
        const std::string line = fmt::format("Line {}", at.tokens[first].line);
        for (int axis = 0; axis < 3; ++axis) {
            const std::string letter(1, "xyz"[axis]);
            std::vector<TextEdit> edits;
            for (std::size_t i = first; i < end; ++i)
                if (built_ins.contains(at[i]) && at[i + 2] != letter && launch.grid[axis] * launch.block[axis] > 1)
                    edits.push_back(suspect.replacing(i + 2, letter));
            suspect.propose_all_or_each("wrong_axis", line + " takes a built-in variable from the wrong axis.",
                                        "Use the " + letter + " axis", edits);
        }
        const bool is_index = suspect.mentions(first, end, built_ins) || integer_words.contains(at[first]) ||
                              integer_words.contains(at[first + 1]);
        for (std::size_t i = first, depth = 0; i < end; ++i) {
            depth += (at[i] == "[" ? 1 : 0) - (at[i] == "]" ? 1 : 0);
            if (at[i] == "blockDim")
                suspect.propose("blockdim_for_griddim",
                                line + " uses the size of a block where the number of blocks belongs.",
                                "Use gridDim in place of blockDim", {suspect.replacing(i, "gridDim")});
            if (at[i] == "gridDim")
                suspect.propose("griddim_for_blockdim",
                                line + " uses the number of blocks where the size of a block belongs.",
                                "Use blockDim in place of gridDim", {suspect.replacing(i, "blockDim")});
            for (const auto& [wrong, right] :
                 {std::pair{"+", "*"}, {"*", "+"}, {"/", "%"}, {"%", "/"}, {"+", "-"}, {"-", "+"}})
                if (at[i] == wrong && (is_index || depth > 0))
                    suspect.propose(wrong[0] == '/' || wrong[0] == '%' ? "divmod_mismatch" : "wrong_operator",
                                    fmt::format("{} has {} where {} belongs.", line, wrong, right),
                                    fmt::format("Use {} in place of {}", right, wrong), {suspect.replacing(i, right)});
        }
    }
}

} // namespace threadmap
