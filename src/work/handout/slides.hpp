// The steps of a lecture as a PDF.
#pragma once

#include "work/handout/pictured.hpp"

namespace threadmap::handout {

struct Slide {
    render::PicturePtr picture;
    View view;
    std::string caption;
};

/// Runs each step. It needs no OpenGL.
std::vector<Slide> slides_of(const Scene& scene, Runner& runner, const RunOptions& options, Progress& progress);

/// Needs a current OpenGL context.
std::string to_pdf(const std::vector<Slide>& slides);

} // namespace threadmap::handout
