// The shapes and texts of a page. Lights, steps and sizes repeat most of them, so each is kept once, and goes by its
// number.
#pragma once

#include "draw/diagrams/tips.hpp"
#include "draw/panes/drawing.hpp"
#include "judge/analysis/inspect.hpp"

#include <nlohmann/json.hpp>

#include <unordered_map>

namespace threadmap::web {

using Json = nlohmann::json;

/// "#rrggbbaa", or nothing for a clear one.
std::string css_of(render::Color color);
/// To a tenth of a pixel.
double rounded(double pixels);

class Stock {
public:
    /// The items' numbers, as pairs of a first one and a count.
    Json add(const render::Drawing& drawing);
    u32 add(const std::string& text);
    /// Pairs of a text's number and its tone.
    Json add(const render::Tip& tip);

    Json items = Json::array();
    Json texts = Json::array();

private:
    u32 add(const render::Item& item);

    std::unordered_map<std::string, u32> item_numbers_;
    std::unordered_map<std::string, u32> text_numbers_;
};

/// Adds how a thread came to this cell, if one did. Returns that line of the source, or 0.
int add_arithmetic(render::Tip& tip, const FirstAccesses& accesses, CellRef cell, bool of_reads);

} // namespace threadmap::web
