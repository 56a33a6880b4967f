#include "panels/launch_panel.hpp"

#include "panels/program_panel.hpp"
#include "run/launch/slots.hpp"
#include "widgets/widgets.hpp"
#include "work/workspace/launch_in_force.hpp"
#include <ranges>

namespace threadmap::window {
namespace {

constexpr std::array<Choice, 3> fills{{{"zeros", "zeros", "Starts as zeros"},
                                       {"iota", "iota", "Each cell starts as its own flat index"},
                                       {"random", "random", "Starts as random numbers, the same each time"}}};

constexpr std::array<Choice, 2> parts{{{"", "Program", "What the program is built with, and given"},
                                       {"", "Launch", "The launch, the sizes, expected values and compiler options"}}};

/// Of notes and of arrays: a program may have thousands.
constexpr std::size_t most_listed = 20;

std::string value_in(const std::vector<Setting>& settings, std::string_view name) {
    const std::string* const value = find_setting(settings, name);
    return value != nullptr ? *value : "";
}

void set_or_remove(std::vector<Setting>& settings, const std::string& name, const std::string& value) {
    if (value.empty())
        std::erase_if(settings, [&](const Setting& setting) { return setting.name == name; });
    else
        put_setting(settings, name, value);
}

void setting_field(std::vector<Setting>& settings, const std::string& name, const std::string& hint,
                   std::string_view help) {
    std::string text = value_in(settings, name);
    if (text_field("##value", text, hint, help)) set_or_remove(settings, name, text);
}

void draw_kernel_menu(LaunchSpec& spec, const Plan& plan, const LaunchSpec& in_force) {
    const std::vector<Kernel>& kernels = plan.code->kernels;
    if (kernels.size() < 2 && kernels.front().asked_as.empty() && !kernels.front().is_guess && spec.kernel.empty())
        return;
    row("Kernel", button_width("▾") + ImGui::GetStyle().ItemSpacing.x);
    text_field("##kernel", spec.kernel, in_force.kernel,
               "The kernel's name, with a template's arguments: scale<float, 4>");
    ImGui::SameLine();
    if (button("▾", "The kernels in this file")) ImGui::OpenPopup("kernels");
    if (!ImGui::BeginPopup("kernels")) return;
    for (std::size_t i = 0; i < kernels.size(); ++i)
        if (const WithId each(i); ImGui::Selectable(kernels[i].name.c_str())) spec = {.kernel = kernels[i].name};
    ImGui::EndPopup();
}

/// Plain numbers can be dragged; anything else is an expression.
void draw_dim3(const char* name, std::string& given, const std::string& in_force, std::string_view help) {
    const WithId scope{std::string_view(name)};
    const float typed_width = (ImGui::GetContentRegionAvail().x - scaled(74)) * 0.45F;
    const std::vector<std::string> pieces = split_list(given.empty() ? in_force : given);
    const bool is_plain =
        !pieces.empty() && pieces.size() <= 3 &&
        std::ranges::all_of(pieces, [](const std::string& piece) { return number_from<s64>(piece).has_value(); });
    row(name);
    if (is_plain) ImGui::SetNextItemWidth(typed_width);
    text_field("##typed", given, in_force, help);
    if (!is_plain) return;
    std::vector<s64> sizes(pieces.size());
    std::ranges::transform(pieces, sizes.begin(), [](const std::string& piece) { return *number_from<s64>(piece); });
    ImGui::SameLine();
    if (!axis_fields("dragged", sizes, static_cast<int>(sizes.size()), std::numeric_limits<s32>::max(),
                     "Along this axis."))
        return;
    given.clear();
    for (const s64 size : sizes) given += (given.empty() ? "" : ", ") + std::to_string(size);
}

void draw_argument(LaunchSpec& spec, const std::string& name, const std::string& in_force, const Slot* slot) {
    const WithId scope(name);
    const std::string shown = find_setting(spec.args, name) != nullptr ? value_in(spec.args, name) : in_force;
    row(slot != nullptr ? slot->name : name);
    if (slot != nullptr && slot->scalar == Scalar::Bool) {
        bool is_on = shown != "0" && shown != "false";
        if (checkbox("##flag", is_on, "A bool parameter")) put_setting(spec.args, name, is_on ? "1" : "0");
        return;
    }
    std::optional<s64> number = slot == nullptr || slot->is_integer() ? number_from<s64>(shown) : std::nullopt;
    if (number) ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x * 0.45F);
    setting_field(spec.args, name, in_force,
                  (slot != nullptr ? std::string(name_of(slot->scalar)) : "A size") +
                      ": a number, an expression of the others, or 0..6 for seven launches");
    if (!number) return;
    ImGui::SameLine();
    ImGui::SetNextItemWidth(-1);
    if (number_field("##drag", *number, std::min<s64>(*number, 0), std::numeric_limits<s64>::max() / 2, "◂  %lld  ▸",
                     "The value."))
        put_setting(spec.args, name, std::to_string(*number));
}

void draw_array(LaunchSpec& spec, const std::string& name, const std::string& shown_name, const std::string& in_force,
                bool has_contents) {
    const WithId scope("[]" + name);
    row(shown_name + "[ ]", scaled(84));
    setting_field(spec.arrays, name, in_force, "The array's shape, slowest axis first, as in a[rows][columns]");
    ImGui::SameLine();
    ImGui::SetNextItemWidth(-1);
    const std::string fill = value_in(spec.fills, name);
    std::vector<Choice> entries(fills.begin(), fills.end());
    if (has_contents && fill.empty())
        entries.push_back({"", "as given", "Starts with what the program puts there"});
    else if (!fill.empty() && !std::ranges::contains(fills, fill, &Choice::key))
        entries.push_back({fill, "a file", fill});
    int chosen = static_cast<int>(std::ranges::find(entries, fill, &Choice::key) - entries.begin()) %
                 static_cast<int>(entries.size());
    if (choose_in_menu("##fill", chosen, entries)) set_or_remove(spec.fills, name, std::string(entries[chosen].key));
}

/// Rows keep the order of the parameters, so that a field does not move while it is typed in.
void draw_parameters(LaunchSpec& spec, const LaunchSpec& in_force, const Plan* plan) {
    const std::vector<Slot> slots = plan != nullptr
                                        ? slots_of(*plan->code, plan->code->kernels[plan->launches.front().kernel])
                                        : std::vector<Slot>();
    const auto names_for = [&](bool arrays) {
        const std::vector<Setting>& given = arrays ? spec.arrays : spec.args;
        std::vector<std::pair<std::string, const Slot*>> names;
        for (const Slot& slot : slots) {
            const bool is_by_position = find_setting(given, slot.position) != nullptr;
            const bool is_in_force = find_setting(arrays ? in_force.arrays : in_force.args, slot.name) != nullptr;
            if (slot.is_array() == arrays && (is_by_position || is_in_force))
                names.emplace_back(is_by_position ? slot.position : slot.name, &slot);
        }
        for (const std::vector<Setting>* const settings : {arrays ? &in_force.arrays : &in_force.args, &given})
            for (const Setting& setting : *settings)
                if (std::ranges::none_of(names, [&](const auto& known) { return known.first == setting.name; }))
                    names.emplace_back(setting.name, nullptr);
        return names;
    };
    for (const auto& [name, slot] : names_for(false))
        if (slot == nullptr || plan->code->request.options.ptx.empty() ||
            !slot->name.contains('.')) // the compiler's own
            draw_argument(spec, name, value_in(in_force.args, name), slot);
    for (const auto& [name, slot] : names_for(true)) {
        const std::optional<u32> array =
            plan != nullptr ? plan->find_array(slot != nullptr ? slot->name : name) : std::nullopt;
        draw_array(spec, name, slot != nullptr ? slot->name : name, value_in(in_force.arrays, name),
                   array && plan->arrays[*array].contents.kind >= Contents::Kind::Bytes);
    }
}

} // namespace

void LaunchPanel::draw(Job& job, const Outcome* outcome, FileChooser& chooser) {
    const bool is_program = is_a_program(job, outcome);
    if (is_program) row_of("part", shows_launch_, parts);
    if (is_program && !shows_launch_)
        draw_program_fields(job.program, outcome, chooser);
    else
        draw_launch(job, outcome);
    if (outcome == nullptr) return;
    const WithFont font(look().regular, small_size);
    for (const std::string& note : outcome->plan->notes | std::views::take(most_listed))
        paragraph(note, look().warning);
}

void LaunchPanel::draw_launch(Job& job, const Outcome* outcome) {
    const Plan* const plan = outcome != nullptr && !outcome->plan->launches.empty() ? outcome->plan.get() : nullptr;
    const LaunchSpec in_force = plan != nullptr ? workspace::launch_in_force(*outcome) : LaunchSpec{};
    if (plan != nullptr) draw_kernel_menu(job.launch, *plan, in_force);
    const bool leaves_room_for_main = job.launch.grid.empty() || job.launch.block.empty();
    draw_dim3("Grid", job.launch.grid, in_force.grid,
              "Blocks along x, y, z. Expressions may use the arguments: ceil_div(n, block.x)");
    draw_dim3("Block", job.launch.block, in_force.block, "Threads of a block along x, y, z");
    // With both given, main is no longer run, so what it said must be written down.
    if (plan != nullptr && outcome->followed_main && leaves_room_for_main && !job.launch.grid.empty() &&
        !job.launch.block.empty())
        job.launch = workspace::completed(job.launch, in_force);
    if (!in_force.shared.empty() || !job.launch.shared.empty()) {
        row("Shared");
        text_field("##shared", job.launch.shared, in_force.shared, "Bytes of dynamic shared memory");
    }
    draw_parameters(job.launch, in_force, plan);
    for (std::size_t i = 0; i < job.compiler.defines.size(); ++i) {
        const WithId each("-D" + job.compiler.defines[i].name);
        row(job.compiler.defines[i].name, button_width("×") + ImGui::GetStyle().ItemSpacing.x);
        text_field("##macro", job.compiler.defines[i].value, "the macro's value", "Passed to the compiler with -D");
        ImGui::SameLine();
        if (button("×", "Remove this macro"))
            job.compiler.defines.erase(job.compiler.defines.begin() + static_cast<std::ptrdiff_t>(i));
    }
    if (button("More…", "Expected values, a probe, macros and compiler options")) ImGui::OpenPopup("more");
    ImGui::SameLine();
    ImGui::BeginDisabled(job.launch == LaunchSpec{});
    if (button("Reset the launch", "Empty every field, so that main or a guess decides")) job.launch = {};
    ImGui::EndDisabled();
    draw_more(job, outcome);
}

void LaunchPanel::draw_more(Job& job, const Outcome* outcome) {
    ImGui::SetNextWindowSize({scaled(400), 0});
    if (!ImGui::BeginPopup("more")) return;
    section("Expected values");
    for (u32 i = 0, rows = 0; outcome != nullptr && i < outcome->plan->arrays.size() && rows < most_listed; ++i) {
        const Array& array = outcome->plan->arrays[i];
        if (array.is_internal || array.is_read_only || array.space != Space::Global) continue;
        const WithId each(i);
        ++rows;
        row(array.name);
        setting_field(
            job.expect, array.name, "x + 1, a .npy file or a .cu file",
            "What it must hold at the end: an expression of its coordinates, a NumPy file or a reference kernel");
    }
    if (!job.expect.empty() && button("Expect nothing", "Check only the mapping")) job.expect.clear();
    section("Launch and compiler");
    row("Allow");
    std::string allowed = join(job.allow, ",");
    if (text_field("##allow", allowed, "gap:out",
                   "Kinds of error that are intended, as KIND or KIND:ARRAY, with commas between"))
        job.allow = split_list(allowed);
    row("Deny");
    std::string denied = join(job.deny, ",");
    if (text_field("##deny", denied, "bank_conflict",
                   "Kinds of warning or note that count as errors, written likewise"))
        job.deny = split_list(denied);
    row("Probe");
    text_field("##probe", job.launch.probe, "LINE:EXPR",
               "Write to cell EXPR of an extra array whenever that line runs");
    row("Target");
    text_field("##arch", job.compiler.arch, "sm_80", "The architecture to compile for");
    row("Name", button_width("Add macro") + button_width("Add size") + 2 * ImGui::GetStyle().ItemSpacing.x);
    text_field("##name", new_name_, "", "The name of a new size or macro");
    ImGui::BeginDisabled(new_name_.empty());
    ImGui::SameLine();
    if (button("Add size", "A name that the grid and the shapes can use"))
        put_setting(job.launch.args, std::exchange(new_name_, ""), "16");
    ImGui::SameLine();
    if (button("Add macro", "As with -D")) put_setting(job.compiler.defines, std::exchange(new_name_, ""), "1");
    ImGui::EndDisabled();
    checkbox("Optimised code", job.compiler.optimized,
             "Record what the optimiser made of the accesses, rather than the accesses as written");
    ImGui::EndPopup();
}

} // namespace threadmap::window
