// Threads in a row, with the cells that they read above them and those that they write below.
#include "draw/panes/labels.hpp"
#include "draw/plates/sketch.hpp"
#include "judge/analysis/values.hpp"

#include <fmt/format.h>

#include <ranges>

namespace threadmap::render {
namespace {

constexpr double band_height = 24;
constexpr double longest_lines = 84;
constexpr double between_arrays = 16;
/// For offsets above the first row and below the last.
constexpr double edge = 14;

/// A row with its place.
struct Shelf {
    template <typename Members>
    explicit Shelf(const Members& members)
        : strip({std::views::keys(members).begin(), std::views::keys(members).end()}) {}

    Strip strip;
    double start = 0; ///< in columns
    double top = 0;
};

/// "6", or "6.x" in an array of structs.
std::string offset_text(const Array& array, s64 cell) {
    if (array.fields.size() == 1) return std::to_string(cell);
    return fmt::format("{}.{}", floor_div(cell, std::ssize(array.fields)), array.field_of(cell).name);
}

class MappingLayout {
public:
    explicit MappingLayout(Sketch& sketch)
        : sketch_(sketch), plan_(sketch.plan), palette_(sketch.palette), row_(*sketch.diagram.thread_row),
          threads_(row_.threads) {
        for (const ThreadRow::Cells& cells : row_.rows) shelves_.emplace_back(cells.cells);
    }

    void lay_out() {
        line_up();
        stack();
        draw_threads();
        for (std::size_t i = 0; i < shelves_.size(); ++i) draw_cells(i);
        for (const bool stand_out : {false, true})
            for (std::size_t i = 0; i < shelves_.size(); ++i) draw_lines(i, stand_out);
        explain();
    }

private:
    /// How far to the right of the threads a row must start for most of its lines to be upright.
    double offset_of(std::size_t index) const {
        std::vector<double> offsets;
        for (const ThreadRow::Line& line : row_.rows[index].lines)
            offsets.push_back(threads_.strip.starts.at(static_cast<s64>(line.thread)) -
                              shelves_[index].strip.starts.at(line.cell));
        std::ranges::sort(offsets);
        return offsets.empty() ? 0 : offsets[offsets.size() / 2];
    }

    /// A row may stand out a little past the longest, as a halo or a shift does.
    void line_up() {
        constexpr double leeway = 2;
        double longest = threads_.strip.length;
        for (std::size_t i = 0; i < shelves_.size(); ++i)
            if (shelves_[i].strip.length > longest) {
                longest = shelves_[i].strip.length;
                threads_.start = std::clamp(-offset_of(i), 0.0, longest - threads_.strip.length);
            }
        double leftmost = threads_.start;
        for (std::size_t i = 0; i < shelves_.size(); ++i) {
            shelves_[i].start =
                std::clamp(threads_.start + offset_of(i), -leeway, longest - shelves_[i].strip.length + leeway);
            leftmost = std::min(leftmost, shelves_[i].start);
        }
        columns_ = std::max((threads_.start -= leftmost) + threads_.strip.length, 1.0);
        for (Shelf& shelf : shelves_) columns_ = std::max(columns_, (shelf.start -= leftmost) + shelf.strip.length);
    }

    void stack() {
        const auto width_of = [&](const std::string& name) {
            return Text{name, {}, sketch_.px(name_size), {}, 0, Font::Medium}.width();
        };
        margin_ = width_of("thread");
        for (const ThreadRow::Cells& cells : row_.rows)
            margin_ = std::max(margin_, width_of(plan_.arrays[cells.array].name));
        margin_ = std::min(margin_, sketch_.px(130)) + sketch_.px(14);
        const auto count = static_cast<double>(shelves_.size());
        const auto reads =
            static_cast<std::size_t>(std::ranges::count(row_.rows, false, &ThreadRow::Cells::is_written));
        const double crossings = (reads > 0 ? 1 : 0) + (reads < shelves_.size() ? 1 : 0);
        const double fixed = sketch_.px(2 * edge + band_height + between_arrays * (count - crossings));
        const double tall = sketch_.room.height() - fixed;
        unit_ = std::clamp((sketch_.room.width() - margin_) / columns_, 0.1, sketch_.largest_unit());
        height_ = std::clamp(tall / (count + 1 + 1.3 * crossings), 2.0, std::max(unit_, sketch_.px(22) + 2));
        const double lines = std::min((tall - (count + 1) * height_) / std::max(crossings, 1.0),
                                      sketch_.px(longest_lines) * sketch_.view.camera.zoom);
        used_ = sketch_.take(margin_ + columns_ * unit_, fixed + (count + 1) * height_ + crossings * lines);
        double top = used_.top + sketch_.px(edge);
        for (std::size_t i = 0; i <= shelves_.size(); ++i) {
            if (i == reads) {
                threads_.top = top + (i > 0 ? lines - sketch_.px(between_arrays) : 0) + sketch_.px(band_height);
                top = threads_.top + height_ + lines;
            }
            if (i < shelves_.size()) shelves_[i].top = std::exchange(top, top + height_ + sketch_.px(between_arrays));
        }
    }

    Box box_at(const Shelf& shelf, u64 member) const {
        const double left =
            used_.left + margin_ + (shelf.start + shelf.strip.starts.at(static_cast<s64>(member))) * unit_;
        return {left, shelf.top, left + unit_, shelf.top + height_};
    }

    void finish_shelf(const Shelf& shelf, const std::string& name) {
        const double middle = shelf.top + height_ / 2;
        sketch_.add_gaps(shelf.strip, used_.left + margin_ + shelf.start * unit_, middle, unit_);
        sketch_.label(name, {used_.left + margin_ - sketch_.px(12), middle}, name_size, palette_.text, 1, Font::Medium,
                      margin_ - sketch_.px(12));
    }

    void draw_threads() {
        std::vector<std::string> numbers;
        std::map<ThreadId, Box> bands;
        std::vector<Box> idle_runs;
        for (bool was_idle = false; const auto& [thread, works] : row_.threads) {
            const u32 within = plan_.place_of(thread).thread;
            const Box box = box_at(threads_, thread);
            numbers.push_back(std::to_string(within));
            bands.try_emplace(thread - within, Box{box.left, box.top - sketch_.px(band_height), 0, box.top})
                .first->second.right = box.right;
            if (!std::exchange(was_idle, !works) && !works) idle_runs.push_back(box);
            if (!works) idle_runs.back().right = box.right;
        }
        for (const auto& [first, box] : bands) draw_band(first, box);
        const double size = sketch_.number_size(numbers, {unit_, height_});
        for (std::size_t i = 0; const auto& [thread, works] : row_.threads)
            sketch_.tile(Spot::of(thread), box_at(threads_, thread),
                         Code::of(works ? State::Solid : State::Hollow, false, sketch_.colors.of(thread)), numbers[i++],
                         size);
        for (const Box& run : idle_runs)
            if (run.width() > sketch_.px(26))
                sketch_.label("idle", {run.centre().x, run.bottom + sketch_.px(11)}, label_size + 1, palette_.dim, 0.5);
        finish_shelf(threads_, "thread");
    }

    void draw_band(ThreadId first, const Box& box) {
        const ThreadPlace place = plan_.place_of(first);
        const Color tint =
            sketch_.color_by == ColorBy::Block ? palette_.cells[sketch_.colors.of(first)] : palette_.line;
        Drawing band;
        band.add_box({box.left + sketch_.px(1), box.top, box.right - sketch_.px(1), box.bottom - sketch_.px(1)},
                     palette_.background.mixed(tint, 0.3F));
        for (const std::string& words : {block_text(plan_, place.launch, place.block),
                                         fmt::format("block {}", place.block), std::to_string(place.block)})
            if (const Text name{words, box.centre(), sketch_.px(label_size + 1), palette_.text, 0.5, Font::Medium};
                name.width() < box.width() - sketch_.px(4)) {
                band.items.emplace_back(name);
                break;
            }
        sketch_.plate.marks.push_back({{.kind = Spot::Kind::Block, .thread = first}, box, std::move(band.items)});
    }

    std::string number_of(u32 index, s64 cell) const {
        const Array& array = plan_.arrays[index];
        const auto& contents = sketch_.diagram.outcome.record->arrays[index].contents;
        if (sketch_.view.labels != CellLabel::Value) return offset_text(array, cell);
        if (!contents || static_cast<u64>(cell) >= array.cells()) return {};
        return value_text(array.field_of(cell).type, value_of(array, *contents, cell));
    }

    void draw_cells(std::size_t index) {
        static const std::map<State, std::string> meanings{{State::Ghost, "out of bounds"},
                                                           {State::Gap, "never written"},
                                                           {State::Wrong, "wrong value"},
                                                           {State::Several, "several writers"}};
        const ThreadRow::Cells& row = row_.rows[index];
        std::vector<std::string> numbers;
        numbers.reserve(row.cells.size());
        for (const auto& [cell, look] : row.cells) numbers.push_back(number_of(row.array, cell));
        const double size = sketch_.number_size(numbers, {unit_, height_});
        for (std::size_t i = 0; const auto& [cell, look] : row.cells) {
            const auto& [state, users] = look;
            const u32 color = sketch_.colors.of(users.highest);
            sketch_.tile(Spot::of(CellRef{row.array, cell}), box_at(shelves_[index], cell),
                         Code::of(state, false, color == sketch_.colors.of(users.lowest) ? color : neutral),
                         numbers[i++], size, row.is_written ? 0 : 0.55F);
            if (meanings.contains(state)) sketch_.key({{Code::of(state, false, neutral)}, meanings.at(state)});
        }
        finish_shelf(shelves_[index], plan_.arrays[row.array].name);
        if (sketch_.view.labels == CellLabel::None) return;
        if (size == 0 && index == (row.is_written ? shelves_.size() - 1 : 0)) add_run_numbers(index);
        sketch_.key({{},
                     fmt::format("numbers: threadIdx.x, and each cell's {}",
                                 sketch_.view.labels == CellLabel::Value && size > 0 ? "last value" : "offset")});
    }

    /// Where offsets are too long for their cells: the first of each run, on the side that has no lines.
    void add_run_numbers(std::size_t index) {
        const ThreadRow::Cells& row = row_.rows[index];
        double free_from = -INFINITY;
        for (const auto& [cell, look] : row.cells) {
            const Box box = box_at(shelves_[index], cell);
            const std::string offset = offset_text(plan_.arrays[row.array], cell);
            const double left = std::min(box.left, used_.right - Text{offset, {}, sketch_.px(label_size)}.width());
            if (row.cells.contains(cell - 1) || left < free_from) continue;
            const Point at{left, row.is_written ? box.bottom + sketch_.px(10) : box.top - sketch_.px(10)};
            free_from = sketch_.label(offset, at, label_size, palette_.dim).right + sketch_.px(8);
        }
    }

    void draw_lines(std::size_t index, bool stand_out) {
        const ThreadRow::Cells& row = row_.rows[index];
        // The lines of a row that stands behind another keep to the side of its cells, clear of their numbers.
        const auto nearer =
            row.is_written ? std::span(row_.rows).first(index) : std::span(row_.rows).subspan(index + 1);
        const auto behind = std::ranges::count(nearer, row.is_written, &ThreadRow::Cells::is_written);
        const double shift = behind == 0 ? 0 : (behind % 2 == 1 ? -1 : 1) * unit_ * (behind <= 2 ? 0.38 : 0.46);
        for (const ThreadRow::Line& line : row.lines) {
            const bool is_at_fault = line.is_stray || line.is_a_witness;
            if (stand_out != (is_at_fault || line.thread == row_.leading)) continue;
            Color color = is_at_fault ? palette_.fault : sketch_.ink_of(sketch_.colors.of(line.thread));
            if (line.thread == row_.leading) color = palette_.text;
            if (!stand_out && (row_.has_only_the_fault || row_.leading))
                color = color.with_alpha(row_.leading ? 0.25F : 0.45F);
            const double weight = stand_out ? std::max(unit_, sketch_.px(is_at_fault ? 28 : 18)) : unit_;
            const Box cell = box_at(shelves_[index], line.cell);
            const Box thread = box_at(threads_, line.thread);
            const Spot of_cell = Spot::of(CellRef{row.array, line.cell});
            if (row.is_written)
                sketch_.link(Spot::of(line.thread), of_cell, {thread.centre().x + shift, thread.bottom},
                             {cell.centre().x + shift, cell.top}, color, weight);
            else
                sketch_.link(of_cell, Spot::of(line.thread), {cell.centre().x + shift, cell.bottom},
                             {thread.centre().x + shift, thread.top - sketch_.px(band_height)}, color, weight);
            if (line.is_a_witness && sketch_.diagram.fault->kind == FindingKind::Race)
                sketch_.key({.text = "the two accesses that race", .patch = palette_.fault});
        }
    }

    void explain() {
        std::vector<std::string>& notes = sketch_.plate.notes;
        if (sketch_.color_by != ColorBy::Block) sketch_.thread_color_keys();
        if (const auto idle = std::ranges::count(std::views::values(row_.threads), false); idle > 0)
            sketch_.key({{Code::of(State::Hollow, false, neutral)},
                         row_.has_all_threads ? fmt::format("idle thread ({})", idle) : "idle thread"});
        if (!row_.has_all_threads)
            notes.push_back(fmt::format("{} of {} are drawn.", row_.threads.size(),
                                        counted(sketch_.diagram.launch().threads(), "thread")));
        if (row_.leading) notes.push_back("The lines of " + thread_text(plan_, *row_.leading) + " stand out.");
        if (row_.has_only_the_fault) notes.emplace_back("Only the accesses of the lines at fault are drawn.");
        if (row_.is_cut_short) notes.emplace_back("Only the first few cells of each thread are drawn.");
    }

    Sketch& sketch_;
    const Plan& plan_;
    const Palette& palette_;
    const ThreadRow& row_;
    Shelf threads_;
    std::vector<Shelf> shelves_; ///< one for each of ThreadRow::rows
    Box used_;
    double columns_ = 1;
    double margin_ = 0;
    double unit_ = 0;
    double height_ = 0;
};

} // namespace

void lay_out_threads_in_a_row(Sketch& sketch) {
    MappingLayout(sketch).lay_out();
}

} // namespace threadmap::render
