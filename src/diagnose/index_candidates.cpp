#include "diagnose/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace threadmap {
namespace {

const Names built_ins{"threadIdx", "blockIdx", "blockDim", "gridDim"};
const Names comparisons{"<", "<=", ">", ">="};
const Names integer_words{"int",     "unsigned", "long",    "short",    "size_t", "uint",
                          "int32_t", "uint32_t", "int64_t", "uint64_t", "auto"};

int axis_at(const Suspect& suspect, std::size_t built_in) {
    return std::clamp(suspect.at[built_in + 2].empty() ? 0 : suspect.at[built_in + 2][0] - 'x', 0, 2);
}

/// Whether `name.k` is a factor of a product with `other.k`.
bool is_beside(const Outline& at, std::size_t i, std::string_view op, std::string_view other) {
    return (at[i + 3] == op && at[i + 4] == other) || (at[i - 1] == op && at[i - 4] == other);
}

/// The axis of the built-in that a variable starts from.
char axis_of_variable(const Suspect& suspect, std::string_view name, int depth = 0) {
    for (const std::size_t i :
         suspect.tokens_where([&](std::size_t k) { return suspect.at[k] == name && suspect.at[k + 1] == "="; }))
        for (std::size_t k = i + 2; k < suspect.at.tokens.size() && suspect.at[k] != ";"; ++k) {
            if (suspect.at[k] == "threadIdx" || suspect.at[k] == "blockIdx") return "xyz"[axis_at(suspect, k)];
            if (const char axis = depth < 2 && suspect.at.is_identifier(k)
                                      ? axis_of_variable(suspect, suspect.at[k], depth + 1)
                                      : '\0')
                return axis;
        }
    return '\0';
}

bool is_tested_by_a_loop(const Suspect& suspect, std::string_view name) {
    const Outline& at = suspect.at;
    return std::ranges::any_of(
        suspect.tokens_where([&](std::size_t i) { return at[i] == "for" || at[i] == "while"; }), [&](std::size_t loop) {
            return suspect.mentions(loop, closing_bracket(at.tokens, loop + 1), {std::string(name)});
        });
}

/// With those of templates and of device functions, and integer locals that do not depend on the thread.
std::vector<std::string> size_names_at(const Suspect& suspect, std::size_t token) {
    const Outline& at = suspect.at;
    std::vector<std::string> names;
    const Declaration* function = at.declaration_at(at.tokens[token].offset);
    std::ranges::copy(std::views::keys(suspect.sizes), std::back_inserter(names));
    if (function == nullptr) return names;
    const Declaration* owner = function;
    while (owner->is_member) --owner;
    for (std::size_t i = owner->begin; i < std::max(token, owner == function ? 0 : owner->end); ++i) {
        const bool is_in_list = at[i - 1] == "," && i > 2 && std::ranges::contains(names, at[i - 2]);
        const bool is_declared =
            at.is_identifier(i) && !integer_words.contains(at[i]) &&
            (integer_words.contains(at[i - 1]) || (is_in_list && Names{",", ";"}.contains(at[i + 1])));
        if (is_declared && at[i - 3] != "for" && at[i + 1] != "(" && axis_of_variable(suspect, at[i]) == '\0' &&
            !std::ranges::contains(names, at[i]))
            names.emplace_back(at[i]);
    }
    return names;
}

std::string with_value(const Suspect& suspect, const std::string& name) {
    const auto size = std::ranges::find(suspect.sizes, name, [](const auto& entry) { return entry.first; });
    return size == suspect.sizes.end() ? name : fmt::format("{} ({})", name, size->second);
}

struct SizeUse {
    std::size_t first = 0;
    std::size_t end = 0;
    std::size_t statement = 0;
    std::string name;
    std::string cause;
};

std::vector<SizeUse> size_uses(const Suspect& suspect) {
    const Outline& at = suspect.at;
    std::vector<SizeUse> uses;
    for (const auto& [first, end] : suspect.statements()) {
        const std::vector<std::string> names = size_names_at(suspect, first);
        for (std::size_t i = first; i < end; ++i) {
            const std::size_t last = at[i + 1] == "." ? i + 3 : i + 1;
            const std::string name = suspect.between(i, last);
            if (at[i - 1] == "." || !std::ranges::contains(names, name)) continue;
            std::size_t before = i - 1;
            if (at[before] == "*" && at[i - 3] == "(") before = i - 3;
            if (at[before] == "(" && (at[before - 1] == "/" || at[before - 1] == "%")) --before;
            if (at[before] == "/" || at[before] == "%")
                uses.push_back({i, last, first, name, "divmod_mismatch"});
            else if (at[i - 1] == "*" || at[last] == "*")
                uses.push_back({i, last, first, name, "wrong_stride"});
            else if (comparisons.contains(at[i - 1]))
                uses.push_back({i, last, first, name, "wrong_bound"});
        }
    }
    // The lines that the errors name come first.
    std::ranges::stable_partition(uses, [&](const SizeUse& use) {
        return std::ranges::contains(suspect.outcome.analysis.findings, at.tokens[use.first].line, &Finding::line);
    });
    return uses;
}

void propose_replaced(Suspect& suspect, const std::vector<const SizeUse*>& uses, const std::vector<std::string>& by) {
    std::vector<TextEdit> edits;
    edits.reserve(uses.size());
    for (std::size_t i = 0; i < uses.size(); ++i)
        edits.push_back(suspect.replacing(uses[i]->first, uses[i]->end, by[std::min(i, by.size() - 1)]));
    const SizeUse& use = *uses.front();
    const char* const role = use.cause == "wrong_stride"
                                 ? "as a stride"
                                 : (use.cause == "wrong_bound" ? "as the bound" : "to split the index");
    suspect.propose(use.cause,
                    fmt::format("Line {} uses {} {}, where {} belongs.", suspect.at.tokens[use.first].line,
                                with_value(suspect, use.name), role, with_value(suspect, by[0])),
                    by.size() > 1 ? fmt::format("Use {} in place of {}, and {} in place of {}", by[0], use.name, by[1],
                                                uses[1]->name)
                                  : fmt::format("Use {} in place of {}", by[0], use.name),
                    edits);
}

/// The tokens of an integer type's name that start at `i`, if it is one of `words` and declares something.
std::size_t end_of_type(const Outline& at, std::size_t i, const Names& words) {
    if (!words.contains(at[i]) || integer_words.contains(at[i - 1])) return 0;
    std::size_t end = i + 1;
    while (integer_words.contains(at[end])) ++end;
    return at.is_identifier(end) || (at[i - 3] == "using" && at[end] == ";") ? end : 0;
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
            const char axis = at[i] == "+=" || at[i] == "++" ? axis_of_variable(suspect, at[name]) : '\0';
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
        if (edits.empty() || launch.grid[axis] == launch.block[axis]) axis = axis_at(suspect, i);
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
    for (const auto& [first, end] : suspect.statements()) {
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
            for (const auto& [wrong, right] : {std::pair{"+", "*"}, {"*", "+"}, {"/", "%"}, {"%", "/"}})
                if (at[i] == wrong && (is_index || depth > 0))
                    suspect.propose(wrong[0] == '/' || wrong[0] == '%' ? "divmod_mismatch" : "wrong_operator",
                                    fmt::format("{} has {} where {} belongs.", line, wrong, right),
                                    fmt::format("Use {} in place of {}", right, wrong), {suspect.replacing(i, right)});
        }
    }
}

void propose_scaled_strides(Suspect& suspect) {
    if (suspect.array == nullptr) return;
    const Outline& at = suspect.at;
    const Array& array = *suspect.array;
    const std::vector<SizeUse> uses = size_uses(suspect);
    std::vector<TextEdit> all_pitches;
    std::string why;
    for (const auto& [name, value] : suspect.sizes) {
        const bool is_row_bytes = std::ranges::any_of(suspect.plan.arrays, [&](const Array& a) {
            return a.element_size > 1 && std::cmp_equal(value, a.axes.back().extent * a.element_size) &&
                   a.axes.size() > 1;
        });
        if (!is_row_bytes && !name.contains("itch")) continue;
        std::vector<TextEdit> edits;
        for (const SizeUse& use : uses)
            if (use.name == name && use.cause == "wrong_stride")
                edits.push_back(
                    suspect.replacing(use.first, use.end, fmt::format("({} / sizeof({}))", name, array.type_name)));
        why = fmt::format("{} is {} bytes, which is {} elements, but it is added to a pointer as elements.", name,
                          value, value / array.element_size);
        suspect.propose_all_or_each("pitch_in_bytes", why, "Divide the pitch by the element's size", edits);
        all_pitches.insert(all_pitches.end(), edits.begin(), edits.end());
    }
    suspect.propose("pitch_in_bytes", why, "Divide the pitches by the element's size", all_pitches);

    const u64 channels = array.axes.size() > 1 && array.axes.back().extent <= 4 ? array.axes.back().extent
                                                                                : (suspect.sizes.empty() ? 1 : 3);
    if (channels == 1 || array.elements() % channels != 0) return;
    const std::string factor = suspect.name_for(channels);
    why = fmt::format("Each pixel has {} channels, but the index moves by only one cell a pixel.", channels);
    std::vector<TextEdit> subscripts, rows;
    for (const std::size_t i : suspect.tokens_where([&](std::size_t k) {
             return at.is_identifier(k) &&
                    (at[k + 1] == "[" || (at[k + 1] == "=" && integer_words.contains(at[k - 1])));
         })) {
        const std::size_t end = at[i + 1] == "[" ? closing_bracket(at.tokens, i + 1)
                                                 : suspect.find_outermost(i + 2, at.tokens.size(), {";", ","});
        const bool ends_in_channel =
            at[end - 2] == "+" && axis_of_variable(suspect, at[end - 1]) == '\0' && !built_ins.contains(at[end - 3]);
        const std::size_t pixel_end = ends_in_channel ? end - 2 : end;
        const TextEdit edit = suspect.replacing(i + 2, pixel_end,
                                                fmt::format(fmt::runtime(pixel_end == i + 3 ? "{} * {}" : "({}) * {}"),
                                                            suspect.between(i + 2, pixel_end), factor));
        if (at[i] == array.name)
            subscripts.push_back(edit);
        else if (at[i + 1] == "=" && !suspect.mentions(i, end, built_ins))
            suspect.propose("wrong_stride", why, "Multiply by " + factor, {edit});
    }
    suspect.propose("wrong_stride", why, "Multiply by " + factor, subscripts);
    for (const SizeUse& use : uses)
        if (use.cause == "wrong_stride" && use.name != factor)
            rows.push_back(suspect.after(use.end - 1, " * " + factor));
    suspect.propose_all_or_each(
        "wrong_stride", fmt::format("Each pixel has {} channels, but the stride of a row leaves them out.", channels),
        "Multiply the stride by " + factor, rows);
}

void propose_other_sizes(Suspect& suspect) {
    const std::vector<SizeUse> uses = size_uses(suspect);
    const auto others = [&](const SizeUse& use) {
        std::vector<std::string> names = size_names_at(suspect, use.first);
        std::erase_if(names, [&](const std::string& name) {
            return name == use.name || with_value(suspect, name).ends_with("(0)");
        });
        return names;
    };
    for (const SizeUse& use : uses)
        for (const std::string& name : others(use)) propose_replaced(suspect, {&use}, {name});
    for (const SizeUse& use : uses) {
        std::vector<const SizeUse*> alike;
        for (const SizeUse& other : uses)
            if (other.name == use.name && other.cause == use.cause) alike.push_back(&other);
        for (const SizeUse& other : uses) {
            if (other.first <= use.first || other.cause != use.cause ||
                (other.statement != use.statement && use.cause != "divmod_mismatch"))
                continue;
            if (other.name != use.name)
                propose_replaced(suspect, {&use, &other}, {other.name, use.name});
            else
                for (const std::string& name : others(use)) propose_replaced(suspect, {&use, &other}, {name});
        }
        for (const std::string& name : others(use)) propose_replaced(suspect, alike, {name});
    }
    // Every stride taken from the next extent along.
    for (const auto& [first, end] : suspect.statements()) {
        std::vector<const SizeUse*> strides;
        for (const SizeUse& use : uses)
            if (use.statement == first && use.cause == "wrong_stride") strides.push_back(&use);
        const std::vector<std::string> names = size_names_at(suspect, first);
        for (const std::size_t shift : {std::size_t{1}, names.size() - 1}) {
            std::vector<std::string> shifted;
            shifted.reserve(strides.size());
            for (const SizeUse* const use : strides)
                shifted.push_back(names[(std::ranges::find(names, use->name) - names.begin() + shift) % names.size()]);
            if (strides.size() > 1) propose_replaced(suspect, strides, shifted);
        }
    }
}

void propose_wider_integers(Suspect& suspect) {
    const Outline& at = suspect.at;
    const Names narrow{"int", "unsigned", "uint", "int32_t", "uint32_t", "auto"};
    const std::string why =
        fmt::format("The index is worked out in 32 bits, which end at 2,147,483,647{}.",
                    suspect.array == nullptr ? ""
                                             : fmt::format("; {} has {}", suspect.array->name,
                                                           counted(suspect.array->elements(), "element")));
    const auto widen_products = [&](std::size_t first, std::size_t end, std::vector<TextEdit>& edits) {
        for (std::size_t i = first; i < end; ++i)
            if (at.is_identifier(i) && Names{"=", "[", "(", "+", "-"}.contains(at[i - 1]) &&
                (at[i + 1] == "*" || at[i + 1] == "<<" || (at[i + 1] == "." && at[i + 3] == "*")) &&
                !integer_words.contains(at[i]) && at[i + 2] != ")")
                edits.push_back(suspect.before(i, "(long long)"));
    };
    std::vector<TextEdit> all;
    const auto add = [&](const std::vector<TextEdit>& edits) {
        suspect.propose("index_overflow", why, "Work the index out in 64 bits", edits);
        all.insert(all.end(), edits.begin(), edits.end());
    };
    for (std::size_t i = 3; i < at.tokens.size(); ++i)
        if (const std::size_t end = end_of_type(at, i, narrow);
            end != 0 && (at[i - 1] == "typedef" || at[i - 3] == "using"))
            add({suspect.replacing(i, end, "long long")});
    for (const auto& [first, end] : suspect.statements()) {
        std::vector<TextEdit> edits;
        for (std::size_t i = first; i < end; ++i) {
            if (const std::size_t type_end = end_of_type(at, i, narrow); type_end != 0 && edits.empty()) {
                edits.push_back(suspect.replacing(i, type_end, "long long"));
                widen_products(type_end, i = end, edits);
            } else if (at[i] == "[" || (at[i] == "*" && at[i + 2] == "=")) {
                const std::size_t close = at[i] == "[" ? closing_bracket(at.tokens, i) : end;
                widen_products(i + 1, close, edits);
                i = close;
            }
        }
        if (edits.empty() && (integer_words.contains(at[first]) || integer_words.contains(at[first + 1])))
            widen_products(first, end, edits);
        add(edits);
    }
    suspect.propose("index_overflow", why, "Work the index out in 64 bits", all);
}

void propose_signed_integers(Suspect& suspect) {
    const Outline& at = suspect.at;
    if (suspect.tokens_where([&](std::size_t i) { return at[i] == "-" || at[i] == "--" || at[i] == "-="; }).empty())
        return;
    std::vector<TextEdit> edits, casts;
    for (const Declaration* const function : suspect.functions)
        for (std::size_t i = function->begin + 3; i < function->end; ++i) {
            const std::size_t end = end_of_type(at, i, {"unsigned", "size_t", "uint", "uint32_t", "uint64_t", "auto"});
            const bool is_wide = at[i] == "size_t" || at[i] == "uint64_t" || at[i + 1] == "long";
            if (end != 0 && at[end] != "char" &&
                (at[i] != "auto" || suspect.mentions(end, at.end_of_statement(end), built_ins)))
                edits.push_back(suspect.replacing(at[i - 1] == "::" ? i - 2 : i, end, is_wide ? "long long" : "int"));
            if (built_ins.contains(at[i])) casts.push_back(suspect.before(i, "(int)"));
        }
    const std::string why = "An unsigned value cannot go below 0: taking 1 from 0 gives 4,294,967,295 or more, which "
                            "passes a test for >= 0.";
    suspect.propose_all_or_each("unsigned_underflow", why, "Use signed integers", edits);
    std::vector<TextEdit> subtracting;
    for (const auto& [first, end] : suspect.statements())
        for (const TextEdit& cast : casts)
            if (suspect.mentions(first, end, {"-"}) && cast.offset >= at.tokens[first].offset &&
                cast.offset < at.tokens[end - 1].end())
                subtracting.push_back(cast);
    suspect.propose("unsigned_underflow", why, "Cast the built-in variables to int", subtracting);
    edits.insert(edits.end(), subtracting.begin(), subtracting.end());
    suspect.propose("unsigned_underflow", why, "Use signed integers", edits);
}

} // namespace threadmap
