#include "draw/diagrams/flow.hpp"

#include "draw/diagrams/diagram.hpp"

namespace threadmap::render {
namespace {

constexpr std::size_t most_columns_of_a_run = 128;
constexpr std::size_t most_columns_of_a_block = 2200;
constexpr std::size_t most_rows = 24;
constexpr std::size_t most_lines = 1 << 15;
constexpr std::size_t most_versions = 1 << 18;

using Kind = Version::Kind;
/// The launch, the interval, and the depth within it.
using Level = std::tuple<u32, s64, u32>;

class FlowBuilder {
public:
    FlowBuilder(const Diagram& diagram, const Parentage& parentage, bool is_of_one_block)
        : diagram_(diagram), plan_(diagram.plan()), parentage_(parentage), versions_(diagram.values->versions()),
          flow_{.is_of_one_block = is_of_one_block} {}

    /// Unset if it is too wide, or has too many lines.
    std::optional<Flow> build() {
        choose_values();
        for (auto first = chosen_.begin(); first != chosen_.end();) {
            Level level = level_of(first->first, first->second);
            auto end = std::next(first);
            for (; end != chosen_.end() && are_abreast(std::prev(end)->first, end->first) &&
                   std::ranges::all_of(end->second, [&](u32 parent) { return parent < first->first; });
                 ++end)
                level = std::max(level, level_of(end->first, end->second));
            for (; first != end; ++first) place(first->first, first->second, level);
        }
        std::size_t lines = 0;
        std::size_t columns = 0;
        for (auto& [level, row] : rows_) {
            if (flow_.rows.size() == most_rows) {
                ++flow_.rows_left_out;
                continue;
            }
            for (auto& [lane, values] : row.values)
                for (auto& [cell, value] : values) {
                    flow_.cells[lane].insert(cell);
                    for (u32& parent : value.parents) parent = last_of_its_atomics(parent);
                    lines += value.parents.size();
                    flow_.parents[value.version] = value.parents;
                }
            flow_.rows.push_back(std::move(row));
        }
        for (auto& [lane, cells] : flow_.cells) close_small_gaps(cells);
        for (const Flow::Row& row : flow_.rows) {
            std::size_t own = 0;
            for (const auto& [lane, values] : row.values) own += flow_.cells[lane].size();
            columns = std::max(columns, own);
        }
        if (lines > most_lines || columns > (flow_.is_of_one_block ? most_columns_of_a_block : most_columns_of_a_run))
            return std::nullopt;
        return std::move(flow_);
    }

private:
    static void close_small_gaps(std::set<s64>& cells) {
        const s64 span = *cells.rbegin() - *cells.begin();
        for (s64 cell = *cells.begin(), last = *cells.rbegin(); span < 2 * std::ssize(cells) + 32 && cell < last;
             ++cell)
            cells.insert(cell);
    }

    u32 last_of_its_atomics(u32 version) {
        u32 last = version;
        while (merged_into_.contains(last)) last = merged_into_[last];
        return last == version ? version : merged_into_[version] = last;
    }

    bool is_shown(const Version& version) const {
        if (version.array == no_array) return true;
        // Weights go into every value, and their lines would hide the rest.
        if (diagram_.view.array.empty()) return plan_.arrays[version.array].space != Space::Constant;
        return std::ranges::contains(diagram_.arrays, version.array);
    }

    /// Every write, and the inputs and shuffles that go into one.
    void choose_values() {
        std::set<u32> needed;
        for (u32 index = versions_.size(); index-- > 0;) {
            const Version& version = versions_[index];
            const bool is_own =
                !flow_.is_of_one_block || version.thread - diagram_.first_of_block() < diagram_.launch().block.volume();
            const bool is_a_write = version.kind == Kind::Written || version.kind == Kind::Atomic;
            if (!(is_own && is_a_write && is_shown(version)) && !needed.contains(index)) continue;
            std::vector<u32>& parents = chosen_[index];
            if (!is_own) continue;
            std::set<u32> seen;
            for (std::vector<u32> open = parentage_.parents_of(index); !open.empty();) {
                const u32 parent = open.back();
                open.pop_back();
                if (!seen.insert(parent).second) continue;
                if (is_shown(versions_[parent]))
                    parents.push_back(*needed.insert(parent).first);
                else
                    std::ranges::copy(parentage_.parents_of(parent), std::back_inserter(open));
            }
        }
    }

    Flow::Lane lane_of(const Version& version) const {
        const bool is_of_a_block = version.array == no_array || plan_.arrays[version.array].space == Space::Shared;
        return {version.array, is_of_a_block ? version.thread - plan_.place_of(version.thread).thread : 0};
    }

    bool is_foreign(const Version& version) const {
        return flow_.is_of_one_block && version.thread - diagram_.first_of_block() >= diagram_.launch().block.volume();
    }

    /// Whether lanes of one warp made them in one instruction. They share a row, however deep their sources lie.
    bool are_abreast(u32 first, u32 second) const {
        const Version& a = versions_[first];
        const Version& b = versions_[second];
        return a.kind == b.kind && (a.kind == Kind::Written || a.kind == Kind::Shuffled) && a.line == b.line &&
               a.array == b.array && a.cell != b.cell && a.interval == b.interval && a.thread < b.thread &&
               !is_foreign(a) && b.thread - a.thread < warp_size - plan_.place_of(a.thread).lane() &&
               lane_of(a) == lane_of(b) && plan_.place_of(a.thread).launch == plan_.place_of(b.thread).launch;
    }

    /// Atomics come in no order, so those of one interval make one value. This is the last of it so far.
    std::optional<u32> atomic_before(const Version& version) const {
        const auto last = latest_.find({lane_of(version), version.cell});
        if (last == latest_.end() || version.kind != Kind::Atomic) return std::nullopt;
        const Version& before = versions_[last->second];
        const bool is_one = before.kind == Kind::Atomic && before.interval == version.interval && !is_foreign(before) &&
                            plan_.place_of(before.thread).launch == plan_.place_of(version.thread).launch;
        return is_one ? std::optional(last->second) : std::nullopt;
    }

    Level level_of(u32 index, const std::vector<u32>& parents) const {
        const Version& version = versions_[index];
        Level level{is_foreign(version) ? diagram_.focus.launch : plan_.place_of(version.thread).launch,
                    version.kind == Kind::Input || is_foreign(version) ? -1 : s64{version.interval}, 0};
        const auto place_below = [&](u32 other) {
            if (const auto& [launch, interval, depth] = levels_.at(other); levels_.at(other) >= level)
                level = {launch, interval, depth + 1};
        };
        const std::optional<u32> merged = atomic_before(version);
        if (const auto last = latest_.find({lane_of(version), version.cell}); merged)
            level = levels_.at(*merged);
        else if (last != latest_.end())
            place_below(last->second);
        for (const u32 parent : parents)
            if (parent != merged) place_below(parent);
        return level;
    }

    void place(u32 index, std::vector<u32>& parents, const Level& level) {
        const Version& version = versions_[index];
        const Flow::Lane lane = lane_of(version);
        if (const std::optional<u32> merged = atomic_before(version)) {
            std::map<s64, Flow::Value>& values = rows_[levels_[*merged]].values[lane];
            std::erase(parents, *merged);
            parents.insert(parents.end(), values[version.cell].parents.begin(), values[version.cell].parents.end());
            merged_into_[*merged] = index;
        }
        latest_[{lane, version.cell}] = index;
        Flow::Row& row = rows_[levels_[index] = level];
        std::tie(row.launch, row.interval, std::ignore) = level;
        std::ranges::sort(parents);
        parents.erase(std::ranges::unique(parents).begin(), parents.end());
        row.values[lane][version.cell] = {index, std::move(parents)};
    }

    const Diagram& diagram_;
    const Plan& plan_;
    const Parentage& parentage_;
    const std::vector<Version>& versions_;
    Flow flow_;
    std::map<u32, std::vector<u32>> chosen_; ///< versions, with their parents
    std::map<u32, Level> levels_;
    std::map<u32, u32> merged_into_;
    std::map<std::pair<Flow::Lane, s64>, u32> latest_;
    std::map<Level, Flow::Row> rows_;
};

} // namespace

std::optional<Flow> flow_of(const Diagram& diagram) {
    if (!diagram.values || diagram.values->versions().size() > most_versions) return std::nullopt;
    const Parentage parentage(*diagram.values);
    const bool may_be_whole = diagram.has_all_values && diagram.values->versions().size() <= most_lines;
    const std::optional<Flow> whole = may_be_whole ? FlowBuilder(diagram, parentage, false).build() : std::nullopt;
    return whole ? whole : FlowBuilder(diagram, parentage, true).build();
}

} // namespace threadmap::render
