// The rows of a flow, with a line from each value to those that were computed from it.
#include "draw/panes/labels.hpp"
#include "draw/plates/sketch.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

constexpr double tallest_row = 92;
constexpr double tick_row_height = 20;
constexpr double note_width = 66;

class FlowLayout {
public:
    explicit FlowLayout(Sketch& sketch)
        : sketch_(sketch), plan_(sketch.plan), palette_(sketch.palette), flow_(*sketch.diagram.flow),
          versions_(sketch.diagram.values->versions()) {
        for (const auto& [lane, cells] : flow_.cells) lanes_.emplace(lane, Lane{Strip(cells)});
        place_lanes();
    }

    void lay_out() {
        double name_width = 0;
        for (const auto& [key, lane] : lanes_)
            name_width =
                std::max(name_width, Text{name_of(key), {}, sketch_.px(name_size), {}, 0, Font::Medium}.width());
        margin_ = std::min(name_width, sketch_.px(130)) + sketch_.px(14);
        const auto rows = static_cast<double>(flow_.rows.size());
        const double beside = margin_ + sketch_.px(note_width);
        const double tall = sketch_.room.height() - sketch_.px(tick_row_height);
        unit_ = std::min((sketch_.room.width() - beside) / columns_, sketch_.largest_unit());
        height_ = std::min(
            {std::max(unit_, sketch_.px(12)), sketch_.px(34) * sketch_.view.camera.zoom, 0.42 * tall / (rows - 0.58)});
        pitch_ =
            std::min((tall - height_) / std::max(rows - 1, 1.0), sketch_.px(tallest_row) * sketch_.view.camera.zoom);
        used_ = sketch_.take(beside + columns_ * unit_, sketch_.px(tick_row_height) + height_ + pitch_ * (rows - 1));
        choose_numbers();
        for (std::size_t i = 0; i < flow_.rows.size(); ++i) draw_row(i);
        explain();
    }

private:
    struct Lane {
        Strip strip;
        std::optional<double> start; ///< in columns
        std::map<s64, u32> held;     ///< the version in each cell, as far as the rows have been drawn
    };

    struct Column {
        double at = 0;
        const Lane* lane = nullptr;
    };

    std::string name_of(const Flow::Lane& lane) const {
        return lane.array == no_array ? "shuffle" : plan_.arrays[lane.array].name;
    }

    /// A lane keeps its place from row to row. It first stands under most of its sources, or as near as there is room.
    void place_lanes() {
        std::map<u32, Column> columns; // by version
        double leftmost = 0;
        for (const Flow::Row& row : flow_.rows) {
            double free_from = -INFINITY;
            const Flow::Lane* before = nullptr;
            for (const auto& [key, values] : row.values)
                if (const Lane& lane = lanes_.at(key); lane.start) {
                    free_from = std::max(free_from, *lane.start + lane.strip.length);
                    before = &key;
                }
            for (const auto* const entry : totals_last(row)) {
                const auto& [key, values] = *entry;
                Lane& lane = lanes_.at(key);
                if (!lane.start) {
                    const bool needs_a_name = before != nullptr && before->array != key.array;
                    const double gap =
                        needs_a_name ? std::max(3.0, std::max(lane.strip.length, free_from - leftmost) / 6) : 0;
                    lane.start = std::max(start_under_sources(lane, values, columns), free_from + gap);
                    free_from = *lane.start + lane.strip.length;
                    before = &key;
                }
                for (const auto& [cell, value] : values)
                    columns[value.version] = {*lane.start + lane.strip.starts.at(cell), &lane};
                leftmost = std::min(leftmost, *lane.start);
            }
        }
        for (auto& [key, lane] : lanes_) columns_ = std::max(columns_, (*lane.start -= leftmost) + lane.strip.length);
    }

    /// A lone cell is mostly a total or a flag, which should not push the rest aside.
    std::vector<const decltype(Flow::Row::values)::value_type*> totals_last(const Flow::Row& row) const {
        std::vector<const decltype(Flow::Row::values)::value_type*> entries;
        entries.reserve(row.values.size());
        for (const auto& entry : row.values) entries.push_back(&entry);
        std::ranges::stable_partition(entries,
                                      [&](const auto* entry) { return lanes_.at(entry->first).strip.length > 1; });
        return entries;
    }

    static double start_under_sources(const Lane& lane, const std::map<s64, Flow::Value>& values,
                                      const std::map<u32, Column>& columns) {
        std::vector<double> starts;
        for (const auto& [cell, value] : values) {
            std::vector<double> own;
            for (const u32 parent : value.parents) {
                const auto column = columns.find(parent);
                if (column == columns.end()) continue;
                if (column->second.lane->strip.starts == lane.strip.starts) return *column->second.lane->start;
                own.push_back(column->second.at);
            }
            std::ranges::sort(own);
            if (!own.empty()) starts.push_back(own[(own.size() - 1) / 2] - lane.strip.starts.at(cell));
        }
        std::ranges::sort(starts);
        return starts.empty() ? 0 : starts[(starts.size() - 1) / 2];
    }

    std::string number_of(u32 index) const {
        const Version& version = versions_[index];
        if (shows_threads_)
            return version.kind == Version::Kind::Input ? "" : std::to_string(plan_.place_of(version.thread).thread);
        if (version.array == no_array) return {}; // a register has no type
        return value_text(plan_.arrays[version.array].field_of(version.cell).type, version.bits);
    }

    /// Values, unless they are all zero or too long.
    void choose_numbers() {
        for (const bool shows_threads : {sketch_.view.labels == CellLabel::Thread, true}) {
            shows_threads_ = shows_threads;
            std::vector<std::string> numbers;
            for (const Flow::Row& row : flow_.rows)
                for (const auto& [key, values] : row.values)
                    for (const auto& [cell, value] : values) numbers.push_back(number_of(value.version));
            number_size_ = sketch_.number_size(numbers, {unit_, height_ * 1.15});
            const bool tell = std::ranges::any_of(
                numbers, [](const std::string& number) { return !number.empty() && number != "0"; });
            if (sketch_.view.labels == CellLabel::Value || (tell && number_size_ > 0)) return;
        }
    }

    void draw_row(std::size_t index) {
        const Flow::Row& row = flow_.rows[index];
        const double top = used_.top + sketch_.px(tick_row_height) + pitch_ * static_cast<double>(index);
        if (index > 0) draw_divider(flow_.rows[index - 1], row, top - (pitch_ - height_) / 2);
        std::vector<const Flow::Lane*> from_the_left;
        from_the_left.reserve(row.values.size());
        for (const auto& [key, values] : row.values) from_the_left.push_back(&key);
        std::ranges::sort(from_the_left, {}, [&](const Flow::Lane* key) { return *lanes_.at(*key).start; });
        std::map<u32, Box> drawn;
        double free_from = used_.left;
        std::optional<u32> named;
        for (const Flow::Lane* const key : from_the_left) {
            Lane& lane = lanes_.at(*key);
            const double left = used_.left + margin_ + *lane.start * unit_;
            if (std::exchange(named, key->array) != key->array)
                sketch_.label(name_of(*key), {left - sketch_.px(8), top + height_ / 2},
                              std::min(name_size, 0.9 * pitch_ / sketch_.plate.scale), palette_.text, 1, Font::Medium,
                              left - free_from - sketch_.px(12));
            free_from = left + lane.strip.length * unit_;
            std::vector<std::pair<std::string, Point>> ticks;
            for (const auto& [cell, start] : lane.strip.starts) {
                const Box box{left + start * unit_, top, left + (start + 1) * unit_, top + height_};
                draw_cell(lane, row.values.at(*key), cell, box);
                if (lane.held.contains(cell)) drawn[lane.held[cell]] = box;
                if (index == 0) ticks.emplace_back(std::to_string(cell), Point{box.centre().x, top - sketch_.px(10)});
            }
            sketch_.ticks(ticks);
            sketch_.add_gaps(lane.strip, left, top + height_ / 2, unit_);
        }
        for (const auto& [version, box] : drawn) places_[version] = box;
    }

    static Spot spot_of(const Version& version, u32 index) {
        return {Spot::Kind::Value, {version.array, version.cell}, version.thread, version.line, index};
    }

    void draw_cell(Lane& lane, const std::map<s64, Flow::Value>& values, s64 cell, const Box& box) {
        const auto fresh = values.find(cell);
        if (fresh != values.end()) lane.held[cell] = fresh->second.version;
        const auto held = lane.held.find(cell);
        if (held == lane.held.end()) return;
        const Version& version = versions_[held->second];
        const u32 color = version.kind == Version::Kind::Input ? neutral : sketch_.colors.of(version.thread);
        const bool is_stray =
            version.array != no_array && static_cast<u64>(version.cell) >= plan_.arrays[version.array].cells();
        const State state = fresh == values.end() ? State::Padding : (is_stray ? State::Ghost : State::Solid);
        const bool is_unset =
            version.kind == Version::Kind::Input && plan_.arrays[version.array].space == Space::Shared && !is_stray;
        if (is_unset) sketch_.key({{Code::of(State::Hollow, false, 0)}, "read before it is written"});
        if (version.kind == Version::Kind::Input && !is_unset)
            sketch_.key({{Code::of(State::Solid, false, neutral)}, "input"});
        has_kept_values_ |= state == State::Padding;
        if (is_stray) sketch_.key({{Code::of(State::Ghost, false, 0)}, "out of bounds"});
        const bool has_a_number = !is_unset && !(state == State::Padding && shows_threads_);
        Mark& mark =
            sketch_.tile(spot_of(version, held->second), box, Code::of(is_unset ? State::Hollow : state, false, color),
                         has_a_number ? number_of(held->second) : "", number_size_);
        if (state == State::Padding)
            std::get<Shape>(mark.items.front()).fill =
                palette_.background.mixed(palette_.line, 0.22F); // it hides lines
        if (fresh == values.end()) return;
        for (const u32 parent : fresh->second.parents)
            if (const auto from = places_.find(parent); from != places_.end())
                sketch_.link(spot_of(versions_[parent], parent), spot_of(version, held->second),
                             {from->second.centre().x, from->second.bottom}, {box.centre().x, box.top},
                             sketch_.ink_of(color), unit_ * 0.7);
    }

    void draw_divider(const Flow::Row& above, const Flow::Row& below, double y) {
        const bool is_new_launch = above.launch != below.launch || (above.interval < 0 && plan_.launches.size() > 1);
        if (below.interval < 0 || (!is_new_launch && std::max<s64>(above.interval, 0) == below.interval)) return;
        const double right = used_.right - sketch_.px(note_width - 4);
        const double dash = sketch_.px(is_new_launch ? 12 : 4);
        for (int i = 0; used_.left + margin_ + i * (dash + sketch_.px(4)) < right; ++i) {
            const double x = used_.left + margin_ + i * (dash + sketch_.px(4));
            sketch_.plate.cells.items.emplace_back(
                Shape{{{x, y}, {std::min(x + dash, right), y}}, {}, palette_.line, sketch_.px(1)});
        }
        sketch_.label(is_new_launch ? fmt::format("launch {}", below.launch) : "barrier", {right + sketch_.px(5), y},
                      std::min(label_size, 0.9 * pitch_ / sketch_.plate.scale), palette_.dim, 0, Font::Regular,
                      sketch_.px(note_width - 9));
    }

    void explain() {
        const Diagram& diagram = sketch_.diagram;
        const bool has_one_color = sketch_.color_by == ColorBy::Block &&
                                   (flow_.is_of_one_block || plan_.threads() == diagram.launch().block.volume());
        if (has_one_color)
            sketch_.key({{Code::of(State::Solid, false, sketch_.colors.of(diagram.thread()))}, "written in this row"});
        else
            sketch_.thread_color_keys();
        if (has_kept_values_) sketch_.key({{Code::of(State::Padding, false, neutral)}, "unchanged"});
        if (number_size_ > 0)
            sketch_.key({{}, shows_threads_ ? "numbers: the thread that wrote it" : "numbers: the value"});
        if (flow_.is_of_one_block && plan_.threads() > diagram.launch().block.volume())
            sketch_.plate.notes.push_back("The values of " +
                                          block_text(plan_, diagram.focus.launch, diagram.focus.block) + ".");
        if (flow_.rows_left_out > 0)
            sketch_.plate.notes.push_back(fmt::format("{} more would follow.", counted(flow_.rows_left_out, "row")));
    }

    Sketch& sketch_;
    const Plan& plan_;
    const Palette& palette_;
    const Flow& flow_;
    const std::vector<Version>& versions_;
    std::map<Flow::Lane, Lane> lanes_;
    std::map<u32, Box> places_; ///< where each version was last drawn
    double columns_ = 1;
    Box used_;
    double margin_ = 0;
    double unit_ = 0;
    double height_ = 0;
    double pitch_ = 0;
    double number_size_ = 0;
    bool shows_threads_ = false;
    bool has_kept_values_ = false;
};

} // namespace

void lay_out_flow(Sketch& sketch) {
    if (!sketch.diagram.flow) return sketch.say("This block has too many values to draw as a flow. Try a smaller one.");
    if (sketch.diagram.flow->rows.empty()) return sketch.say("This block writes nothing.");
    FlowLayout(sketch).lay_out();
}

} // namespace threadmap::render
