// The size of a copy, a set or the allocation that they use, solved for what the run shows that it must be.
#include "code/syntax/values.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/sized_calls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace threadmap {
namespace {

using enum Node::Kind;

class SizeMender : SizedCalls {
public:
    using SizedCalls::SizedCalls;

    /// The timeline has their arrays and their bytes.
    void mend_short_copies() {
        std::set<const Node*> mended;
        for (const ProgramStep& step : suspect_.plan.program->steps) {
            const Array* const array = step.array ? &suspect_.plan.arrays[*step.array] : nullptr;
            if (array == nullptr || step.bytes >= array->bytes() || !may_be_too_short(step)) continue;
            for (const SizedCall& copy : calls_)
                if (!copy.allocates() && copy.call->spans_line(step.line) && mended.insert(copy.call).second)
                    propose(Cause::WrongSize,
                            fmt::format("Line {} covers {} of the {} of {}.", step.line, grouped(step.bytes),
                                        counted(array->bytes(), "byte"), array->name),
                            copy, {static_cast<s64>(step.bytes), static_cast<s64>(array->bytes()), array}, 4);
        }
    }

    /// Either the copy or the allocation may be the one that is right.
    void mend_long_copies() {
        for (const SizedCall& copy : calls_)
            for (const SizedCall& allocation : calls_) {
                if (copy.allocates() || !allocation.allocates() || !copy.shares_a_pointer_with(allocation) ||
                    !has_an_error_at(*copy.call))
                    continue;
                const Array* const array = array_of(copy);
                const std::optional<s64> moved = value_of(suspect_, *copy.size), room = bytes_of(allocation);
                if (array != nullptr && (copy.call->name.starts_with("cudaMemset") ? !moved : has_equal_ends(copy)))
                    propose_the_allocations_size(copy, allocation);
                if (array == nullptr || !moved || !room || *moved <= *room) continue;
                const std::string why = fmt::format("Line {} covers {}, and line {} allocates {}.", copy.call->line,
                                                    counted(*moved, "byte"), allocation.call->line, grouped(*room));
                const bool copy_fits_another = std::ranges::any_of(calls_, [&](const SizedCall& other) {
                    return other.allocates() && copy.shares_a_pointer_with(other) && bytes_of(other) == moved;
                });
                if (!copy_fits_another && suspect_.error(FindingKind::OutOfBounds) == nullptr)
                    propose(Cause::WrongSize, why, copy, {*moved, *room, array}, 4);
                propose(Cause::AllocationTooSmall, why, allocation, {*room, *moved, array}, 4);
                // The device's array may be padded. If the rest is needed, it shows as unset.
                if (allocation.call->name == "malloc" &&
                    allocation.pointers.contains(pointer_in(suspect_, (*copy.call)[2])))
                    for (const Rewrite& rewrite : rewrites_of(suspect_, *copy.size, {*moved, *room, array}))
                        if (rewrite.distance <= 1)
                            suspect_.propose(Cause::WrongSize, why, rewrite.description, {rewrite.edit});
            }
    }

    void mend_copies_to_symbols() {
        for (const SizedCall& copy : calls_) {
            const std::optional<u32> index = suspect_.plan.find_array((*copy.call)[1].name);
            const std::optional<s64> moved = value_of(suspect_, *copy.size);
            if (copy.call->name != "cudaMemcpyToSymbol" || !has_an_error_at(*copy.call) || !index || !moved) continue;
            const Array& array = suspect_.plan.arrays[*index];
            propose(Cause::WrongSize,
                    fmt::format("Line {} covers {}, and {} has {}.", copy.call->line, counted(*moved, "byte"),
                                array.name, grouped(array.bytes())),
                    copy, {*moved, static_cast<s64>(array.bytes()), &array}, 4);
        }
    }

    /// A size that is multiplied by no sizeof, or by two.
    void mend_units() {
        const auto has_a_sizeof = [](const Node* source) { return source->has(of_kind(SizeOf)); };
        std::vector<TextEdit> missing, doubled;
        for (const SizedCall& own : calls_) {
            const std::optional<u32> index =
                own.call->name.starts_with("cudaMalloc") ? allocated_by(own) : std::nullopt;
            Nodes sources = sources_of(*own.size);
            std::erase_if(sources, std::not_fn(has_a_sizeof));
            if (const Array* const array = index ? &suspect_.plan.arrays[*index] : nullptr;
                array != nullptr && sources.empty() && array->element_size > 1 &&
                suspect_.outcome.analysis.has_error(FindingKind::OutOfBounds, index))
                missing.push_back(replacing(
                    own.size->span, fmt::format("{} * sizeof({})", suspect_.as_a_factor(*own.size), array->type_name)));
            if (!own.size->is(Binary, "*") || !has_a_sizeof(own.size) || !has_an_error_at(*own.call)) continue;
            for (const Node* const source : sources)
                for (const std::size_t side : {0, 1})
                    if (source != own.size && source->is(Binary, "*") && (*source)[side].is(SizeOf))
                        doubled.push_back(replacing(source->span, suspect_.text_of((*source)[1 - side])));
        }
        suspect_.propose(Cause::WrongSize, "A number of bytes is multiplied by the element's size again.",
                         "Give a number of elements", doubled, true);
        suspect_.propose(Cause::AllocationTooSmall,
                         "An allocation's size is in bytes, and this one is given a number of elements.",
                         "Multiply the size by the element's size", missing, true);
    }

    /// The timeline has no array for the host's memory, and cannot tell what a pointer's size was meant for.
    void mend_sizes_by_their_pointers() {
        std::vector<TextEdit> counts, pointers;
        for (const SizedCall& own : calls_) {
            const Node* const pointer = own.pointers.begin()->first;
            if (own.call->is_any(Call, {"malloc", "cudaMallocHost", "cudaHostAlloc"}) && pointer != nullptr &&
                pointer->indirections == 1 && pointer->bits != 8 && pointer->type != "void" &&
                !comes_from(*own.size, of_kind(SizeOf)))
                counts.push_back(replacing(
                    own.size->span, fmt::format("{} * sizeof(*{})", suspect_.as_a_factor(*own.size), pointer->name)));
            for (const Node* const size : own.size->find(of_kind(SizeOf)))
                for (const auto& [variable, text] : own.pointers)
                    if (variable != nullptr && variable->indirections == 1 && (*variable)[0].children.empty() &&
                        !suspect_.text_of(*variable).contains('[') &&
                        replace_all(suspect_.text_of(*size), " ", "") == "sizeof(" + variable->name + ")")
                        pointers.push_back(replacing(size->span, "sizeof(*" + variable->name + ")"));
        }
        suspect_.propose(Cause::AllocationTooSmall,
                         "An allocation's size is in bytes, and this one is given a number of elements.",
                         "Multiply the size by the element's size", counts, true);
        suspect_.propose(Cause::WrongSize, "sizeof of a pointer is 8 bytes, whatever it points to.",
                         "Take the size of what it points to", pointers, true);
    }

    /// As `sizeof(int*)` does, which leaves the second half of each array over.
    void mend_larger_types() {
        const u32 index = *suspect_.error(FindingKind::Gap)->array;
        const Array& array = suspect_.plan.arrays[index];
        const u64 written = suspect_.outcome.record->arrays[index].writes->totals.touched;
        const auto is_too_large = [&](const Node& size) {
            return size.is(SizeOf) && size.has_a_value && size.value * written == array.element_size * array.cells();
        };
        std::vector<TextEdit> edits;
        for (const SizedCall& own : calls_)
            if (std::ranges::any_of(std::views::keys(own.pointers), [&](const Node* pointer) {
                    return pointer != nullptr && pointer->indirections == 1 && pointer->type == array.type_name;
                }))
                for (const Node* const source : sources_of(*own.size))
                    for (const Node* const size : source->find(is_too_large))
                        edits.push_back(replacing(size->span, "sizeof(" + array.type_name + ")"));
        suspect_.propose(Cause::WrongSize,
                         fmt::format("{} is sized for a larger type than {}, and the rest of it is left over.",
                                     array.name, array.type_name),
                         "Take the size of " + array.type_name, edits, true);
    }

    /// Cutting a copy to the host short would lose results.
    void mend_copies_from_vectors() {
        const Finding* const overrun = suspect_.error(FindingKind::HostAccess);
        for (const SizedCall& copy : calls_) {
            const Node& source = (*copy.call)[2].plain();
            if (overrun != nullptr && copy.call->spans_line(overrun->line) && source.is(Call, "data")) {
                const std::string size = bytes_in_a_container(suspect_, source[0][0]);
                suspect_.propose(Cause::WrongSize, "The copy is longer than the vector that it reads.", "Copy " + size,
                                 {replacing(copy.size->span, size)}, true);
            }
        }
    }

private:
    /// Whether both its pointers are allocated with one size, as it is written.
    bool has_equal_ends(const SizedCall& copy) const {
        std::vector<std::string> sizes;
        for (const SizedCall& other : calls_)
            if (other.allocates() && copy.shares_a_pointer_with(other)) sizes.push_back(suspect_.text_of(*other.size));
        return sizes.size() == 2 && sizes[0] == sizes[1];
    }

    /// It needs no value that the text may not tell.
    void propose_the_allocations_size(const SizedCall& call, const SizedCall& allocation) {
        const std::string size = suspect_.text_of(*allocation.size);
        const Finding* const refused = suspect_.error(FindingKind::ApiError);
        if (call.call->function() == allocation.call->function() && size != suspect_.text_of(*call.size) &&
            refused != nullptr && suspect_.error(FindingKind::OutOfBounds) == nullptr)
            suspect_.propose(
                Cause::WrongSize,
                fmt::format("Line {} covers more than line {} allocates.", call.call->line, allocation.call->line),
                "Use " + size + " as its size", {replacing(call.size->span, size)}, true);
    }

    std::optional<s64> bytes_of(const SizedCall& allocation) const {
        if (const std::optional<s64> asked = value_of(suspect_, *allocation.size)) return asked;
        const std::optional<u32> array = allocation.call->name == "malloc" ? std::nullopt : allocated_by(allocation);
        return array ? std::optional<s64>(suspect_.plan.arrays[*array].bytes()) : std::nullopt;
    }

    const Array* array_of(const SizedCall& copy) const {
        for (const SizedCall& allocation : calls_)
            if (allocation.call->name.starts_with("cudaMalloc") && allocation.shares_a_pointer_with(copy))
                if (const std::optional<u32> array = allocated_by(allocation)) return &suspect_.plan.arrays[*array];
        return nullptr;
    }

    bool has_an_error_at(const Node& call) const {
        return std::ranges::any_of(suspect_.outcome.analysis.findings, [&](const Finding& finding) {
            return finding.is_error() && call.spans_line(finding.line) && finding.kind != FindingKind::MissingSync;
        });
    }

    bool may_be_too_short(const ProgramStep& step) const {
        const Analysis& analysis = suspect_.outcome.analysis;
        return suspect_.error(FindingKind::ProgramFailed) != nullptr ||
               (step.kind != ProgramStep::Kind::ToHost &&
                analysis.has_error(FindingKind::UninitializedRead, step.array)) ||
               (step.kind == ProgramStep::Kind::Set && analysis.has_error(FindingKind::Gap, step.array));
    }
};

} // namespace

void propose_own_element_sizes(Suspect& suspect) {
    SizeMender(suspect).mend_larger_types();
}

void propose_matching_sizes(Suspect& suspect) {
    if (!suspect.plan.program) return;
    SizeMender mender(suspect);
    mender.mend_short_copies();
    mender.mend_long_copies();
    mender.mend_copies_to_symbols();
    mender.mend_copies_from_vectors();
    if (suspect.error(FindingKind::ApiError) == nullptr && suspect.error(FindingKind::HostAccess) == nullptr) return;
    mender.mend_units();
    mender.mend_sizes_by_their_pointers();
}

} // namespace threadmap
