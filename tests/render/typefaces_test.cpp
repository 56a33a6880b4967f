// Text that a figure's own fonts lack. Every missing glyph would be the same box.
#include "draw/panes/drawing.hpp"

#include <gtest/gtest.h>
#include <pugixml.hpp>

#include <set>

namespace threadmap::render {
namespace {

Drawing drawing_of(const std::string& words, Font font = Font::Regular) {
    return {{300, 120}, {Text{words, {10, 60}, 100, {0, 0, 0, 1}, 0, font}}};
}

std::vector<u32> pixels_of(const Drawing& drawing) {
    return to_pixels(drawing, 0, drawing.size.height);
}

TEST(Typefaces, EachCharacterGetsAGlyphOfItsOwn) {
    for (const Font font : {Font::Regular, Font::Medium, Font::Code}) {
        const std::vector<std::string> characters{"线", "程", "ス", "스", "⊕", "\U000F0000"};
        std::set<std::vector<u32>> pictures;
        for (const std::string& character : characters) pictures.insert(pixels_of(drawing_of(character, font)));
        EXPECT_EQ(pictures.size(), characters.size());
    }
}

TEST(Typefaces, ChineseHasTheRegularWeightAndItsTrueWidth) {
    // One level stroke, which is 3 hundredths of an em thick in the thin weight and 8 in the regular.
    const std::vector<u32> pixels = pixels_of(drawing_of("一"));
    int thickness = 0;
    for (std::size_t y = 0; y < 120; ++y) thickness += pixels[y * 300 + 60] >> 24U > 127 ? 1 : 0;
    EXPECT_NEAR(thickness, 8, 2);
    EXPECT_NEAR((Text{"a线程b", {}, 100}.width()), (Text{"ab", {}, 100}.width()) + 200, 0.5);
}

TEST(Typefaces, AnSvgNeedsNoChineseFontAndKeepsTheText) {
    const auto parsed = [](const std::string& words) {
        pugi::xml_document document;
        EXPECT_TRUE(document.load_string(to_svg(drawing_of(words)).c_str()));
        return document;
    };
    const auto glyphs = [&](const std::string& words) {
        return std::string(parsed(words).child("svg").child("path").attribute("d").value());
    };
    EXPECT_STREQ(parsed("线程<").child("svg").child_value("text"), "线程<");
    EXPECT_NE(glyphs("线"), glyphs("程"));
    EXPECT_EQ(glyphs("Thread"), "");
}

TEST(Typefaces, APdfEmbedsTheChineseGlyphs) {
    const auto bytes_for = [](const std::string& words) {
        return to_pdf(std::array{Drawing{{1200, 120}, drawing_of(words).items}}).size();
    };
    EXPECT_GT(bytes_for("线程与数组元素的对应"), bytes_for("线线线线线线线线线线") + 800);
}

} // namespace
} // namespace threadmap::render
