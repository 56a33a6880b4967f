#include "panels/program_panel.hpp"

#include "code/source/tokens.hpp"
#include "widgets/widgets.hpp"
#include "work/scene/scene.hpp"

#include <filesystem>
#include <fmt/format.h>
#include <iomanip>
#include <sstream>

namespace threadmap::window {
namespace {

std::string line_of(const std::vector<std::string>& words) {
    std::ostringstream line;
    for (const std::string& word : words) {
        if (line.tellp() > 0) line << ' ';
        if (word.empty() || word.find_first_of(" \t\n\"") != std::string::npos)
            line << std::quoted(word);
        else
            line << word;
    }
    return line.str();
}

std::vector<std::string> words_of(const std::string& text) {
    std::istringstream line(text);
    std::vector<std::string> words;
    for (std::string word; line >> std::quoted(word);) words.push_back(word);
    return words;
}

/// Returns whether it was taken away.
bool file_chip(const std::string& path) {
    const std::string name = shortened(std::filesystem::path(path).filename(), scaled(150)) + "  ×";
    beside_if_room(button_width(name));
    return button(name, path + "\nClick to do without it");
}

void draw_files(ProgramSpec& program, FileChooser& chooser) {
    row("Input");
    if (button("Choose…", "A file for the program's standard input, which is otherwise empty"))
        chooser.choose({false, "All files", "*"}, [&program](const std::string& path) { program.input = path; });
    if (!program.input.empty() && file_chip(program.input)) program.input.clear();

    row("Sources");
    if (button("Add…", "Another source file of the program"))
        chooser.choose({false, "Sources", "cu;cpp;cc;cxx;c"}, [&program](const std::string& path) {
            if (!std::ranges::contains(program.with, path)) program.with.push_back(path);
        });
    for (std::size_t i = 0; i < program.with.size(); ++i)
        if (const WithId each(i); file_chip(program.with[i]))
            program.with.erase(program.with.begin() + static_cast<std::ptrdiff_t>(i));
}

void draw_device_menu(u32& devices, u32 in_force) {
    const std::string shown = fmt::format("{}  ▾###devices", devices != 0 ? devices : in_force);
    if (button(shown, "How many GPUs the program sees")) ImGui::OpenPopup("devices");
    if (!ImGui::BeginPopup("devices")) return;
    if (ImGui::Selectable("As many as it needs", devices == 0)) devices = 0;
    tip("One, unless the program takes more for granted");
    for (u32 count = 1; count <= most_devices; ++count)
        if (ImGui::Selectable(counted(count, "device").c_str(), devices == count)) devices = count;
    ImGui::EndPopup();
}

} // namespace

bool is_a_program(const Job& job, const Outcome* outcome) {
    if (job.program != ProgramSpec{} || (outcome != nullptr && outcome->plan->program)) return true;
    const std::vector<Token> tokens = tokenize(job.source.text);
    const auto is_host_code = [](const Token& name, const Token& next) {
        return (name.text == "main" && next.text == "(") || (name.text == "<<" && next.text == "<") ||
               name.text == "<<<";
    };
    return std::ranges::adjacent_find(tokens, is_host_code) != tokens.end();
}

void draw_program_fields(ProgramSpec& program, const Outcome* outcome, FileChooser& chooser) {
    row("Arguments");
    if (std::string line = line_of(program.argv);
        text_field("##argv", line, "none",
                   "What main gets, with spaces between. Put \"double quotes\" around one that holds a space"))
        program.argv = words_of(line);
    draw_files(program, chooser);

    row("Entry", button_width("Devices") + button_width("8  ▾"));
    text_field("##entry", program.entry, "main",
               "A host function to call in place of main. Its parameters are under Launch");
    ImGui::SameLine(0, scaled(10));
    label("Devices");
    ImGui::SameLine();
    const u32 in_force = outcome != nullptr && outcome->plan->program ? outcome->plan->program->devices : 1;
    draw_device_menu(program.devices, in_force);
}

} // namespace threadmap::window
