// Every lesson, with a thumbnail of its own run.
#pragma once

#include "draw/render/renderer.hpp"
#include "state/background.hpp"
#include "state/notices.hpp"
#include "work/scene/scene.hpp"

#include <set>

namespace threadmap::window {

class Gallery {
public:
    Gallery(const Background& background, Notices& notices)
        : runner_(background.runner), notices_(notices), task_(background.mailbox) {}

    /// `current` names the lesson that is open. Returns the one that was clicked, or null.
    const Lesson* draw(bool& is_open, const std::string& current, const std::set<std::string>& done, Theme theme);

private:
    struct Thumbnail {
        render::PicturePtr picture;
        std::unique_ptr<render::Renderer> renderer;
    };
    void start();
    bool draw_card(std::size_t index, float width, bool is_current, bool is_done, Theme theme);

    Runner& runner_;
    Notices& notices_;
    std::vector<Thumbnail> thumbnails_;
    workspace::TaskThread task_;
};

} // namespace threadmap::window
