// A kernel that overwrites cells which other threads have yet to read.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/host_launch.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

/// Then a turn may read what the one before it wrote.
bool is_in_a_loop_of_steps(const Node& store) {
    return static_cast<bool>(
        store.around([](const Node& node) { return node.is_loop() && (node.test().terms & block_terms) == 0; }));
}

/// The `k` of `for (k = 0; k < i; ++k)`.
bool counts_up_to_the_thread(const Node& use) {
    return use.is(Name) && use.around([&](const Node& loop) {
        const Node& test = loop.test();
        return loop.is(For) && test.is(Binary, "<") && test[0].declaration == use.declaration &&
               test[1].plain().is(Name) && test[1].is_index() && use.terms == 0;
    });
}

/// `a[i - 1]`, `a[(y - 1) * w + x]` or each cell before its own, but not `a[n - 1 - i]`.
bool looks_back(const Node& access) {
    return address_of(access).comes_from([](const Node& node) {
        return (node.is(Binary, "-") && node[0].terms != 0 && node[1].terms == 0) || counts_up_to_the_thread(node);
    });
}

} // namespace

void propose_reading_a_copy(Suspect& suspect) {
    const u32 index = *suspect.error(FindingKind::Race)->array;
    const Array& array = suspect.plan.arrays[index];
    const auto has_two_writers = [](const Finding& finding) {
        return finding.kind == FindingKind::Race && std::ranges::all_of(finding.witnesses, &Witness::writes);
    };
    Nodes stores, reads;
    for (const Node* const access : suspect.accesses_to(index, 0))
        if (suspect.kernel().holds(*access)) (is_stored_to(*access) ? stores : reads).push_back(access);
    const HostLaunch launch(suspect);
    const Node& given = launch.argument_for(array);
    if (stores.empty() || !given || suspect.outcome.record->arrays[index].has_atomic_writes ||
        std::ranges::any_of(suspect.outcome.analysis.findings, has_two_writers) ||
        std::ranges::any_of(stores, [](const Node* store) { return is_in_a_loop_of_steps(*store); }))
        return;
    std::erase_if(reads, [&](const Node* read) { return suspect.text_of(*read) == suspect.text_of(*stores.front()); });
    // A running sum is meant to see the new values, and so is what is read after the store.
    if (std::ranges::all_of(reads, [](const Node* read) { return looks_back(*read); }) ||
        std::ranges::any_of(reads, [&](const Node* read) { return read > &stores.back()->statement().all().back(); }))
        return;
    const Node* const parameter = reads.front()->root().declaration;
    if (parameter == nullptr || parameter->role != Node::Role::Parameter) return;
    const std::string copy = parameter->name + "_before";
    std::vector<TextEdit> edits = launch.edits_to_pass(
        suspect.kernel(), fmt::format("const {}* {}", suspect.text_of((*parameter)[0]), copy), copy);
    for (const Node* const read : reads) edits.push_back(replacing(read->root().span, copy));
    std::ranges::copy(launch.edits_to_copy_first(given, copy, array), std::back_inserter(edits));
    suspect.propose(
        Cause::UpdateInPlace,
        fmt::format("Each thread reads cells of {} that others overwrite, and no barrier reaches across blocks. "
                    "Two arrays that take turns would save the copy.",
                    array.name),
        fmt::format("Read from a copy of {} that is made before the launch", array.name), edits);
}

} // namespace threadmap
