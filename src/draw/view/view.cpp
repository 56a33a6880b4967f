#include "draw/view/view.hpp"

#include "base/diagnostic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

namespace threadmap {
namespace {

using Kind = ViewSetting::Kind;

// In the order of each enum.
constexpr std::string_view names_of(ColorBy /*type*/) {
    return "block,thread,warp,lane,launch,writes,value,origin,device,bank,sector,auto";
}
constexpr std::string_view names_of(Layout /*type*/) {
    return "array,memory,launch,mapping,flow,sectors,banks,branches,lanes,fragments,tile,stages,auto";
}
constexpr std::string_view names_of(StepBy /*type*/) {
    return "barrier,line";
}
constexpr std::string_view names_of(Theme /*type*/) {
    return "dark,light,print";
}
constexpr std::string_view names_of(CellLabel /*type*/) {
    return "auto,none,thread,block,offset,count,value";
}
constexpr std::string_view names_of(PlayBy /*type*/) {
    return "launch,block,warp,barrier";
}
constexpr std::string_view names_of(bool /*type*/) {
    return "false,true";
}

template <typename T> T parse_choice(std::string_view text) {
    const std::vector<std::string> names = split_list(names_of(T{}));
    const auto found = std::ranges::find(names, trim(text));
    if (found == names.end()) throw Refusal(fmt::format("'{}' is not one of {}", text, join(names, ", ")));
    return static_cast<T>(found - names.begin());
}

template <typename T> T parse_number(std::string_view text, T least, T most) {
    text = trim(text);
    if (const std::optional<T> value = number_from<T>(text); value && *value >= least && *value <= most) return *value;
    const std::string range =
        most == std::numeric_limits<T>::max() ? fmt::format("{} up", least) : fmt::format("{} to {}", least, most);
    throw Refusal(fmt::format("'{}' is not a {}number from {}", text, std::is_integral_v<T> ? "whole " : "", range));
}

template <typename T> T parse_index(std::string_view text) {
    return parse_number<T>(text, 0, std::numeric_limits<T>::max());
}

template <typename T> auto& field(auto& view, T View::* member) {
    return view.*member;
}
template <typename T> auto& field(auto& view, T Camera::* member) {
    return view.camera.*member;
}
template <auto Member> using TypeOf = std::remove_cvref_t<decltype(field(std::declval<View&>(), Member))>;

template <auto Member> constexpr ViewSetting choice(std::string_view key, std::string_view help) {
    using T = TypeOf<Member>;
    return {key, help, std::is_same_v<T, bool> ? Kind::Switch : Kind::Text,
            [](const View& view) { return split_list(names_of(T{}))[static_cast<std::size_t>(view.*Member)]; },
            [](View& view, std::string_view text) { view.*Member = parse_choice<T>(text); }};
}

template <auto Member, TypeOf<Member> Least = 0, TypeOf<Member> Most = std::numeric_limits<TypeOf<Member>>::max()>
constexpr ViewSetting number(std::string_view key, std::string_view help) {
    return {key, help, Kind::Numeric, [](const View& view) { return fmt::format("{}", field(view, Member)); },
            [](View& view, std::string_view text) { field(view, Member) = parse_number(text, Least, Most); }};
}

template <auto Member> constexpr ViewSetting words(std::string_view key, std::string_view help) {
    return {key, help, Kind::Text, [](const View& view) { return view.*Member; },
            [](View& view, std::string_view text) { view.*Member = text; }};
}

std::string get_axes(const View& view) {
    return join(view.axes, ",");
}

void set_axes(View& view, std::string_view text) {
    const std::vector<std::string> axes = split_list(text);
    if (axes.size() > 4) throw Refusal("at most four axes can be drawn: across, down, in depth and as frames");
    for (const std::string& axis : axes)
        if (axis != "-" && std::ranges::count(axes, axis) > 1) throw Refusal("the axis '" + axis + "' is named twice");
    view.axes = axes;
}

std::string get_cuts(const View& view) {
    std::vector<std::string> pieces;
    pieces.reserve(view.cuts.size());
    for (const auto& [axis, first, last] : view.cuts)
        pieces.push_back(first == last ? fmt::format("{}={}", axis, first)
                                       : fmt::format("{}={}..{}", axis, first, last));
    return join(pieces, ",");
}

void set_cuts(View& view, std::string_view text) {
    std::vector<Cut> cuts;
    for (const std::string& piece : split_list(text)) {
        const std::vector<std::string_view> sides = split(piece, '=');
        if (sides.size() != 2) throw Refusal("'" + piece + "' is not a cut", "Write z=3 for a slice, or z=0..3.");
        const std::size_t dots = sides[1].find("..");
        const auto first = parse_index<s64>(sides[1].substr(0, dots));
        const s64 last = dots == std::string_view::npos ? first : parse_index<s64>(sides[1].substr(dots + 2));
        if (last < first) throw Refusal("the cut '" + piece + "' ends before it starts");
        cuts.push_back({std::string(trim(sides[0])), first, last});
    }
    view.cuts = std::move(cuts);
}

std::string selection_text(const Selection& chosen) {
    return (chosen.launch > 0 ? fmt::format("launch={},", chosen.launch) : "") + fmt::format("block={}", chosen.block) +
           (chosen.warp ? fmt::format(",warp={}", *chosen.warp) : "") +
           (chosen.thread ? fmt::format(",thread={}", *chosen.thread) : "");
}

Selection parse_selection(std::string_view text) {
    Selection chosen;
    for (const std::string& piece : split_list(text)) {
        const std::vector<std::string_view> sides = split(piece, '=');
        const std::string_view name = sides.size() == 2 ? trim(sides[0]) : "";
        if (name == "launch")
            chosen.launch = parse_index<u32>(sides[1]);
        else if (name == "block")
            chosen.block = parse_index<u64>(sides[1]);
        else if (name == "warp")
            chosen.warp = parse_number<u32>(sides[1], 0, 31);
        else if (name == "thread")
            chosen.thread = parse_number<u32>(sides[1], 0, 1023);
        else
            throw Refusal("'" + piece + "' is not one of launch=N, block=N, warp=N, thread=N");
    }
    return chosen;
}

std::string get_selection(const View& view) {
    return view.selection ? selection_text(*view.selection) : "";
}

void set_selection(View& view, std::string_view text) {
    view.selection = trim(text).empty() ? std::nullopt : std::optional(parse_selection(text));
}

std::string get_notes(const View& view) {
    std::vector<std::string> lines;
    lines.reserve(view.notes.size());
    for (const Note& note : view.notes)
        lines.push_back((note.cell.empty() ? selection_text(note.threads) : note.cell) + ": " + note.text);
    return join(lines, "\n");
}

void set_notes(View& view, std::string_view text) {
    std::vector<Note> notes;
    for (const std::string_view line : split(text, '\n')) {
        if (trim(line).empty()) continue;
        const std::size_t mark = line.find_first_of("[=");
        const std::size_t colon = line.find(':', mark);
        if (colon == std::string_view::npos)
            throw Refusal(fmt::format("'{}' does not say what it is about", line),
                          "Write 'c[2][3]: the sum', or 'block=1,thread=3: idle'.");
        Note& note = notes.emplace_back(Note{.text = std::string(trim(line.substr(colon + 1)))});
        if (line[mark] == '[')
            note.cell = trim(line.substr(0, colon));
        else
            note.threads = parse_selection(line.substr(0, colon));
    }
    view.notes = std::move(notes);
}

constexpr std::array settings{
    words<&View::array>("show", "The array to draw, several with commas, or all"),
    choice<&View::reads>("reads", "Draw the reads in place of the writes"),
    choice<&View::layout>(
        "layout",
        "auto, array, memory, launch, mapping, flow, sectors, banks, branches, lanes, fragments, tile or stages"),
    choice<&View::color>("color",
                         "auto, block, thread, warp, lane, launch, device, writes, value, origin, bank or sector"),
    choice<&View::labels>("labels", "Numbers in cells: auto, none, thread, block, offset, count or value"),
    choice<&View::theme>("theme", "dark, light or print"),
    ViewSetting{"axes", "Those drawn across, down, in depth and as frames: x,y,-,z", Kind::Text, get_axes, set_axes},
    ViewSetting{"cut", "Keep only these indices: z=3,x=0..7", Kind::Text, get_cuts, set_cuts},
    choice<&View::all_frames>("all_frames", "The fourth axis side by side, or only one frame"),
    number<&View::frame>("frame", "Which frame; in the launch layout, which launch"),
    number<&View::wrap, 0, 1 << 20>("wrap", "Elements in a row of a strip; 0 chooses"),
    number<&View::block_gap, 0.F, 64.F>("block_gap", "Space between blocks, in cells"),
    number<&View::layer_gap, 0.F, 64.F>("layer_gap", "Space between a volume's layers, in cells"),
    choice<&View::only_faults>("only_faults", "Leave out the cells that are in order"),
    number<&Camera::yaw, -360.F, 360.F>("yaw", "Degrees around a volume"),
    number<&Camera::pitch, -90.F, 90.F>("pitch", "Degrees above a volume"),
    number<&Camera::zoom, Camera::least_zoom, Camera::most_zoom>("zoom", "1 fits the picture"),
    number<&Camera::pan_x, -10.F, 10.F>("pan_x", "Look this many picture widths to the right"),
    number<&Camera::pan_y, -10.F, 10.F>("pan_y", "Look this many picture heights down"),
    ViewSetting{"select", "Light the cells of launch=N,block=N,warp=N,thread=N", Kind::Text, get_selection,
                set_selection},
    number<&View::line>("line", "Light the cells that this source line touches"),
    words<&View::trace>("trace", "Light what this cell was computed from, and what it feeds: c[2][3]"),
    number<&View::iteration>("iteration", "Which of the warp's requests, products or tiles at a line"),
    number<&View::block_step, -1>("block_step", "Light this step of the selected block; -1 for none"),
    choice<&View::block_step_by>("block_step_by", "What that step is: barrier or line"),
    number<&View::shared_block>("shared_block", "Whose copy of a shared array"),
    number<&View::shared_interval, -1>("shared_interval", "Which interval between barriers; -1 for all"),
    choice<&View::play_by>("play_by", "A step of playback: launch, block, warp or barrier"),
    number<&View::play_step, -1>("play_step", "Only this many steps have run; -1 for all"),
    number<&View::step, -1>("step", "A program's arrays as they were after this step of its timeline; -1 for the end"),
    words<&View::title>("title", "The figure's title"),
    ViewSetting{"note", "Your own label, as in 'c[2][3]: the sum' or 'block=1,thread=3: idle'; may repeat", Kind::Lines,
                get_notes, set_notes},
    choice<&View::show_title>("heading", "Show the title and the verdict"),
    choice<&View::show_legend>("legend", "Show the legend"),
    choice<&View::show_axes>("axis_labels", "Show the axes"),
    choice<&View::show_launch>("launch_line", "Show the launch line"),
    choice<&View::show_source>("source", "Show the kernel's source"),
    choice<&View::transparent>("transparent", "Leave the background clear"),
};

} // namespace

std::span<const ViewSetting> view_settings() {
    return settings;
}

} // namespace threadmap
