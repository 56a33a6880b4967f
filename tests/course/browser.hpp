// Chromium with no window and no network, driven through its debugging pipe with real pointer and key events.
#pragma once

#include "support/paths.hpp"

#include <nlohmann/json.hpp>
#include <reproc++/reproc.hpp>

namespace threadmap::test {

class Browser {
public:
    Browser();

    /// A width under 600 is a phone's.
    void open(const std::string& file, int width = 1300);
    /// Throws if the script does.
    nlohmann::json evaluate(const std::string& script);
    std::string text_of(const std::string& selector);
    /// Tells one picture from another.
    std::string pixels();

    /// At a share of the element's width and height.
    void point(const std::string& selector, double across, double down);
    void click(const std::string& selector, double across = 0.5, double down = 0.5);
    void drag(const std::string& selector, double from, double to);
    void click_button(const std::string& text);
    void press(const std::string& key, int times = 1);
    void focus(const std::string& selector);

    /// Exceptions, and requests for anything but the page's own file.
    std::vector<std::string> complaints;

private:
    nlohmann::json call(const std::string& method, const nlohmann::json& parameters = nlohmann::json::object());
    void send_mouse(const std::string& type, const std::string& selector, double across, double down, int buttons);

    ScratchFolder profile_;
    reproc::process process_;
    std::string received_;
    std::string session_;
    int calls_ = 0;
};

} // namespace threadmap::test
