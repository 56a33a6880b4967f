// Threads in a row, with the cells that they read above them and those that they write below.
#include "draw/panes/host_contents.hpp"
#include "draw/panes/labels.hpp"
#include "draw/plates/sketch.hpp"
#include "judge/analysis/values.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

constexpr u64 most_threads = 64;
constexpr std::size_t most_cells_a_row = 128;
/// More would hide it.
constexpr std::size_t most_lines_beside_a_fault = 64;
/// On each side of a thread that matters, where not all can be shown.
constexpr u64 neighbours = 3;
constexpr double band_height = 24;
constexpr double longest_lines = 84;
constexpr double between_arrays = 16;

struct Row {
    u32 array = 0;
    bool is_written = false;
    std::set<s64> cells;
    std::vector<Touch> touches; ///< each pair of a thread and a cell once
    double top = 0;
};

class MappingLayout {
public:
    explicit MappingLayout(Sketch& sketch)
        : sketch_(sketch), diagram_(sketch.diagram), plan_(sketch.plan), palette_(sketch.palette) {
        for (const Touch& touch : diagram_.log->touches) working_.insert(touch.thread);
        choose_threads();
        add_rows();
        if (diagram_.fault == nullptr || !diagram_.view.array.empty() || lines() <= most_lines_beside_a_fault) return;
        shows_only_the_fault_ = true;
        add_rows();
    }

    void lay_out() {
        const Strip threads(threads_);
        double columns = threads.length;
        double name_width = Text{"thread", {}, sketch_.px(name_size), {}, 0, Font::Medium}.width();
        for (const Row& row : rows_) {
            columns = std::max(columns, Strip(row.cells).length);
            name_width = std::max(
                name_width, Text{plan_.arrays[row.array].name, {}, sketch_.px(name_size), {}, 0, Font::Medium}.width());
        }
        margin_ = std::min(name_width, sketch_.px(130)) + sketch_.px(14);
        const auto count = static_cast<double>(rows_.size());
        const double reads = static_cast<double>(std::ranges::count(rows_, false, &Row::is_written));
        const double crossings = (reads > 0 ? 1 : 0) + (reads < count ? 1 : 0);
        const double fixed = sketch_.px(band_height + between_arrays * (count - crossings));
        unit_ = std::min((sketch_.room.width() - margin_) / columns, sketch_.largest_unit());
        height_ = std::clamp((sketch_.room.height() - fixed) / (count + 1 + 1.3 * crossings), 2.0,
                             std::max(unit_, sketch_.px(22)));
        const double lines =
            std::min((sketch_.room.height() - fixed - (count + 1) * height_) / std::max(crossings, 1.0),
                     sketch_.px(longest_lines) * sketch_.view.camera.zoom);
        used_ = sketch_.take(margin_ + columns * unit_, fixed + (count + 1) * height_ + crossings * lines);

        double top = used_.top;
        for (std::size_t i = 0; i <= rows_.size(); ++i) {
            if (static_cast<double>(i) == reads) {
                band_top_ = top + (i > 0 ? lines - sketch_.px(between_arrays) : 0);
                top = band_top_ + sketch_.px(band_height) + height_ + lines;
            }
            if (i < rows_.size()) rows_[i].top = std::exchange(top, top + height_ + sketch_.px(between_arrays));
        }
        draw_threads(threads);
        for (const Row& row : rows_) draw_row(row, threads);
    }

private:
    void add_around(ThreadId thread, u64 reach) {
        const ThreadId first = thread - plan_.place_of(thread).thread;
        const u64 size = plan_.launches[plan_.place_of(thread).launch].block.volume();
        for (ThreadId near = thread - std::min(reach, thread - first);
             near <= std::min(thread + reach, first + size - 1); ++near)
            threads_.insert(static_cast<s64>(near));
    }

    void choose_threads() {
        const Launch& launch = diagram_.launch();
        const ThreadId first = diagram_.first_of_block();
        const u64 size = launch.block.volume();
        const bool shows_all = launch.threads() <= most_threads && diagram_.log->is_whole;
        if (shows_all) {
            for (u64 i = 0; i < launch.threads(); ++i) threads_.insert(static_cast<s64>(launch.first_thread + i));
        } else if (diagram_.focus.warp) {
            for (ThreadId i = diagram_.thread(); i < std::min(diagram_.thread() + warp_size, first + size); ++i)
                add_around(i, 0);
        } else if (size <= warp_size) {
            add_around(first, size);
        } else if (diagram_.fault == nullptr || diagram_.fault->kind != FindingKind::Race || diagram_.focus.thread) {
            for (const ThreadId thread : {first, first + size - 1, diagram_.thread()}) add_around(thread, neighbours);
            for (ThreadId thread = first + 1; thread < first + size && threads_.size() < warp_size; ++thread)
                if (working_.contains(thread) != working_.contains(thread - 1)) add_around(thread, neighbours);
        }
        if (diagram_.trace && diagram_.trace->writer) add_around(*diagram_.trace->writer, shows_all ? 0 : neighbours);
        for (const Witness& witness : diagram_.fault != nullptr ? diagram_.fault->witnesses : std::vector<Witness>{})
            add_around(witness.thread, shows_all ? 0 : neighbours);
        std::erase_if(threads_, [&](s64 thread) { return !diagram_.log->covers(plan_, thread); });
        if (!shows_all)
            sketch_.plate.notes.push_back(
                fmt::format("{} of {} are drawn.", threads_.size(), counted(launch.threads(), "thread")));
        shows_all_cells_ = shows_all;
    }

    void add_rows() {
        rows_.clear();
        is_cut_short_ = false;
        for (const bool is_written : {false, true})
            for (const u32 array : diagram_.arrays) add_row(array, is_written);
    }

    std::size_t lines() const {
        std::size_t count = 0;
        for (const Row& row : rows_) count += row.touches.size();
        return count;
    }

    bool bears_on_the_fault(const Touch& touch) const {
        const std::vector<Witness>& witnesses = diagram_.fault->witnesses;
        return touch.array == diagram_.fault->array &&
               (witnesses.empty() || std::ranges::any_of(witnesses, [&](const Witness& witness) {
                    return witness.writes == touch.writes && (witness.line == touch.line || witness.line == 0);
                }));
    }

    void add_row(u32 array, bool is_written) {
        const Array& own = plan_.arrays[array];
        const bool is_shared = own.space == Space::Shared;
        const bool has_the_fault = diagram_.fault != nullptr && diagram_.fault->array == array;
        if (is_shared && !has_the_fault && diagram_.view.array.empty()) return;
        Row row{array, is_written};
        std::set<std::pair<ThreadId, s64>> seen;
        for (const Touch& touch : diagram_.log->touches) {
            if (touch.array != array || touch.writes != is_written ||
                !threads_.contains(static_cast<s64>(touch.thread)) ||
                (is_shared && touch.thread - diagram_.first_of_block() >= diagram_.launch().block.volume()))
                continue;
            if (shows_only_the_fault_ && !bears_on_the_fault(touch)) continue;
            if (row.cells.size() < most_cells_a_row || is_a_witness(touch)) row.cells.insert(touch.cell);
            is_cut_short_ |= !row.cells.contains(touch.cell);
            if (row.cells.contains(touch.cell) && seen.emplace(touch.thread, touch.cell).second)
                row.touches.push_back(touch);
        }
        const bool has_a_gap = is_written && diagram_.outcome.analysis.has_error(FindingKind::Gap, array);
        if (row.touches.empty() && !has_a_gap) return;
        if ((shows_all_cells_ || has_a_gap) && own.cells() <= most_cells_a_row)
            for (s64 cell = 0; std::cmp_less(cell, own.cells()); ++cell) row.cells.insert(cell);
        rows_.push_back(std::move(row));
    }

    /// Rows of about one length start together, so that lines run straight. A short one stands in the middle.
    double start_of(const Strip& strip) const {
        const double slack = used_.width() - margin_ - strip.length * unit_;
        return used_.left + margin_ + (slack > 0.8 * strip.length * unit_ && !shows_all_cells_ ? slack / 2 : 0);
    }

    Box box_at(const Strip& strip, s64 member, double top) const {
        const double left = start_of(strip) + strip.starts.at(member) * unit_;
        return {left, top, left + unit_, top + height_};
    }

    void add_name(const std::string& name, double top) {
        sketch_.label(name, {used_.left + margin_ - sketch_.px(12), top + height_ / 2}, name_size, palette_.text, 1,
                      Font::Medium, margin_ - sketch_.px(12));
    }

    void draw_threads(const Strip& strip) {
        const double top = band_top_ + sketch_.px(band_height);
        std::vector<std::string> numbers;
        std::map<ThreadId, Box> bands;
        for (const s64 thread : threads_) {
            const ThreadPlace place = plan_.place_of(thread);
            numbers.push_back(std::to_string(place.thread));
            const Box box = box_at(strip, thread, top);
            bands.try_emplace(thread - place.thread, Box{box.left, band_top_, box.right, top}).first->second.right =
                box.right;
        }
        for (const auto& [first, box] : bands) draw_band(first, box);
        const double size = sketch_.number_size(numbers, {unit_, height_});
        u64 idle = 0;
        for (std::size_t i = 0; const s64 thread : threads_) {
            const bool is_idle = !working_.contains(thread);
            idle += is_idle ? 1 : 0;
            sketch_.tile(Spot::of(static_cast<ThreadId>(thread)), box_at(strip, thread, top),
                         Code::of(is_idle ? State::Hollow : State::Solid, false, sketch_.colors.of(thread)),
                         numbers[i++], size);
        }
        add_idle_labels(strip, top + height_);
        sketch_.add_gaps(strip, start_of(strip), top + height_ / 2, unit_);
        add_name("thread", top);
        if (sketch_.color_by != ColorBy::Block) sketch_.thread_color_keys();
        if (idle > 0)
            sketch_.key({{Code::of(State::Hollow, false, neutral)},
                         shows_all_cells_ ? fmt::format("idle thread ({})", idle) : "idle thread"});
        if (shows_only_the_fault_)
            sketch_.plate.notes.emplace_back("Only the accesses of the lines at fault are drawn.");
        if (is_cut_short_)
            sketch_.plate.notes.push_back(fmt::format("Only the first {} cells of a row are drawn.", most_cells_a_row));
    }

    /// Under each run of them, where no line starts.
    void add_idle_labels(const Strip& strip, double bottom) {
        for (auto thread = threads_.begin(); thread != threads_.end();) {
            const auto end = std::find_if(thread, threads_.end(), [&](s64 other) { return working_.contains(other); });
            if (end == thread) {
                ++thread;
                continue;
            }
            const double left = box_at(strip, *thread, 0).left;
            const double right = box_at(strip, *std::prev(end), 0).right;
            if (right - left > sketch_.px(26) && std::ranges::all_of(rows_, [&](const Row& row) {
                    return !row.is_written || Strip(row.cells).length <= strip.length;
                }))
                sketch_.label("idle", {(left + right) / 2, bottom + sketch_.px(11)}, label_size + 1, palette_.dim, 0.5);
            thread = end;
        }
    }

    void draw_band(ThreadId first, const Box& box) {
        const ThreadPlace place = plan_.place_of(first);
        const Color tint =
            sketch_.color_by == ColorBy::Block ? palette_.cells[sketch_.colors.of(first)] : palette_.line;
        Drawing band;
        band.add_box({box.left + sketch_.px(1), box.top, box.right - sketch_.px(1), box.bottom - sketch_.px(1)},
                     palette_.background.mixed(tint, 0.3F));
        Text name{block_text(plan_, place.launch, place.block),
                  box.centre(),
                  sketch_.px(label_size + 1),
                  palette_.text,
                  0.5,
                  Font::Medium};
        if (name.width() > box.width() - sketch_.px(6)) name.text = std::to_string(place.block);
        if (name.width() < box.width()) band.items.emplace_back(name);
        sketch_.plate.marks.push_back({{.kind = Spot::Kind::Block, .thread = first}, box, std::move(band.items)});
    }

    Code code_of(const Row& row, s64 cell, const std::vector<Touch>& touches) {
        const Array& array = plan_.arrays[row.array];
        const ArrayRecord& record = diagram_.outcome.record->arrays[row.array];
        const Analysis& analysis = diagram_.outcome.analysis;
        const auto keyed = [&](State state, u32 color, const std::string& meaning) {
            sketch_.key({{Code::of(state, false, neutral)}, meaning});
            return Code::of(state, false, color);
        };
        if (static_cast<u64>(cell) >= array.cells()) return keyed(State::Ghost, 0, "out of bounds");
        Cell all = (row.is_written ? record.writes : record.reads)->at(cell);
        if (array.space == Space::Shared)
            all = touches.empty() ? Cell{} : Cell{touches.size(), touches.front().thread, touches.back().thread};
        if (all.count == 0 && row.is_written && analysis.has_error(FindingKind::Gap, row.array))
            return keyed(State::Gap, 0, "never written");
        if (all.count == 0) return Code::of(State::Hollow, false, 0);
        const u32 color = sketch_.colors.of(all.highest);
        for (const WrongCells& wrong : analysis.wrong_cells)
            if (row.is_written && wrong.array == row.array && overlaps(wrong.ranges, cell, cell))
                return keyed(State::Wrong, color, "wrong value");
        if (row.is_written && all.has_several_threads()) return keyed(State::Several, color, "several writers");
        return Code::of(State::Solid, false, color == sketch_.colors.of(all.lowest) ? color : neutral);
    }

    std::string number_of(const Row& row, s64 cell) const {
        const Array& array = plan_.arrays[row.array];
        const auto& contents = diagram_.outcome.record->arrays[row.array].contents;
        if (sketch_.view.labels != CellLabel::Value) return std::to_string(cell);
        if (!contents || static_cast<u64>(cell) >= array.cells()) return {};
        return value_text(array.field_of(cell).type, value_of(array, *contents, cell));
    }

    bool is_a_witness(const Touch& touch) const {
        const Finding* const fault = diagram_.fault;
        return fault != nullptr && fault->array == touch.array && fault->cell == touch.cell &&
               std::ranges::any_of(fault->witnesses, [&](const Witness& witness) {
                   return witness.thread == touch.thread && witness.writes == touch.writes;
               });
    }

    bool is_at_fault(const Touch& touch) const { return touch.is_stray || is_a_witness(touch); }

    void draw_row(const Row& row, const Strip& threads) {
        const Strip strip(row.cells);
        std::map<s64, std::vector<Touch>> by_cell;
        for (const Touch& touch : row.touches) by_cell[touch.cell].push_back(touch);
        std::vector<std::string> numbers;
        numbers.reserve(row.cells.size());
        for (const s64 cell : row.cells) numbers.push_back(number_of(row, cell));
        const double size = sketch_.number_size(numbers, {unit_, height_});
        for (std::size_t i = 0; const s64 cell : row.cells)
            sketch_.tile(Spot::of(CellRef{row.array, cell}), box_at(strip, cell, row.top),
                         code_of(row, cell, by_cell[cell]), numbers[i++], size, row.is_written ? 0 : 0.55F);
        sketch_.add_gaps(strip, start_of(strip), row.top + height_ / 2, unit_);
        add_name(plan_.arrays[row.array].name, row.top);
        if (size > 0)
            sketch_.key({{},
                         sketch_.view.labels == CellLabel::Value ? "numbers: threadIdx.x, and each cell's last value"
                                                                 : "numbers: threadIdx.x, and each cell's offset"});

        // The lines of a row that stands behind another keep to the side of its cells, clear of their numbers.
        const auto side = std::ranges::count_if(rows_, [&](const Row& other) {
            return other.is_written == row.is_written && (row.is_written ? other.top < row.top : other.top > row.top);
        });
        const double shift = side == 0 ? 0 : (side % 2 == 1 ? -1 : 1) * unit_ * (side <= 2 ? 0.36 : 0.44);
        std::vector<Touch> touches = row.touches;
        std::ranges::stable_partition(touches, [&](const Touch& touch) { return !is_at_fault(touch); });
        for (const Touch& touch : touches) {
            if (is_a_witness(touch) && diagram_.fault->kind == FindingKind::Race)
                sketch_.key({.text = "the two accesses that race", .patch = palette_.fault});
            const double cell_x = box_at(strip, touch.cell, 0).centre().x + shift;
            const double thread_x = box_at(threads, static_cast<s64>(touch.thread), 0).centre().x + shift;
            const Color color = is_at_fault(touch) ? palette_.fault
                                                   : sketch_.ink_of(sketch_.colors.of(touch.thread))
                                                         .mixed(palette_.background, shows_only_the_fault_ ? 0.55F : 0);
            const double weight = is_at_fault(touch) ? std::max(unit_, sketch_.px(28)) : unit_;
            const Spot cell = Spot::of(CellRef{row.array, touch.cell});
            if (row.is_written)
                sketch_.link(Spot::of(touch.thread), cell, {thread_x, band_top_ + sketch_.px(band_height) + height_},
                             {cell_x, row.top}, color, weight);
            else
                sketch_.link(cell, Spot::of(touch.thread), {cell_x, row.top + height_}, {thread_x, band_top_}, color,
                             weight);
        }
    }

    Sketch& sketch_;
    const Diagram& diagram_;
    const Plan& plan_;
    const Palette& palette_;
    std::set<ThreadId> working_;
    std::set<s64> threads_;
    std::vector<Row> rows_; ///< those that are read, and then those that are written
    bool shows_all_cells_ = false;
    bool shows_only_the_fault_ = false;
    bool is_cut_short_ = false;
    Box used_;
    double margin_ = 0;
    double unit_ = 0;
    double height_ = 0;
    double band_top_ = 0;
};

} // namespace

void lay_out_threads_in_a_row(Sketch& sketch) {
    MappingLayout(sketch).lay_out();
}

} // namespace threadmap::render
