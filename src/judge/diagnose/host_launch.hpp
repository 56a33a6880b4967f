// A launch as a program's host code spells it, so that a change to its grid or block can be made where they were
// written, and in the program's own names.
#pragma once

#include "judge/diagnose/candidates.hpp"

namespace threadmap {

class HostLaunch {
public:
    /// Tokens [first, end).
    using Span = std::pair<std::size_t, std::size_t>;

    explicit HostLaunch(const Suspect& suspect);

    /// Ways to launch with this grid and block, the least intrusive first. None if the chevrons cannot be found.
    std::vector<std::vector<TextEdit>> edits_for(Dim3 grid, Dim3 block) const;
    std::vector<TextEdit> edits_for_one_thread() const;
    std::vector<TextEdit> edits_for_shared_memory(u64 bytes, const Array& array) const;
    /// Each `(a, b)` that stands for a grid or a block, and means only `b`, made a dim3.
    std::vector<TextEdit> edits_for_commas() const;
    /// The code that the grid is computed by: its own, and that of the variables, macros and functions in it.
    std::vector<Span> grid_sources() const;

private:
    /// A grid or a block.
    struct Shape {
        Span given;   ///< between the chevrons
        Span defined; ///< the list of a dim3's axes, or else a single value
        bool is_a_list = false;
        std::string variable; ///< if it is a dim3 that has a name
    };

    Shape shape_at(Span given) const;
    /// What a variable is set to before `use`, with the brackets of `name(...)`. Unset if it is changed afterwards.
    std::optional<Span> definition_of(std::size_t use) const;
    /// Its definition if it is a variable that has one, and otherwise itself.
    Span value_of(Span span) const;
    std::vector<std::string> axes_of(const Shape& shape, Dim3 value) const;
    TextEdit rewritten(const Shape& shape, std::vector<std::string> axes) const;
    std::string blocks_along(int axis, Dim3 grid, Dim3 block) const;
    void add_sources(Span span, std::vector<Span>& sources) const;

    const Suspect& suspect_;
    const Outline& at_;
    std::vector<Span> configuration_; ///< between the chevrons
    Shape grid_, block_;
    std::vector<std::pair<std::string, s64>> sizes_; ///< expressions of the host, with their values
};

} // namespace threadmap
