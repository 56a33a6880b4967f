#include "judge/analysis/origins.hpp"

#include "judge/analysis/values.hpp"
#include "run/cpu/engine.hpp"
#include "run/record/cell_ranges.hpp"

#include <cstring>

namespace threadmap {
namespace {

constexpr u64 digit_bits = 7; ///< every scalar type but bool holds a digit exactly
constexpr u64 number_digits = 3;
constexpr u64 check_digits = 3;
constexpr u64 most_cells = u64{1} << 18U;

/// A cell's number, then a hash of it, which a computed value does not keep.
u64 tag_of(u64 cell) {
    return cell | (cell_digest(static_cast<s64>(cell), {1}) >> (64 - digit_bits * check_digits))
                      << (digit_bits * number_digits);
}

Contents digit_of_tags(const Array& array, u64 digit) {
    auto bytes = std::make_shared<std::vector<u8>>(array.bytes());
    for (s64 cell = 0; cell < static_cast<s64>(array.cells()); ++cell) {
        const Scalar type = array.field_of(cell).type;
        const u64 bits =
            from_integer(type, static_cast<s64>(tag_of(cell) >> (digit * digit_bits) & ((1U << digit_bits) - 1)));
        store_bits(type, bits, &(*bytes)[array.byte_offset_of(cell)]);
    }
    return {Contents::Kind::Bytes, bytes};
}

/// What reaches each cell of `target` when `source` holds tags. Empty if that changes who touches what.
std::vector<u64> tags_arriving(const Plan& plan, const Record& record, u32 source, u32 target, Progress& progress) {
    const Array& array = plan.arrays[target];
    std::vector<u64> tags(array.cells());
    for (u64 digit = 0; digit < number_digits + check_digits; ++digit) {
        auto tagged = std::make_shared<Plan>(plan);
        tagged->arrays[source].contents = digit_of_tags(plan.arrays[source], digit);
        for (Launch& launch : tagged->launches)
            std::erase_if(launch.before, [&](const HostWrite& write) { return write.array == source; });
        const Record run = cpu::run(tagged, {}, progress);
        for (std::size_t i = 0; i < plan.arrays.size(); ++i)
            if (!are_alike(*run.arrays[i].writes, *record.arrays[i].writes) ||
                !are_alike(*run.arrays[i].reads, *record.arrays[i].reads))
                return {};
        for (s64 cell = 0; cell < std::ssize(tags); ++cell) {
            const double value =
                to_double(array.field_of(cell).type, value_of(array, *run.arrays[target].contents, cell));
            tags[cell] |= from_double(Scalar::U8, value) << (digit * digit_bits);
        }
    }
    return tags;
}

} // namespace

std::optional<Origin> Origins::at(s64 cell) const {
    const auto found = std::ranges::lower_bound(entries, cell, {}, &Entry::cell);
    return found == entries.end() || found->cell != cell ? std::nullopt : std::optional(found->origin);
}

Origins origins_of(const Plan& plan, const Record& record, u32 array, Progress& progress) {
    Origins origins;
    if (plan.arrays[array].cells() > most_cells || plan.threads() > 4 * most_cells ||
        plan.arrays[array].space == Space::Shared || record.ended_early)
        return origins;
    origins.is_known = true;
    std::size_t most_found = 0;
    for (u32 source = 0; source < plan.arrays.size(); ++source) {
        const Array& from = plan.arrays[source];
        if (from.space == Space::Shared || from.cells() > most_cells ||
            record.arrays[source].reads->totals.accesses == 0)
            continue;
        const std::vector<u64> tags = tags_arriving(plan, record, source, array, progress);
        const std::size_t before = origins.entries.size();
        for (s64 cell = 0; cell < std::ssize(tags); ++cell)
            if (const u64 number = tags[cell] % (1U << (digit_bits * number_digits));
                number < from.cells() && tags[cell] == tag_of(number) &&
                record.arrays[array].writes->at(cell).count > 0)
                origins.entries.push_back({cell, {source, static_cast<s64>(number)}});
        if (origins.entries.size() - before > most_found)
            std::tie(most_found, origins.main_source) = std::pair(origins.entries.size() - before, source);
    }
    std::ranges::stable_sort(origins.entries, {}, &Origins::Entry::cell);
    // A sum with an array of zeros looks like a copy of each.
    std::vector<Origins::Entry> single;
    for (std::size_t i = 0; i < origins.entries.size(); ++i)
        if ((i == 0 || origins.entries[i - 1].cell != origins.entries[i].cell) &&
            (i + 1 == origins.entries.size() || origins.entries[i + 1].cell != origins.entries[i].cell))
            single.push_back(origins.entries[i]);
    origins.entries = std::move(single);
    return origins;
}

} // namespace threadmap
