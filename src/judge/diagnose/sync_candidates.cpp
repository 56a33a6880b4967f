// Scopes, fences and masks, and barriers that stand in a branch.
#include "judge/diagnose/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {

void propose_wider_scopes(Suspect& suspect) {
    const Outline& at = suspect.at;
    std::vector<TextEdit> edits;
    for (const std::size_t i : suspect.tokens_where([&](std::size_t k) { return at[k].ends_with("_block"); })) {
        const std::string stem(at[i].substr(0, at[i].rfind('_')));
        if (stem.starts_with("atomic") || stem == "__threadfence") edits.push_back(suspect.replacing(i, stem));
        if (stem == "thread_scope") edits.push_back(suspect.replacing(i, "thread_scope_device"));
    }
    suspect.propose_all_or_each(
        "wrong_scope", "An atomic or a fence of block scope orders nothing between threads of different blocks.",
        "Use the scope of the device", edits);
}

void propose_fences(Suspect& suspect) {
    const Outline& at = suspect.at;
    std::vector<TextEdit> edits;
    for (const auto& [first, end] : suspect.statements()) {
        const auto calls = [&](std::string_view stem) {
            return std::ranges::any_of(std::span(at.tokens).subspan(first, end - first),
                                       [&](const Token& token) { return token.text.starts_with(stem); });
        };
        if (!calls("atomic") || at.is_lone_body(first)) continue;
        const std::size_t next = at.end_of_statement(first);
        if (at[first] == "while" && calls("atomicCAS") && !at[next].starts_with("__threadfence"))
            edits.push_back(suspect.after(next - 1, suspect.new_line(first) + "__threadfence();"));
        else if (at[first] != "while" && !at[first - 4].starts_with("__threadfence"))
            edits.push_back(suspect.before(first, "__threadfence();" + suspect.new_line(first)));
    }
    suspect.propose_all_or_each(
        "missing_fence",
        "An atomic tells another thread that data is ready, but without a fence that thread may "
        "see the atomic first, and the data later.",
        "Add __threadfence()", edits);
}

void propose_full_masks(Suspect& suspect) {
    const Outline& at = suspect.at;
    const Finding& fault = *suspect.error(FindingKind::WarpSync);
    if (fault.array) return; // it reads an absent lane, and only its author knows what should stand for that
    std::vector<TextEdit> edits;
    for (const std::size_t i : suspect.tokens_where([&](std::size_t k) {
             return (at[k] == "__syncwarp" || (at[k].starts_with("__") && at[k].ends_with("_sync"))) &&
                    at[k + 1] == "(";
         }))
        if (const std::size_t end = suspect.find_outermost(i + 2, at.tokens.size(), {",", ")"});
            end == i + 3 && at.tokens[i + 2].kind == Token::Kind::Numeral && lower_case(at[i + 2]) != "0xffffffff")
            edits.push_back(suspect.replacing(i + 2, "0xffffffff"));
    suspect.propose_all_or_each("wrong_mask", "The mask names fewer lanes than make the call.",
                                "Name all 32 lanes in the mask", edits);
}

void propose_barriers_outside_branches(Suspect& suspect) {
    const Outline& at = suspect.at;
    for (const auto& [head, body] : suspect.statements()) {
        const std::size_t close = at[head] == "if" && at[body] == "{" ? closing_bracket(at.tokens, body) : 0;
        if (close == 0 || at[close + 1] == "else" || at.is_lone_body(head) ||
            suspect.mentions(head, body, {"[", "++", "--", "="}))
            continue;
        std::vector<TextEdit> edits;
        const std::string line = suspect.new_line(head);
        for (std::size_t i = body + 1; i < close; i = at.end_of_statement(i)) {
            if (at[i] != "__syncthreads") continue;
            const bool is_last = i + 4 == close;
            const std::size_t from = at.tokens[i - 1].end();
            edits.push_back({from, at.tokens[is_last ? close : i + 3].end() - from,
                             fmt::format("{0}}}{0}__syncthreads();{1}", line,
                                         is_last ? "" : line + suspect.between(head, body + 1))});
        }
        suspect.propose("barrier_in_branch",
                        fmt::format("Only the threads that pass the test on line {} reach the barrier inside it.",
                                    at.tokens[head].line),
                        "Move the barrier out of the branch", edits, true);
    }
}

void propose_warp_syncs(Suspect& suspect) {
    const Outline& at = suspect.at;
    const Finding& race = *suspect.error(FindingKind::Race);
    const std::string& name = suspect.plan.arrays[*race.array].name;
    const auto warp_of = [&](const Witness& witness) {
        const ThreadPlace place = suspect.plan.place_of(witness.thread);
        return std::tuple(place.launch, place.block, place.warp());
    };
    if (warp_of(race.witnesses[0]) != warp_of(race.witnesses[1])) return;
    // Steps such as s[t] += s[t + 16], one after another with nothing between them.
    const auto is_a_step = [&](std::size_t first, std::size_t end) {
        const std::size_t sign = suspect.find_outermost(first, end, {"=", "+="});
        return at[first + 1] == "[" && sign != end && suspect.mentions(sign, end, {std::string(at[first])});
    };
    std::vector<TextEdit> edits;
    std::size_t last_end = 0;
    for (const auto& [first, end] : suspect.statements()) {
        const bool is_next =
            first == last_end || (at[last_end] == "if" && closing_bracket(at.tokens, last_end + 1) + 1 == first);
        if (!is_a_step(first, end) ||
            (!is_next && !std::ranges::contains(race.witnesses, at.tokens[first].line, &Witness::line)))
            continue;
        const std::size_t sign = suspect.find_outermost(first, end, {"=", "+="});
        edits.push_back(
            suspect.replacing(first, end,
                              fmt::format("{{ auto next = {}; __syncwarp(); {} next; __syncwarp(); }}",
                                          suspect.between(sign + 1, end - 1), suspect.between(first, sign + 1))));
        last_end = end;
    }
    if (edits.size() > 1)
        suspect.propose(
            "missing_barrier",
            fmt::format("The lanes of a warp need not run in step, so one may write {} before another has read it.",
                        name),
            "In each step, read first and write after __syncwarp()", edits);
}

} // namespace threadmap
