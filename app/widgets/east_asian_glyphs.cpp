#include "widgets/east_asian_glyphs.hpp"

#include "draw/panes/typefaces.hpp"

#include <imgui_internal.h>

#include <algorithm>

namespace threadmap::window {
namespace {

constexpr float ems_a_line = 0.8F;

std::string utf8_of(ImWchar character) {
    std::array<char, 5> bytes{};
    ImTextCharToUtf8(bytes.data(), character);
    return bytes.data();
}

bool has_glyph(ImFontAtlas* /*atlas*/, ImFontConfig* /*source*/, ImWchar character) {
    return render::has_east_asian_glyphs(utf8_of(character));
}

/// ImGui asks either for the glyph or for its advance alone.
bool load_glyph(ImFontAtlas* atlas, ImFontConfig* source, ImFontBaked* font, void* /*data*/, ImWchar character,
                ImFontGlyph* glyph, float* advance_alone) {
    if (!has_glyph(atlas, source, character)) return false;
    const float density = font->RasterizerDensity;
    render::Text text{utf8_of(character), {}, std::round(font->Size * ems_a_line * density), {1, 1, 1, 1}};
    const float advance = static_cast<float>(text.width()) / density;
    if (advance_alone != nullptr) {
        *advance_alone = advance;
        return true;
    }

    // One pixel of margin, and the whole height of a line.
    const render::Size size{static_cast<int>(text.width()) + 3, static_cast<int>(font->Size * density) + 3};
    text.at = {1, 1 + std::round(font->Ascent * density) - text.baseline()};
    const std::vector<u32> pixels = render::to_pixels({size, {text}}, 0, size.height);
    std::vector<u8> coverage(pixels.size());
    std::ranges::transform(pixels, coverage.begin(), [](u32 pixel) { return pixel >> 24U; });

    glyph->PackId = ImFontAtlasPackAddRect(atlas, size.width, size.height);
    if (glyph->PackId == ImFontAtlasRectId_Invalid) return false;
    glyph->Codepoint = character;
    glyph->Visible = true;
    glyph->AdvanceX = advance;
    glyph->X0 = glyph->Y0 = -1 / density;
    glyph->X1 = static_cast<float>(size.width - 1) / density;
    glyph->Y1 = static_cast<float>(size.height - 1) / density;
    ImFontAtlasBakedSetFontGlyphBitmap(atlas, font, source, glyph, ImFontAtlasPackGetRect(atlas, glyph->PackId),
                                       coverage.data(), ImTextureFormat_Alpha8, size.width);
    return true;
}

} // namespace

void merge_east_asian_glyphs() {
    static ImFontLoader loader;
    loader.Name = "Cairo";
    loader.FontSrcContainsGlyph = has_glyph;
    loader.FontBakedLoadGlyph = load_glyph;
    ImFontConfig config;
    config.MergeMode = true;
    config.FontLoader = &loader;
    ImGui::GetIO().Fonts->AddFont(&config);
}

} // namespace threadmap::window
