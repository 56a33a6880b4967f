// The whole interface with no window: input goes into Dear ImGui's queue, and the pictures are really drawn.
#pragma once

#include "draw/render/headless_gl.hpp"
#include "support/paths.hpp"
#include "window/application.hpp"

#include <imgui.h>

namespace threadmap::test {

class Driver {
public:
    /// Each file dialog is answered with `chosen_file`.
    explicit Driver(const std::string& input = "", const std::string& state_folder = "", const RunOptions& run = {}) {
        ImGui::CreateContext();
        ImGui::GetIO().DisplaySize = {1280, 720};
        ImGui::GetIO().BackendFlags |= ImGuiBackendFlags_RendererHasTextures;
        ImGui::GetPlatformIO().Platform_OpenInShellFn = nullptr;
        const window::Platform platform{
            [] {}, [this](const window::FileRequest&, const auto& answer) { answer(chosen_file); }, [] {},
            gl_.for_engine(), [this](const std::string& bytes) { copied_png = bytes; }};
        application_.emplace(window::Start{input.empty() ? std::nullopt : std::optional(open_input(input)), input, run},
                             platform,
                             workspace::StoredState(state_folder.empty() ? folder.path("state") : state_folder));
        settle();
    }
    ~Driver() {
        application_.reset();
        ImGui::DestroyContext();
    }
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;

    window::Desk& desk() { return application_->desk(); }
    std::string verdict() {
        return desk().run.refusal() ? desk().run.refusal()->what() : desk().run.outcome()->analysis.verdict;
    }

    void frame() {
        ImGui::GetIO().DeltaTime = 0.2F;
        desk().poll();
        application_->draw_frame(1);
        for (ImTextureData* const texture : ImGui::GetPlatformIO().Textures)
            texture->SetStatus(texture->Status == ImTextureStatus_WantDestroy ||
                                       texture->Status == ImTextureStatus_Destroyed
                                   ? ImTextureStatus_Destroyed
                                   : ImTextureStatus_OK);
    }
    /// Until the run, its analyses and the layout are done.
    void settle() {
        for (int calm = 0; calm < 6;
             calm = desk().run.progress() == nullptr && !application_->is_checking_a_task() ? calm + 1 : 0) {
            frame();
            std::this_thread::sleep_for(std::chrono::milliseconds(3));
        }
    }
    void click(float x, float y) {
        ImGui::GetIO().AddMousePosEvent(x, y);
        for (const bool is_down : {true, false}) ImGui::GetIO().AddMouseButtonEvent(0, is_down);
        settle();
    }
    const render::Renderer& renderer() const { return application_->picture_pane().renderer(); }
    /// The middle of something in the diagram, in the window.
    ImVec2 place_of(const render::Spot& spot) const {
        const render::Point at = renderer().plate()->place_of(spot).value().centre();
        const ImVec2 corner = application_->picture_pane().corner();
        return {corner.x + static_cast<float>(at.x), corner.y + static_cast<float>(at.y)};
    }
    void click(const render::Spot& spot) { click(place_of(spot).x, place_of(spot).y); }
    void drag(ImVec2 from, ImVec2 to) {
        ImGui::GetIO().AddMousePosEvent(from.x, from.y);
        ImGui::GetIO().AddMouseButtonEvent(0, true);
        for (const float share : {0.0F, 0.3F, 0.6F, 1.0F})
            ImGui::GetIO().AddMousePosEvent(from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share),
                frame(), frame();
        ImGui::GetIO().AddMouseButtonEvent(0, false);
        settle();
    }
    static void queue_keys(ImGuiKeyChord keys) {
        for (const bool is_down : {true, false}) {
            for (const ImGuiKey modifier : {ImGuiMod_Ctrl, ImGuiMod_Shift})
                ImGui::GetIO().AddKeyEvent(modifier, is_down && (keys & modifier) != 0);
            ImGui::GetIO().AddKeyEvent(static_cast<ImGuiKey>(keys & ~ImGuiMod_Mask_), is_down);
        }
    }
    void press(ImGuiKeyChord keys) {
        queue_keys(keys);
        settle();
    }
    void type(const char* text) {
        ImGui::GetIO().AddInputCharactersUTF8(text);
        settle();
    }

    ScratchFolder folder;
    std::string copied_png;
    std::optional<std::string> chosen_file = "";

private:
    render::HeadlessGl gl_;
    std::optional<window::Application> application_;
};

} // namespace threadmap::test
