#include "window/window.hpp"
namespace threadmap::window {
void run(const Start&) {}
} // namespace threadmap::window
