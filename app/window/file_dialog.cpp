#include "window/file_dialog.hpp"

#include <SDL3/SDL.h>

#include <atomic>
#include <memory>

namespace threadmap::window {
namespace {

std::atomic<int> open_dialogs = 0;

/// SDL reads the filter until the dialog closes.
struct Dialog {
    FileRequest request;
    std::function<void(std::optional<std::string>)> answer;
    std::array<SDL_DialogFileFilter, 2> filters;
};

void on_answer(void* data, const char* const* files, int /*filter*/) {
    const std::unique_ptr<Dialog> dialog(static_cast<Dialog*>(data));
    dialog->answer(files == nullptr ? std::nullopt : std::optional<std::string>(*files != nullptr ? *files : ""));
    --open_dialogs;
}

} // namespace

void show_file_dialog(const FileRequest& request, std::function<void(std::optional<std::string>)> answer) {
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_InitSubSystem(SDL_INIT_EVENTS);
    auto* const dialog = new Dialog{request, std::move(answer)};
    dialog->filters = {{{dialog->request.description.c_str(), dialog->request.endings.c_str()}, {"All files", "*"}}};
    ++open_dialogs;
    if (request.saves)
        SDL_ShowSaveFileDialog(on_answer, dialog, nullptr, dialog->filters.data(), 2,
                               dialog->request.suggestion.c_str());
    else
        SDL_ShowOpenFileDialog(on_answer, dialog, nullptr, dialog->filters.data(), 2, nullptr, false);
}

bool pump_file_dialogs() {
    if (open_dialogs == 0) return false;
    SDL_PumpEvents();
    return true;
}

} // namespace threadmap::window
