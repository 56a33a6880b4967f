#include "work/handout/html.hpp"

#include "base/resources.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <pugixml.hpp>
#include <zlib.h>

#include <sstream>

namespace threadmap::handout {
namespace {

constexpr std::string_view form = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
{}<style>
:root {{{}}}
{}</style>
</head>
<body>
<noscript>This page needs JavaScript to draw its picture.</noscript>
<script id="data" type="application/octet-stream">{}</script>
<script>
"use strict";
{}</script>
</body>
</html>
)";

std::string deflated(const std::string& text) {
    uLongf size = compressBound(text.size());
    std::string bytes(size, '\0');
    if (compress(reinterpret_cast<Bytef*>(bytes.data()), &size, reinterpret_cast<const Bytef*>(text.data()),
                 text.size()) != Z_OK)
        throw std::bad_alloc();
    bytes.resize(size);
    return bytes;
}

std::string title_element(const std::string& title) {
    pugi::xml_document document;
    document.append_child("title").text() = valid_utf8(title.empty() ? "threadmap" : title).c_str();
    std::ostringstream out;
    document.print(out);
    return out.str();
}

std::string colors_of(Theme theme) {
    const render::Palette& palette = render::palette_of(theme);
    std::string rules = fmt::format("color-scheme: {};", theme == Theme::Dark ? "dark" : "light");
    for (const auto& [name, color] : {std::pair{"background", palette.background},
                                      {"text", palette.text},
                                      {"dim", palette.dim},
                                      {"line", palette.line},
                                      {"fault", palette.fault},
                                      {"good", palette.good},
                                      {"accent", palette.accent}})
        rules += fmt::format(" --{}: {};", name, web::css_of(color));
    return rules;
}

} // namespace

std::string base64_of(std::string_view bytes) {
    std::string text(4 * ceil_div<std::size_t>(bytes.size(), 3) + 1, '\0');
    text.resize(EVP_EncodeBlock(reinterpret_cast<u8*>(text.data()), reinterpret_cast<const u8*>(bytes.data()),
                                static_cast<int>(bytes.size())));
    return text;
}

std::string html_of(const web::Json& data, Theme theme) {
    std::string script;
    for (const Resource& file : resources_under("web/"))
        if (file.path.ends_with(".js")) script += file.bytes;
    return fmt::format(form, title_element(data.at("title")), colors_of(theme), resource("web/page.css"),
                       base64_of(deflated(data.dump(-1, ' ', false, web::Json::error_handler_t::replace))),
                       script + "openPage();\n");
}

} // namespace threadmap::handout
