// One array goes to the page as cubes with their places and their looks, so that the page can turn and slice it.
#include "draw/figures/figure.hpp"
#include "draw/panes/captions.hpp"
#include "draw/panes/faces.hpp"
#include "draw/panes/labels.hpp"
#include "draw/web/boards.hpp"

namespace threadmap::web {
namespace {

using namespace render;

constexpr u64 most_cubes = 1 << 14;

struct Placed {
    Drawing ground;
    Box room;
    Projection projection;
    bool has_numbers = true;
};

class CubesWriter {
public:
    CubesWriter(const Shown& shown, Stock& stock, Progress& progress)
        : picture_(*shown.picture), view_(shown.view), palette_(palette_of(view_.theme)), stock_(stock),
          progress_(progress), lattice_(lattice_of(picture_, view_, most_cubes)), coloring_(picture_, view_),
          codes_(classify(picture_, lattice_, coloring_, progress)) {}

    void add_cubes(bool has_tips) {
        const FirstAccesses accesses =
            has_tips && !picture_.threads && !picture_.plan().launches.empty()
                ? first_accesses(picture_.plan(), *picture_.outcome.record, view_.shared_block, progress_)
                : FirstAccesses{};
        for (u64 i = 0; i < lattice_.voxel_count(); ++i) {
            if (codes_[i].state() == State::Absent) continue;
            const Voxel voxel = lattice_.voxel_numbered(i);
            const s64 index = lattice_.cell_of(voxel);
            const Cell cell = picture_.threads ? Cell{} : picture_.shown->at(index);
            Tip tip = has_tips ? tip_for(picture_, index) : Tip{};
            const int line = cell.count == 0 ? 0
                                             : add_arithmetic(tip, accesses, {*picture_.subject.array, index},
                                                              picture_.subject.reads);
            const s64 thread = cell.count == 0 ? -1 : static_cast<s64>(cell.lowest);
            const s64 block = cell.count == 0 ? -1 : thread - picture_.plan().place_of(cell.lowest).thread;
            cubes_.push_back({{"at", voxel},
                              {"cell", index},
                              {"thread", thread},
                              {"block", block},
                              {"line", line},
                              {"tip", stock_.add(tip)},
                              {"face", face_of(picture_, i, codes_[i])}});
            voxels_.push_back(i);
        }
    }

    /// By the unit that the view asks for or, where there is only one of that, the next smaller.
    void add_steps() {
        if (picture_.threads || picture_.subject.contents || picture_.outcome.record->ended_early) return;
        View view = view_;
        view.play_step = 0;
        const bool is_one_block =
            picture_.plan().launches.size() == 1 && picture_.plan().launches[0].grid.volume() == 1;
        if (is_one_block && view.play_by == PlayBy::Block) view.play_by = PlayBy::Warp;
        PicturePtr then = gather(picture_.outcome, view, progress_);
        if (!then->playback) return;
        const auto steps = static_cast<s64>(then->playback->steps());
        std::vector<Json> faces(voxels_.size());
        for (s64 frame = 0, frames = std::min(steps, most_steps); frame <= frames && frames > 0; ++frame) {
            view.play_step = steps * frame / frames;
            then = gather(picture_.outcome, view, progress_, then.get());
            const std::vector<Code> codes = classify(*then, lattice_, Coloring(*then, view), progress_);
            Json changes = Json::array();
            for (std::size_t cube = 0; cube < voxels_.size(); ++cube)
                if (const Json face = face_of(*then, voxels_[cube], codes[voxels_[cube]]); face != faces[cube])
                    changes.push_back({cube, faces[cube] = face});
            steps_.push_back(
                {{"caption", stock_.add(then->playback->caption(view.play_step) + ". " + Playback::disclaimer)},
                 {"changes", changes}});
        }
    }

    Json json() {
        Json boards = Json::array();
        for (const int width : board_widths) boards.push_back(board(width));
        Json rails = Json::array();
        for (const Rail& rail : lattice_.rails) {
            std::vector<double> starts(rail.voxels());
            for (s64 voxel = 0; voxel < rail.voxels(); ++voxel) starts[voxel] = rail.start_of(voxel);
            rails.push_back({{"name", rail.name}, {"first", rail.first}, {"merged", rail.merged}, {"starts", starts}});
        }
        Json looks = Json::array();
        for (const auto& [code, is_dimmed] : looks_)
            looks.push_back({{"isAbsent", code.state() == State::Absent},
                             {"isDimmed", is_dimmed},
                             {"ink", css_of(code.is_hollow() || code.state() == State::Ghost
                                                ? palette_.text
                                                : ink_on(palette_.cells[code.color()]))}});
        return {{"kind", "cubes"},
                {"boards", boards},
                {"cubes", cubes_},
                {"looks", looks},
                {"rails", rails},
                {"steps", steps_},
                {"isVolume", lattice_.is_volume},
                {"hasFrames", lattice_.has_frames},
                {"yaw", lattice_.is_volume ? view_.camera.yaw : 0},
                {"pitch", lattice_.is_volume ? view_.camera.pitch : 0}};
    }

private:
    /// Its look and its number.
    Json face_of(const Picture& picture, u64 voxel, Code code) {
        const bool is_dimmed = coloring_.has_focus && !code.is_lit();
        const auto [entry, is_new] = look_numbers_.try_emplace(code.bits, looks_.size());
        if (is_new) looks_.emplace_back(code, is_dimmed);
        const bool is_numbered = label_kind(picture, view_) != CellLabel::None && code.state() != State::Absent;
        const s64 cell = lattice_.cell_of(lattice_.voxel_numbered(voxel));
        return {entry->second, stock_.add(is_numbered ? number_in(picture, view_, cell, code) : std::string())};
    }

    Placed placed(Size size, bool has_numbers) const {
        Placed place{.ground = {size}};
        place.ground.add_box({0, 0, static_cast<double>(size.width), static_cast<double>(size.height)},
                             palette_.background);
        place.room = add_captions(place.ground, picture_, view_, lattice_, 1, has_numbers);
        const Box inside = inside_axes(place.room, lattice_, view_, 1);
        place.projection = Projection(lattice_, {.yaw = view_.camera.yaw, .pitch = view_.camera.pitch}, inside, 1);
        const LaidOut laid_out{picture_, view_, lattice_, place.projection, place.room, inside.grown(1)};
        place.has_numbers = has_numbers && has_room_for_numbers(laid_out);
        // A volume's axes turn with it.
        if (!lattice_.is_volume) add_axes(place.ground, laid_out);
        return place;
    }

    Json board(int width) {
        const Size size{width, static_cast<int>(suitable_height(picture_, view_, width))};
        Placed place = placed(size, true);
        if (!place.has_numbers) place = placed(size, false);
        const Projection& projection = place.projection;
        // For each look, undimmed and dimmed, the faces across each axis.
        Json faces = Json::array();
        for (const auto& [code, is_dimmed] : looks_)
            for (const bool dims : {false, true})
                for (int axis = 0; axis < 3; ++axis) {
                    Drawing face;
                    add_face(face, {}, {projection.unit, 0}, {0, projection.unit}, code,
                             {palette_, 1, lattice_.is_volume, dims, true,
                              lattice_.is_volume ? Projection::shade(axis) : 1});
                    faces.push_back(stock_.add(face));
                }
        return {{"size", {size.width, size.height}},
                {"ground", stock_.add(place.ground)},
                {"faces", faces},
                {"unit", projection.unit},
                {"origin", {projection.origin.x, projection.origin.y}},
                {"frameStep", {projection.step.x, projection.step.y}},
                {"columns", projection.columns},
                {"hasNumbers", place.has_numbers}};
    }

    const Picture& picture_;
    const View& view_;
    const Palette& palette_;
    Stock& stock_;
    Progress& progress_;
    Lattice lattice_;
    Coloring coloring_;
    std::vector<Code> codes_;
    std::vector<u64> voxels_; ///< of each cube
    std::map<u16, std::size_t> look_numbers_;
    std::vector<std::pair<Code, bool>> looks_; ///< and whether it is dimmed
    Json cubes_ = Json::array();
    Json steps_ = Json::array();
};

} // namespace

Json cubes_of(const Shown& shown, Stock& stock, Progress& progress) {
    CubesWriter writer(shown, stock, progress);
    writer.add_cubes(!shown.is_still);
    if (!shown.is_still && shown.view.play_step != 0) writer.add_steps();
    return writer.json();
}

} // namespace threadmap::web
