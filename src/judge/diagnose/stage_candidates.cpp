// The later launches of a reduction, which work on the result that each block has left.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/host_launch.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

using enum Node::Kind;

bool takes_a_result_a_block(const Suspect& suspect, u32 array) {
    Nodes stores = suspect.accesses_to(array, 0);
    std::erase_if(stores, [](const Node* access) { return !is_stored_to(*access); });
    return !stores.empty() && std::ranges::all_of(stores, [](const Node* store) {
        return store->is(Subscript) && is_along_x((*store)[1], "blockIdx");
    });
}

} // namespace

void propose_one_block_for_the_last_stage(Suspect& suspect) {
    const auto& launches = suspect.plan.launches;
    if (!suspect.plan.program || launches.size() < 2) return;
    const Launch &last = launches.back(), &earlier = launches[launches.size() - 2];
    if (last.line == earlier.line || last.grid != earlier.grid || last.grid.x < 2 || last.grid.x > last.block.x) return;
    const auto holds_the_sums = [&](const Slot& slot) {
        const u32 array =
            slot.kind == Slot::Kind::Pointer ? suspect.plan.array_at(slot.bits_in(last.arguments)) : no_array;
        if (array == no_array) return false;
        const ArrayRecord& seen = suspect.outcome.record->arrays[array];
        return seen.writes->totals.touched == last.grid.x && seen.writes->at(0).lowest < last.first_thread &&
               seen.reads->totals.touched + seen.reads->totals.strays > last.grid.x &&
               takes_a_result_a_block(suspect, array);
    };
    if (std::ranges::none_of(slots_of(*suspect.plan.code, suspect.plan.code->kernels[last.kernel]), holds_the_sums))
        return;
    for (const Node* const launch :
         suspect.syntax->file().find([&](const Node& node) { return node.is(Chevrons) && node.spans_line(last.line); }))
        suspect.propose(Cause::StageTooWide,
                        fmt::format("The launch before leaves {}, one for each block. One block can combine them, but "
                                    "line {} has the first grid again.",
                                    counted(last.grid.x, "result"), last.line),
                        "Launch the last stage with one block", {replacing((*launch)[1].span, "1")}, true);
}

void propose_a_copy_for_a_stage(Suspect& suspect) {
    const u32 index = *suspect.error(FindingKind::Race)->array;
    const Array& array = suspect.plan.arrays[index];
    if (!suspect.plan.program || suspect.racers_share_a_block() || !takes_a_result_a_block(suspect, index)) return;
    const Nodes parameters = suspect.kernel().parameters();
    std::vector<Slot> twice = suspect.slots;
    std::erase_if(twice, [&](const Slot& slot) {
        return slot.kind != Slot::Kind::Pointer || slot.bits_in(suspect.launch.arguments) != array.base ||
               slot.parameter >= parameters.size();
    });
    const auto input = std::ranges::find_if(twice, [&](const Slot& slot) {
        return std::ranges::none_of(parameters[slot.parameter]->uses,
                                    [](const Node* use) { return is_stored_to(use->user()); });
    });
    const HostLaunch launch(suspect);
    if (twice.size() != 2 || input == twice.end() || !launch.argument_for(*input)) return;
    const Node& given = launch.argument_for(*input);
    const std::string copy = input->name + "_before";
    std::vector<TextEdit> edits = launch.edits_to_copy_first(given, copy, array);
    edits.push_back(replacing(given.span, copy));
    suspect.propose(Cause::UpdateInPlace,
                    fmt::format("Line {} passes one array as {} and as {}, so a block stores its result in a cell that "
                                "another may not have read. Two arrays that take turns would save the copy.",
                                suspect.launch.line, twice[0].name, twice[1].name),
                    fmt::format("Pass a copy as {}", input->name), edits, true);
}

} // namespace threadmap
