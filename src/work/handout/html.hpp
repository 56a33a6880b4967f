// The file around a page's data: its style and its script, and nothing that it must fetch.
#pragma once

#include "draw/web/stock.hpp"

namespace threadmap::handout {

/// `data` is a `Page` or a `Contents` of web/data.d.ts. It is packed, so that no text in it can be taken for markup.
std::string html_of(const web::Json& data, Theme theme);

std::string base64_of(std::string_view bytes);

} // namespace threadmap::handout
