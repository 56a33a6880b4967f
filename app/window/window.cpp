#include "window/window.hpp"

#include "window/application.hpp"
#include "window/clipboard.hpp"
#include "window/file_dialog.hpp"
#include "window/screen.hpp"

#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>
#include <imgui_internal.h>

#include <csignal>

namespace threadmap::window {
namespace {

/// ImGui lays some things out a frame or two late.
constexpr int frames_to_settle = 4;
/// Tooltips appear, and typing becomes a step of undo, this long after the last input at most.
constexpr double seconds_to_settle = 1;

volatile std::sig_atomic_t is_told_to_end = 0;

/// ImGui's backends on a screen, and the events that they do not pass on.
class Backends {
public:
    explicit Backends(Screen& screen) : window(screen.window()), screen_(screen) {
        glfwSetWindowUserPointer(window, this);
        glfwSetWindowRefreshCallback(window, [](GLFWwindow* changed) { of(changed).is_exposed = true; });
        glfwSetFramebufferSizeCallback(window, [](GLFWwindow* changed, int, int) { of(changed).is_exposed = true; });
        glfwSetDropCallback(window, [](GLFWwindow* target, int count, const char** paths) {
            if (count > 0) of(target).dropped = paths[0];
        });
        ImGui::CreateContext();
        ImGui_ImplGlfw_InitForOpenGL(window, true);
        ImGui_ImplOpenGL3_Init("#version 450");
        glfwShowWindow(window);
    }
    ~Backends() {
        ImGui_ImplOpenGL3_Shutdown();
        ImGui_ImplGlfw_Shutdown();
        ImGui::DestroyContext();
    }
    Backends(const Backends&) = delete;
    Backends& operator=(const Backends&) = delete;

    Platform platform() const {
        return {
            .wake = glfwPostEmptyEvent,
            .choose_file = show_file_dialog,
            .close = [this] { glfwSetWindowShouldClose(window, GLFW_TRUE); },
            .gl = screen_.for_engine(),
            .copy_png = [](const std::string& bytes) { copy_png(bytes, glfwGetPlatform() == GLFW_PLATFORM_WAYLAND); }};
    }

    void draw(Application& application) {
        ImGui_ImplOpenGL3_NewFrame();
        ImGui_ImplGlfw_NewFrame();
        // Wayland does not say where a pointer outside the window is, and the backend would take it to be in a corner.
        if (glfwGetPlatform() == GLFW_PLATFORM_WAYLAND && glfwGetWindowAttrib(window, GLFW_HOVERED) == GLFW_FALSE)
            ImGui::GetIO().AddMousePosEvent(-FLT_MAX, -FLT_MAX);
        application.draw_frame(ImGui_ImplGlfw_GetContentScaleForWindow(window));
        screen_.present([] { ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData()); });
        if (const std::string next = valid_utf8(application.desk().document.title()) + " - threadmap"; next != title_)
            glfwSetWindowTitle(window, (title_ = next).c_str());
    }

    GLFWwindow* const window;
    bool is_exposed = true;
    std::string dropped;

private:
    static Backends& of(GLFWwindow* window) { return *static_cast<Backends*>(glfwGetWindowUserPointer(window)); }

    Screen& screen_;
    std::string title_;
};

} // namespace

void run(const Start& start) {
    const render::GlRoute route = choose_screen().route;
    render::load_gl_driver(route.driver);
    Screen screen(route);
    Backends backends(screen);
    Application application(start, backends.platform(), workspace::StoredState());
    Desk& desk = application.desk();
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int) { is_told_to_end = 1; });
    int frames_owed = 0;
    double last_input = 0;
    while (glfwWindowShouldClose(backends.window) == GLFW_FALSE && is_told_to_end == 0) {
        const bool is_ticking =
            pump_file_dialogs() || desk.run.progress() != nullptr || glfwGetTime() - last_input < seconds_to_settle;
        if (frames_owed > 0 || application.is_animating())
            glfwWaitEventsTimeout(0.001);
        else
            glfwWaitEventsTimeout(is_ticking ? 0.1 : 0.5);
        const bool has_input = !ImGui::GetCurrentContext()->InputEventsQueue.empty() || !backends.dropped.empty();
        if (!backends.dropped.empty()) desk.open(std::exchange(backends.dropped, ""));
        if (has_input) last_input = glfwGetTime();
        if (desk.poll() || std::exchange(backends.is_exposed, false) || has_input) frames_owed = frames_to_settle;
        if (frames_owed == 0 && !is_ticking && !application.is_animating()) continue;
        frames_owed = std::max(frames_owed - 1, 0);
        backends.draw(application);
    }
    desk.end_lecture();
    desk.store();
}

} // namespace threadmap::window
