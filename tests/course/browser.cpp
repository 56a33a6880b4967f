#include "browser.hpp"

#include <fmt/format.h>

#include <thread>

namespace threadmap::test {
namespace {

using Json = nlohmann::json;

std::string found(const std::string& selector) {
    return fmt::format("document.querySelector({})", Json(selector).dump());
}

} // namespace

Browser::Browser() {
    reproc::options options;
    options.stop = {
        {reproc::stop::terminate, reproc::milliseconds(10'000)}, {reproc::stop::kill, reproc::infinite}, {}};
    options.deadline = reproc::milliseconds(900'000);
    // Its own sandbox does not start for root, and these pages are the test's own.
    const std::string command =
        "HOME=$0 exec chromium --headless --no-sandbox --disable-gpu --no-first-run "
        "--disable-background-networking --disable-dev-shm-usage '--host-resolver-rules=MAP * ~NOTFOUND' "
        "--user-data-dir=\"$0\" --remote-debugging-pipe 3<&0 4>&1 >/dev/null 2>&1";
    if (const std::error_code error =
            process_.start(std::vector<std::string>{"sh", "-c", command, profile_.path()}, options))
        throw std::system_error(error);
    const Json target = call("Target.createTarget", {{"url", "about:blank"}});
    session_ = call("Target.attachToTarget", {{"targetId", target.at("targetId")}, {"flatten", true}}).at("sessionId");
    call("Runtime.enable");
    call("Network.enable");
}

Json Browser::call(const std::string& method, const Json& parameters) {
    Json request{{"id", ++calls_}, {"method", method}, {"params", parameters}};
    if (!session_.empty()) request["sessionId"] = session_;
    const std::string sent = request.dump() + '\0';
    process_.write(reinterpret_cast<const std::uint8_t*>(sent.data()), sent.size());
    while (true) {
        while (!received_.contains('\0')) {
            std::array<std::uint8_t, 1 << 16> bytes;
            const auto [count, error] = process_.read(reproc::stream::out, bytes.data(), bytes.size());
            if (error) throw std::system_error(error, "the browser ended");
            received_.append(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(count));
        }
        const Json message = Json::parse(received_.c_str());
        received_.erase(0, received_.find('\0') + 1);
        const std::string event = message.value("method", "");
        const std::string address = message.value(Json::json_pointer("/params/request/url"), "data:");
        if (event == "Runtime.exceptionThrown" || (!address.starts_with("data:") && !address.ends_with(".html")) ||
            address.starts_with("http"))
            complaints.push_back(message.dump());
        if (message.value("id", 0) != calls_) continue;
        if (message.contains("error")) throw std::runtime_error(message.dump());
        return message.at("result");
    }
}

Json Browser::evaluate(const std::string& script) {
    const Json answer =
        call("Runtime.evaluate", {{"expression", script}, {"returnByValue", true}, {"awaitPromise", true}});
    if (answer.contains("exceptionDetails")) throw std::runtime_error(script + ": " + answer.dump());
    return answer.at("result").value("value", Json());
}

void Browser::open(const std::string& file, int width) {
    call("Emulation.setDeviceMetricsOverride",
         {{"width", width}, {"height", 1400}, {"deviceScaleFactor", 1}, {"mobile", width < 600}});
    evaluate("document.querySelector('main')?.remove()");
    call("Page.navigate", {{"url", "file://" + file}});
    for (int tries = 0; evaluate("document.querySelector('main') === null") == true; ++tries) {
        if (tries == 3000 || !complaints.empty())
            throw std::runtime_error(file + " did not open: " + Json(complaints).dump());
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
}

std::string Browser::text_of(const std::string& selector) {
    return evaluate(found(selector) + ".textContent");
}

std::string Browser::pixels() {
    return std::to_string(std::hash<std::string>()(evaluate(found("canvas") + ".toDataURL()")));
}

void Browser::send_mouse(const std::string& type, const std::string& selector, double across, double down,
                         int buttons) {
    const Json box = evaluate(found(selector) + ".getBoundingClientRect().toJSON()");
    call("Input.dispatchMouseEvent", {{"type", type},
                                      {"x", box.at("x").get<double>() + across * box.at("width").get<double>()},
                                      {"y", box.at("y").get<double>() + down * box.at("height").get<double>()},
                                      {"button", type == "mouseMoved" && buttons == 0 ? "none" : "left"},
                                      {"buttons", buttons},
                                      {"clickCount", 1}});
}

void Browser::point(const std::string& selector, double across, double down) {
    send_mouse("mouseMoved", selector, across, down, 0);
}

void Browser::click(const std::string& selector, double across, double down) {
    point(selector, across, down);
    send_mouse("mousePressed", selector, across, down, 1);
    send_mouse("mouseReleased", selector, across, down, 0);
}

void Browser::drag(const std::string& selector, double from, double to) {
    send_mouse("mousePressed", selector, from, 0.5, 1);
    send_mouse("mouseMoved", selector, to, 0.5, 1);
    send_mouse("mouseReleased", selector, to, 0.5, 0);
}

void Browser::click_button(const std::string& text) {
    evaluate(fmt::format("[...document.querySelectorAll('button')].find((each) => each.textContent === {}).click()",
                         Json(text).dump()));
}

void Browser::press(const std::string& key, int times) {
    static const std::map<std::string, int> codes{{"Enter", 13},     {"Escape", 27},     {"PageDown", 34},
                                                  {"ArrowLeft", 37}, {"ArrowRight", 39}, {"ArrowDown", 40}};
    for (int i = 0; i < times; ++i)
        for (const char* const type : {"rawKeyDown", "keyUp"})
            call("Input.dispatchKeyEvent", {{"type", type}, {"key", key}, {"windowsVirtualKeyCode", codes.at(key)}});
}

void Browser::focus(const std::string& selector) {
    evaluate(found(selector) + ".focus()");
}

} // namespace threadmap::test
