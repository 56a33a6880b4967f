#include "window/window.hpp"

#include "window/application.hpp"
#include "window/file_dialog.hpp"

#include <glad/glad.h>

#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>
#include <imgui_internal.h>

#include <csignal>

namespace threadmap::window {
namespace {

constexpr const char* headless_hint =
    "`threadmap check` and `threadmap render` need no window; see `threadmap --help`.";
/// ImGui lays some things out a frame or two late.
constexpr int frames_to_settle = 4;
/// Tooltips appear, and typing becomes a step of undo, this long after the last input at most.
constexpr double seconds_to_settle = 1;

volatile std::sig_atomic_t is_told_to_end = 0;

std::string last_glfw_error() {
    const char* text = nullptr;
    glfwGetError(&text);
    return text != nullptr ? text : "no reason was given";
}

/// GLFW, the window, a second context for the GPU engine, and ImGui's backends.
class Screen {
public:
    Screen() {
        // Asking for a Wayland display that is not there prints an error of its own.
        if (std::getenv("WAYLAND_DISPLAY") == nullptr) glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
        if (glfwInit() == GLFW_FALSE) throw Refusal("there is no display to open a window on", headless_hint);
        glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
        glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 5);
        glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
        glfwWindowHint(GLFW_DEPTH_BITS, 0);
        glfwWindowHint(GLFW_STENCIL_BITS, 0);
        glfwWindowHintString(GLFW_X11_CLASS_NAME, "threadmap");
        glfwWindowHintString(GLFW_WAYLAND_APP_ID, "threadmap");
        int width = 1600, height = 900;
        if (GLFWmonitor* const monitor = glfwGetPrimaryMonitor()) {
            int room_across = 0, room_down = 0;
            glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &room_across, &room_down);
            const float scale = ImGui_ImplGlfw_GetContentScaleForMonitor(monitor);
            width = std::min(static_cast<int>(static_cast<float>(width) * scale), room_across);
            height = std::min(static_cast<int>(static_cast<float>(height) * scale), room_down);
        }
        window = glfwCreateWindow(width, height, "threadmap", nullptr, nullptr);
        glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
        if (window != nullptr) engine_context = glfwCreateWindow(1, 1, "", nullptr, window);
        if (engine_context == nullptr) {
            const std::string reason = last_glfw_error();
            glfwTerminate();
            throw Refusal("the window needs OpenGL 4.5, which this display does not give (" + reason + ")",
                          std::string("LIBGL_ALWAYS_SOFTWARE=1 draws without the graphics card. ") + headless_hint);
        }
        glfwSetWindowSizeLimits(window, 640, 400, GLFW_DONT_CARE, GLFW_DONT_CARE);
        glfwMakeContextCurrent(window);
        glfwSwapInterval(1);
        gladLoadGLLoader(reinterpret_cast<GLADloadproc>(glfwGetProcAddress));
        glfwSetWindowUserPointer(window, this);
        glfwSetWindowRefreshCallback(window, [](GLFWwindow* changed) { of(changed).is_exposed = true; });
        glfwSetFramebufferSizeCallback(window, [](GLFWwindow* changed, int, int) { of(changed).is_exposed = true; });
        glfwSetDropCallback(window, [](GLFWwindow* target, int, const char** paths) { of(target).dropped = paths[0]; });
        ImGui::CreateContext();
        ImGui_ImplGlfw_InitForOpenGL(window, true);
        ImGui_ImplOpenGL3_Init("#version 450");
    }
    ~Screen() {
        ImGui_ImplOpenGL3_Shutdown();
        ImGui_ImplGlfw_Shutdown();
        ImGui::DestroyContext();
        glfwTerminate();
    }
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;

    Platform platform() const {
        return {.wake = glfwPostEmptyEvent,
                .choose_file = show_file_dialog,
                .close = [this] { glfwSetWindowShouldClose(window, GLFW_TRUE); },
                .gl = {[this] { glfwMakeContextCurrent(engine_context); }, [] { glfwMakeContextCurrent(nullptr); },
                       [] { return glfwGetCurrentContext() != nullptr; }}};
    }

    void draw(Application& application) {
        ImGui_ImplOpenGL3_NewFrame();
        ImGui_ImplGlfw_NewFrame();
        application.draw_frame(ImGui_ImplGlfw_GetContentScaleForWindow(window));
        ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
        glfwSwapBuffers(window);
        if (const std::string next = valid_utf8(application.desk().document.title()) + " - threadmap"; next != title_)
            glfwSetWindowTitle(window, (title_ = next).c_str());
    }

    GLFWwindow* window = nullptr;
    GLFWwindow* engine_context = nullptr;
    bool is_exposed = true;
    std::string dropped;

private:
    static Screen& of(GLFWwindow* window) { return *static_cast<Screen*>(glfwGetWindowUserPointer(window)); }

    std::string title_;
};

} // namespace

void run(const Start& start) {
    Screen screen;
    Application application(start, screen.platform(), workspace::StoredState());
    Desk& desk = application.desk();
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int) { is_told_to_end = 1; });
    int frames_owed = 0;
    double last_input = 0;
    while (glfwWindowShouldClose(screen.window) == GLFW_FALSE && is_told_to_end == 0) {
        const bool is_ticking = pump_file_dialogs() || desk.run.worker().progress() != nullptr ||
                                glfwGetTime() - last_input < seconds_to_settle;
        if (frames_owed > 0 || application.is_animating())
            glfwWaitEventsTimeout(0.001);
        else
            glfwWaitEventsTimeout(is_ticking ? 0.1 : 0.5);
        const bool has_input = !ImGui::GetCurrentContext()->InputEventsQueue.empty() || !screen.dropped.empty();
        if (!screen.dropped.empty()) desk.open(std::exchange(screen.dropped, ""));
        if (has_input) last_input = glfwGetTime();
        if (desk.poll() || std::exchange(screen.is_exposed, false) || has_input) frames_owed = frames_to_settle;
        if (frames_owed == 0 && !is_ticking && !application.is_animating()) continue;
        frames_owed = std::max(frames_owed - 1, 0);
        screen.draw(application);
    }
    desk.store();
}

} // namespace threadmap::window
