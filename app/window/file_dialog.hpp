// The desktop's own file dialogs, through SDL.
#pragma once

#include "window/platform.hpp"

namespace threadmap::window {

void show_file_dialog(const FileRequest& request, std::function<void(std::optional<std::string>)> answer);
/// A portal answers only while its messages are pumped. Returns whether a dialog is open.
bool pump_file_dialogs();

} // namespace threadmap::window
