// Where values came from. Each write makes a new version of its cell, which is linked to the versions that went into
// it. The links follow values and not threads: an index, a guard or a value that was only read is no source.
#pragma once

#include "judge/analysis/sample.hpp"

#include <map>

namespace threadmap {

struct Version {
    enum class Kind : u8 {
        Input, ///< what the cell held before any observed block wrote it; `thread` first read it
        Written,
        Atomic,
        Shuffled, ///< a register that was handed to a shuffle; it has no array, and `cell` is the thread in its block
    };
    Kind kind = Kind::Input;
    bool is_last = true; ///< of its cell; in a shared array, of its block's copy
    u32 array = no_array;
    s64 cell = 0;
    ThreadId thread = 0;
    u64 bits = 0;
    int line = 0;
    u32 interval = 0; ///< how many barriers its block had passed
    cpu::Taint node = 0;
};

class ValueGraph {
public:
    /// Thrown instead of running out of memory.
    struct TooLarge {};

    /// A cell that was read although some thread writes it, and the first launch that read it.
    using OnRead = std::function<void(u32 array, s64 cell, u32 launch)>;
    /// Follows the values of the blocks that the sample observes.
    ValueGraph(const Plan& plan, const Sample& sample, Progress& progress, const OnRead& on_read = {});

    /// In the order in which they were made.
    const std::vector<Version>& versions() const { return versions_; }
    /// The last of a cell. For a shared array, that of the block with this thread.
    std::optional<u32> last_version(const Plan& plan, u32 array, s64 cell, ThreadId within) const;

    /// These two are ascending, and leave the version itself out.
    std::vector<u32> ancestors_of(u32 version) const;
    std::vector<u32> descendants_of(u32 version) const;

private:
    class Builder;
    friend class Parentage;
    /// Two earlier nodes that were joined. A version's node has its source, and then its number with `is_version`.
    struct Node {
        cpu::Taint first = 0;
        cpu::Taint second = 0;
    };
    static constexpr cpu::Taint is_version = 1U << 31U;

    std::vector<Node> nodes_{1};
    std::vector<Version> versions_;
};

/// The versions that each was computed from, with none between. A thread that stores or shuffles a register often goes
/// on to use it, and the version that it made then stands for the register.
class Parentage {
public:
    explicit Parentage(const ValueGraph& graph);
    std::vector<u32> parents_of(u32 version) const;

private:
    const ValueGraph& graph_;
    std::map<std::pair<ThreadId, cpu::Taint>, std::vector<u32>> made_of_; ///< ascending versions
};

} // namespace threadmap
