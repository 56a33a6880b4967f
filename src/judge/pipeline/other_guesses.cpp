#include "judge/pipeline/other_guesses.hpp"

#include "code/source/outline.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace threadmap {
namespace {

constexpr u64 least_extent = 4;

bool mentions(const std::string& expression, const std::string& name) {
    return std::ranges::contains(Outline(expression).tokens, name.substr(name.rfind('.') + 1), &Token::text);
}

OtherGuesses::Change setting_all(std::vector<Setting> LaunchSpec::* list, std::vector<std::string> names,
                                 std::string value) {
    return [list, names = std::move(names), value = std::move(value)](LaunchSpec& spec) {
        for (const std::string& name : names) put_setting(spec.*list, name, value);
    };
}

OtherGuesses::Change setting(std::string LaunchSpec::* field, std::string value) {
    return [field, value = std::move(value)](LaunchSpec& spec) { spec.*field = value; };
}

int rank_of(Dim3 sizes) {
    return sizes.z > 1 ? 3 : (sizes.y > 1 ? 2 : (sizes.x > 1 ? 1 : 0));
}

} // namespace

OtherGuesses::OtherGuesses(const Outcome& first) : first_(first), launch_(first.plan->launches.front()) {
    const LaunchSpec& spec = first.job.launch;
    for (const Slot& slot : slots_of(*first.plan->code, first.plan->code->kernels[launch_.kernel]))
        if (!slot.is_array() && !is_float(slot.scalar) && find_setting(spec.args, slot.name) != nullptr &&
            slot.given_in(first.known_launch.args) == nullptr)
            (mentions(spec.grid + "," + spec.block, slot.name) ? extents_ : free_integers_).push_back(slot);
    add_fills();
    add_integers();
    add_launches();
}

void OtherGuesses::add_fills() {
    const Plan& plan = *first_.plan;
    std::vector<std::string> integers, all;
    for (const Array& array : plan.arrays) {
        if (array.is_internal || array.space == Space::Shared || !array.symbol.empty() ||
            find_setting(first_.known_launch.fills, array.name) != nullptr)
            continue;
        all.push_back(array.name);
        if (!is_float(array.fields.front().type) && size_of(array.fields.front().type) >= 2)
            integers.push_back(array.name);
    }
    // With indices that never repeat, a histogram would need no atomics.
    const bool counts = std::ranges::any_of(first_.analysis.findings, [&](const Finding& finding) {
        if (finding.kind != FindingKind::Race) return false;
        const ArrayRecord& array = first_.record->arrays[*finding.array];
        return array.writes->totals.touched == 1 && array.reads->totals.touched == 1;
    });
    if (!counts) changes_.push_back(setting_all(&LaunchSpec::fills, integers, "iota"));
    changes_.push_back(setting_all(&LaunchSpec::fills, all, "random"));
    for (const std::string& name : all)
        if (first_.record->arrays[*plan.find_array(name)].reads->totals.touched > 0)
            changes_.push_back(setting_all(&LaunchSpec::fills, {name}, counts ? "random" : "iota"));
}

void OtherGuesses::add_integers() {
    const u64 width = launch_.grid.x * launch_.block.x;
    std::vector<std::string> names;
    names.reserve(free_integers_.size());
    for (const Slot& slot : free_integers_) names.push_back(slot.name);
    // A row's length, the same in bytes, and the size of the whole come first.
    for (const u64 value :
         {width, u64{1}, 4 * width, launch_.threads(), u64{0}, u64{2}, launch_.block.x, u64{3}, 16 * width}) {
        for (const std::string& name : names)
            changes_.push_back(setting_all(&LaunchSpec::args, {name}, std::to_string(value)));
        if (names.size() > 1) changes_.push_back(setting_all(&LaunchSpec::args, names, std::to_string(value)));
    }
    for (const Slot& slot : extents_)
        for (const u64 value : {u64{8}, u64{32}, u64{64}, u64{1024}})
            changes_.push_back(setting_all(&LaunchSpec::args, {slot.name}, std::to_string(value)));
}

void OtherGuesses::add_launches() {
    const LaunchSpec& known = first_.known_launch;
    if (known.shared.empty() && launch_.dynamic_shared_bytes > 0)
        changes_.push_back(setting(&LaunchSpec::shared, "49152"));
    static const std::array<std::vector<std::string>, 4> blocks{{
        {},
        {"16", "32", "64", "128", "256", "512", "1024", "8"},
        {"16, 16", "32, 32", "32, 8", "32, 4", "4, 4", "64, 4", "32, 16", "32, 2", "128, 4"},
        {"8, 8, 8", "32, 2, 2", "16, 16, 2", "2, 2, 2"},
    }};
    if (known.block.empty())
        for (const std::string& block : blocks[rank_of(launch_.block)])
            changes_.push_back(setting(&LaunchSpec::block, block));
    // A grid that is folded into one index often comes with flat blocks.
    if (known.block.empty() && rank_of(launch_.block) == 2 && first_.job.source.text.contains("gridDim"))
        changes_.push_back(setting(&LaunchSpec::block, fmt::format("{}, 1", launch_.block.x)));
    static const std::array<std::vector<std::string>, 4> grids{
        {{}, {"2", "3"}, {"2, 3", "3, 2"}, {"2, 3, 2", "3, 2, 2"}}};
    // One that stops short of its guard's size would pass for a guess that fits.
    const auto sizes_the_grid = [&](const Setting& arg) { return mentions(first_.job.launch.grid, arg.name); };
    if (known.grid.empty() && std::ranges::none_of(first_.job.launch.args, sizes_the_grid))
        for (const std::string& grid : grids[rank_of(launch_.grid)])
            changes_.push_back(setting(&LaunchSpec::grid, grid));
}

bool OtherGuesses::hides_slips(const Plan& plan) const {
    const Launch& launch = plan.launches.front();
    for (int axis = 0; axis < 3; ++axis)
        if ((launch.grid[axis] == 1 && launch_.grid[axis] > 1) ||
            (launch.block[axis] > 1 && launch.grid[axis] >= launch.block[axis] &&
             launch_.grid[axis] < launch_.block[axis]))
            return true;
    const auto are_equal = [](const Launch& in, const Slot& one, const Slot& other) {
        return one.bits_in(in.arguments) == other.bits_in(in.arguments);
    };
    return std::ranges::any_of(extents_, [&](const Slot& one) {
        return one.bits_in(launch.arguments) < least_extent ||
               std::ranges::any_of(
                   extents_,
                   [&](const Slot& other) { return are_equal(launch, one, other) && !are_equal(launch_, one, other); });
    });
}

} // namespace threadmap
