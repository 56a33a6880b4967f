#include "run/launch/guess.hpp"

#include "code/syntax/indices.hpp"
#include "code/syntax/size_constants.hpp"
#include "code/syntax/values.hpp"
#include "run/launch/arguments.hpp"
#include "run/launch/choose_kernel.hpp"
#include "run/launch/element.hpp"
#include "run/launch/limits.hpp"
#include "run/launch/make_plan.hpp"
#include "run/launch/size_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace threadmap {
namespace {

constexpr u64 items_of_blocks = 12;

/// How many axes of a special register the kernel reads.
int axes_read(const Compiled& code, const ptx::Reach& reach, std::string_view special) {
    int axes = 0;
    for (const int function : reach.functions)
        for (const ptx::Instruction& instruction : code.module.functions[function].body)
            for (const ptx::Operand& operand : instruction.operands)
                if (operand.kind == ptx::Operand::Kind::Special && operand.name.starts_with(special) &&
                    instruction.line != 0)
                    axes = std::max(axes, operand.name.back() - 'x' + 1);
    return std::min(axes, 3);
}

/// A kernel with a shared tile usually expects a block of about that shape.
Dim3 block_for(const Compiled& code, const ptx::Reach& reach, int axes) {
    for (const int index : reach.variables) {
        if (code.module.variables[index].space != ptx::Space::Shared || code.module.variables[index].is_extern)
            continue;
        Array tile;
        const std::vector<u64> extents = set_element(tile, code.debug, code.debug.variables[index].type);
        if (axes == 1 && extents.size() == 1 && extents[0] > 32)
            return {std::bit_floor(std::min<u64>(extents[0], 1024))};
        if (axes == 2 && extents.size() == 2 && extents[0] > 2)
            return {std::bit_floor(std::min<u64>(extents[0], 32)), std::bit_floor(std::min<u64>(extents[0], 32))};
    }
    return std::array<Dim3, 4>{{{1}, {32}, {8, 8}, {4, 4, 4}}}[axes];
}

/// What the kernel's own text says of its launch.
struct Hints {
    std::array<u64, 3> block{};                ///< as in `8 * blockIdx.x + threadIdx.x`; 0 where nothing says
    std::multimap<std::string, Terms> guarded; ///< by a size, what each index that it guards is made of

    bool guards(const std::string& size, const std::function<bool(Terms)>& is_wanted) const {
        const auto [first, end] = guarded.equal_range(size);
        return std::any_of(first, end, [&](const auto& guard) { return is_wanted(guard.second); });
    }
    bool guards_only(const std::string& size, Terms wanted) const {
        return guards(size, [&](Terms terms) { return terms == wanted; });
    }
};

/// The F of `F * block + thread` in any order, if this sum has those two terms of the axis; or 0.
u64 block_factor(const Node& sum, int axis, const std::vector<Setting>& undeclared) {
    const Nodes summands = operands_of(sum, {"+"});
    const auto is_the_thread = [&](const Node* term) {
        return term->terms == thread_term(axis) && !term->plain().is(Node::Kind::Binary);
    };
    if (std::ranges::none_of(summands, is_the_thread)) return 0;
    for (const Node* const summand : summands) {
        const Node& product = summand->plain();
        if (!product.is(Node::Kind::Binary, "*") || product.terms != block_term(axis)) continue;
        const std::size_t side = product[0].terms == 0 ? 0 : 1;
        if (product[1 - side].plain().is(Node::Kind::Binary)) continue;
        const Node& factor = resolved(product[side]);
        if (factor.has_a_value) return std::max<s64>(factor.value, 0);
        if (const std::string* const given = find_setting(undeclared, factor.name))
            return number_from<u64>(*given).value_or(0);
    }
    return 0;
}

Hints hints_in(const Compiled& code, const Kernel& kernel) {
    const auto syntax = syntax_of(code.request.source, code.request.options);
    const Node* const function = syntax->function_named(kernel.name);
    if (function == nullptr) return {};
    Hints hints;
    for (const Node* const reached : functions_reached_from(*function))
        for (const Node& node : reached->all())
            for (int axis = 0; axis < 3 && node.is(Node::Kind::Binary, "+"); ++axis)
                if (hints.block[axis] == 0) hints.block[axis] = block_factor(node, axis, code.request.sizes);
    for (const IndexGuard& guard : guards_of(*function))
        hints.guarded.emplace(syntax->line_of(*guard.bound), guard.variable->terms);
    return hints;
}

/// The size that gives each axis its extent; empty where there is none.
std::array<std::string, 3> size_names(const std::vector<std::string>& sizes, const Hints& hints, int rank) {
    std::array<std::string, 3> names;
    std::vector<std::string> others;
    for (int axis = 0; axis < rank; ++axis)
        for (const std::string& size : sizes)
            if (hints.guards(size, [&](Terms terms) { return axes_in(terms) == thread_term(axis); }))
                names[axis] = size;
    for (const std::string& size : sizes) {
        const int axis = axis_by_name(size);
        if (axis >= 0 && axis < rank && names[axis].empty() && !std::ranges::contains(names, size))
            names[axis] = size;
        else if (!std::ranges::contains(names, size))
            others.insert(hints.guarded.contains(size) ? others.begin() : others.end(), size);
    }
    for (int axis = 0; axis < rank; ++axis)
        if (names[axis].empty())
            names[axis] = others.empty() ? (sizes.size() == 1 && std::ranges::contains(names, sizes[0]) ? sizes[0] : "")
                                         : others.front();
    return names;
}

/// The grid or the block that `spec` gives, if it does not depend on what is yet to be guessed.
std::optional<Launch> launch_as_given(const Compiled& code, const Kernel& kernel, const LaunchSpec& spec) {
    try {
        Launch launch;
        set_launch_shape(launch, spec, sizes_of(code, kernel, spec).each_launch().front());
        return launch;
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

class Guesser {
public:
    Guesser(const Compiled& code, LaunchSpec given) : spec(std::move(given)), code_(code) {
        const Kernel& kernel = guess_kernel();
        slots_ = slots_of(code, kernel);
        const ptx::Reach reach = ptx::reach_of(code.module, kernel.function);
        guess_grid_and_block(kernel, reach);
        guess_arguments(kernel);
        if (std::ranges::any_of(reach.variables, [&](int index) { return code.module.variables[index].is_extern; }))
            guess(spec.shared, "block.x * block.y * block.z * 8", "the shared memory");
    }

    LaunchSpec spec;
    std::vector<std::string> guessed;

private:
    void guess(std::string& place, const std::string& value, const std::string& what) {
        if (!place.empty()) return;
        place = value;
        if (!std::ranges::contains(guessed, what)) guessed.push_back(what);
    }

    const Kernel& guess_kernel() {
        const std::vector<Kernel>& kernels = code_.kernels;
        const auto first = std::ranges::find_if(
            kernels, [&](const Kernel& k) { return spec.kernel.empty() || k.name.starts_with(spec.kernel + "<"); });
        if (first != kernels.end() && (kernels.size() > 1 || first->is_guess)) {
            const bool is_overloaded = std::ranges::count(kernels, first->name, &Kernel::name) > 1;
            spec.kernel.clear();
            guess(spec.kernel, is_overloaded ? code_.module.functions[first->function].name : first->name,
                  "the kernel");
        }
        return kernels[choose_kernel(code_, spec.kernel)];
    }

    /// The parameters, and the names that were never declared, that could be an axis's extent.
    std::vector<std::string> possible_sizes() const {
        std::vector<std::string> sizes;
        for (const Slot& slot : slots_)
            if (slot.is_integer() && size_of(slot.scalar) >= 4) sizes.push_back(slot.name);
        for (const Setting& size : code_.request.sizes)
            if (!names_a_block_size(size.name)) sizes.push_back(size.name);
        std::erase_if(sizes, [](const std::string& name) { return names_an_offset(name) || names_a_stride(name); });
        return sizes;
    }

    void guess_grid_and_block(const Kernel& kernel, const ptx::Reach& reach) {
        const int block_axes = axes_read(code_, reach, "%tid.");
        const int grid_axes = axes_read(code_, reach, "%ctaid.");
        const int rank = std::max({block_axes, grid_axes, 1});
        const Hints hints = hints_in(code_, kernel);
        const std::vector<std::string> sizes = possible_sizes();

        Dim3 block = block_for(code_, reach, block_axes);
        if (rank > 1 && block == Dim3{32}) block = {8}; // or the picture would be a thin strip
        const auto hinted = [&](int axis) {
            return hints.block[axis] > (axis == 0 ? 1U : 0U) ? hints.block[axis] : block[axis];
        };
        if (const Dim3 wanted{hinted(0), hinted(1), hinted(2)};
            std::ranges::max(hints.block) <= max_block_threads && wanted.volume() <= max_block_threads)
            block = wanted;
        LaunchSpec only_block = spec;
        only_block.grid.clear();
        if (const auto given = launch_as_given(code_, kernel, only_block); given && !spec.block.empty())
            block = given->block;
        const std::optional<Launch> whole = spec.grid.empty() ? std::nullopt : launch_as_given(code_, kernel, spec);

        // A guard on an index that is made of several axes gives the size of the whole.
        const auto flat = std::ranges::find_if(sizes, [&](const std::string& size) {
            return rank > 1 && hints.guards(size, [&](Terms terms) { return std::popcount(axes_in(terms)) == rank; });
        });
        const bool is_flat = flat != sizes.end() && std::ranges::none_of(sizes, [&](const std::string& size) {
                                 return size != *flat && (hints.guarded.contains(size) || axis_by_name(size) >= 0);
                             });
        const std::array<std::string, 3> names = size_names(is_flat ? std::vector<std::string>() : sizes, hints, rank);
        std::vector<std::string> grid, threads;
        u64 cells = 1;
        for (int axis = 0; axis < rank; ++axis) {
            const u64 usual_blocks = block[axis] == 1 ? 8 : (rank == 1 ? 4 : 3 - std::min(axis, 1));
            const u64 blocks = whole ? whole->grid[axis] : (axis >= grid_axes ? 1 : usual_blocks);
            // A guard on blockIdx alone says that each block has one item, such as a row.
            const bool is_by_block = !whole && hints.guards_only(names[axis], block_term(axis));
            const u64 size = is_by_block ? items_of_blocks : std::max<u64>(blocks * block[axis], 1);
            const std::string name = names[axis].empty() ? std::to_string(size) : names[axis];
            cells *= size;
            values_.try_emplace(name, size);
            shape_.insert(shape_.begin(), name);
            // Where one block must do it all, it is as large as the array.
            const bool is_the_array = grid_axes == 0 && axis < block_axes && !hints.guarded.contains(name);
            threads.push_back(is_the_array ? name : std::to_string(block[axis]));
            grid.push_back(axis >= grid_axes ? "1"
                           : is_by_block     ? name
                                             : fmt::format("ceil_div({}, block.{})", name, "xyz"[axis]));
        }
        if (is_flat) {
            values_[*flat] = cells;
            shape_ = {*flat};
        }
        guess(spec.block, join(threads, ", "), "the block");
        guess(spec.grid, join(grid, ", "), "the grid");
    }

    std::string guessed_value(const Slot& slot) const {
        if (slot.is_array()) {
            Array array;
            const std::size_t tables = set_element(array, code_, slot).tables;
            std::string shape = join(shape_, ", ");
            for (std::size_t axes = shape_.size(); axes <= tables; ++axes) shape = shape_.back() + ", " + shape;
            return shape;
        }
        if (values_.contains(slot.name)) return std::to_string(values_.at(slot.name));
        if (!slot.is_integer()) return "1";
        if (names_an_offset(slot.name)) return "0";
        if (size_of(slot.scalar) < 4 || !names_a_stride(slot.name)) return "4";
        const auto casts_to_bytes = [](const Node& node) {
            return node.is(Node::Kind::Cast) && node.indirections == 1 && node.bits == 8;
        };
        const bool is_in_bytes = lower_case(slot.name).contains("pitch") &&
                                 (size_of(slot.scalar) == 8 ||
                                  syntax_of(code_.request.source, code_.request.options)->file().has(casts_to_bytes));
        return shape_.size() == 1 ? "1" : shape_.back() + (is_in_bytes ? " * 4" : "");
    }

    void guess_arguments(const Kernel& kernel) {
        const LaunchSpec given = spec;
        for (const Slot& slot : slots_) {
            const Slot whole{.name = kernel.parameters[slot.parameter].name,
                             .position = fmt::format("#{}", slot.parameter + 1)};
            const bool is_given = slot.is_array()
                                      ? slot.given_in(given.arrays) != nullptr
                                      : slot.given_in(given.args) != nullptr || whole.given_in(given.args) != nullptr ||
                                            find_setting(code_.request.options.defines, slot.name) != nullptr;
            if (is_given) continue;
            std::vector<Setting>& settings = slot.is_array() ? spec.arrays : spec.args;
            guess(settings.emplace_back(slot.name).value, guessed_value(slot),
                  slot.is_array() ? "the arrays' shapes" : "the arguments");
        }
    }

    const Compiled& code_;
    std::vector<Slot> slots_;
    std::vector<std::string> shape_; ///< slowest first
    std::map<std::string, u64> values_;
};

} // namespace

LaunchSpec guess_launch(const Compiled& code, LaunchSpec spec, std::vector<std::string>& notes) {
    const Guesser guesser(code, std::move(spec));
    if (!guesser.guessed.empty()) notes.push_back("Guessed " + join(guesser.guessed, ", ") + ".");
    return guesser.spec;
}

void mark_guesses(Plan& plan, const LaunchSpec& spec, LaunchSpec known) {
    known.kernel = spec.kernel;
    plan.is_guessed = spec != known;
    for (Array& array : plan.arrays)
        array.size_is_guessed = known.grid.empty() && find_setting(spec.arrays, array.name) != nullptr &&
                                find_setting(known.arrays, array.name) == nullptr;
}

} // namespace threadmap
