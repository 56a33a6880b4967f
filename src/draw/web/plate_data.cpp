#include "draw/figures/figure.hpp"
#include "draw/web/boards.hpp"

namespace threadmap::web {
namespace {

using namespace render;

/// For the sentence of a light that follows the pointer.
constexpr int caption_height = 46;

class PlateWriter {
public:
    PlateWriter(const Shown& shown, Stock& stock, Progress& progress)
        : shown_(shown), diagram_(*shown.picture->diagram), stock_(stock), progress_(progress) {
        for (const int width : board_widths) {
            const int height = static_cast<int>(suitable_height(*shown.picture, shown.view, width));
            plates_.push_back(lay_out_plate(shown.picture->diagram, shown.view,
                                            {width, height + (shown.is_still ? 0 : caption_height)}, 1,
                                            !shown.is_still));
            boards_.push_back({{"size", {plates_.back().size.width, plates_.back().size.height}},
                               {"rest", stock.add(drawing_of(plates_.back()))},
                               {"faded", shown.is_still ? Json::array() : stock.add(ground_of(plates_.back(), true))},
                               {"places", Json::array()},
                               {"lights", Json::array()},
                               {"steps", Json::array()}});
        }
    }

    void add_spots() {
        accesses_ = first_accesses(diagram_.plan(), *diagram_.outcome.record, diagram_.focus.block, progress_);
        for (std::size_t board = 0; board < plates_.size(); ++board) {
            for (const Mark& mark : plates_[board].marks) add_place(board, mark.spot, mark.box);
            for (const PlacedPane& placed : plates_[board].panes)
                for (const Voxel& voxel : nearest_first(placed))
                    add_place(board, placed.spot_of(voxel), placed.box_of(voxel));
        }
        for (const Touch& touch : diagram_.log->touches)
            if (!line_spots_.contains(std::to_string(touch.line)))
                line_spots_[std::to_string(touch.line)] = number_of(Spot::of_line(touch.line));
    }

    /// By barriers if the block has any, and otherwise by lines.
    void add_steps(Runner& runner) {
        View view = shown_.view;
        view.block_step = 0;
        view.block_step_by = view.layout == Layout::Branches ? StepBy::Line : StepBy::Barrier;
        if (view.layout == Layout::Auto) view.layout = diagram_.layout;
        if (view.layout == Layout::Sectors || view.layout == Layout::Banks || diagram_.sheet ||
            diagram_.outcome.record->ended_early)
            return;
        PicturePtr picture = shown_.picture;
        const auto gather = [&] {
            picture = gather_with_diagram(diagram_.outcome, view, runner, progress_, picture.get());
            return picture->diagram->block_steps();
        };
        if (gather() < 2) view.block_step_by = StepBy::Line;
        for (const s64 count = std::min(gather(), most_steps); view.block_step < count; ++view.block_step) {
            gather();
            const Light& light = picture->diagram->light;
            Tip variables;
            if (const std::vector<Setting>* const own = picture->diagram->variables())
                variables = {{capitalised(thread_text(diagram_.plan(), picture->diagram->thread()))},
                             {to_string(*own, "  "), TipLine::Tone::Code}};
            steps_.push_back(
                {{"caption", stock_.add(light.caption)}, {"lines", light.lines}, {"tip", stock_.add(variables)}});
            for (std::size_t board = 0; board < plates_.size(); ++board)
                boards_[board]["steps"].push_back(
                    stock_.add(drawing_of(lay_out_plate(picture->diagram, view, plates_[board].size, 1, true))));
        }
    }

    Json json() const {
        return {{"kind", "plate"},
                {"boards", boards_},
                {"spots", spots_},
                {"lineSpots", line_spots_},
                {"steps", steps_},
                {"rest",
                 {{"caption", stock_.add(diagram_.light.caption)},
                  {"lines", diagram_.light.lines},
                  {"tip", Json::array()}}}};
    }

private:
    static std::vector<Voxel> nearest_first(const PlacedPane& placed) {
        const Lattice& lattice = placed.pane->lattice;
        std::vector<Voxel> voxels;
        for (u64 i = 0; i < lattice.voxel_count(); ++i)
            if (placed.pane->codes[i].state() != State::Absent) voxels.push_back(lattice.voxel_numbered(i));
        std::ranges::stable_sort(voxels, {}, [&](const Voxel& voxel) { return placed.depth_of(voxel); });
        return voxels;
    }

    void add_place(std::size_t board, const Spot& spot, const Box& box) {
        boards_[board]["places"].push_back(
            {rounded(box.left), rounded(box.top), rounded(box.width()), rounded(box.height()), number_of(spot)});
    }

    std::size_t number_of(const Spot& spot) {
        const auto [entry, is_new] =
            numbers_.try_emplace({spot.kind, spot.cell, spot.thread, spot.line, spot.version}, numbers_.size());
        if (!is_new) return entry->second;
        progress_.throw_if_cancelled();
        const Light light = light_of(diagram_, spot);
        Tip tip = tip_for(diagram_, spot);
        if (spot.kind == Spot::Kind::Cell && add_arithmetic(tip, accesses_, spot.cell, false) == 0)
            add_arithmetic(tip, accesses_, spot.cell, true);
        spots_.push_back({{"caption", stock_.add(light.caption)}, {"lines", light.lines}, {"tip", stock_.add(tip)}});
        for (std::size_t board = 0; board < plates_.size(); ++board)
            boards_[board]["lights"].push_back(stock_.add(highlights_of(plates_[board], light)));
        return entry->second;
    }

    const Shown& shown_;
    const Diagram& diagram_;
    Stock& stock_;
    Progress& progress_;
    FirstAccesses accesses_;
    std::vector<Plate> plates_;
    std::map<std::tuple<Spot::Kind, CellRef, ThreadId, int, u32>, std::size_t> numbers_;
    Json boards_ = Json::array();
    Json spots_ = Json::array();
    Json line_spots_ = Json::object();
    Json steps_ = Json::array();
};

} // namespace

Json plate_of(const Shown& shown, Stock& stock, Runner& runner, Progress& progress) {
    PlateWriter writer(shown, stock, progress);
    if (shown.is_still) return writer.json();
    writer.add_spots();
    writer.add_steps(runner);
    return writer.json();
}

} // namespace threadmap::web
