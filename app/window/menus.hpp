// Each command is listed once, for the menus, the keyboard and the help sheet.
#pragma once

#include "window/desk.hpp"

namespace threadmap::window {

void draw_menu_bar(Desk& desk);
void take_shortcuts(Desk& desk);
void draw_help_sheet(Desk& desk);

} // namespace threadmap::window
