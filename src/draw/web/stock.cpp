#include "draw/web/stock.hpp"

#include <fmt/format.h>

namespace threadmap::web {
namespace {

using namespace render;

template <typename Plain> void append(std::string& key, const Plain& value) {
    key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Quicker to make than the item's JSON.
std::string key_of(const Item& item) {
    std::string key(1, static_cast<char>(item.index()));
    if (const auto* const shape = std::get_if<Shape>(&item)) {
        append(key, std::array{shape->fill, shape->stroke});
        append(key, shape->width);
        for (const Point point : shape->points) append(key, point);
    } else if (const auto* const text = std::get_if<Text>(&item)) {
        append(key, std::array{text->at.x, text->at.y, text->size, text->anchor});
        append(key, text->color);
        append(key, text->font);
        key += text->text;
    } else {
        append(key, std::get<Clip>(item).box);
    }
    return key;
}

Json json_of(const Item& item) {
    if (const auto* const shape = std::get_if<Shape>(&item)) {
        Json points = Json::array();
        for (const Point point : shape->points) points.insert(points.end(), {rounded(point.x), rounded(point.y)});
        return Json::array({"shape", css_of(shape->fill), css_of(shape->stroke), rounded(shape->width), points});
    }
    if (const auto* const text = std::get_if<Text>(&item))
        return Json::array({"text", text->text, css_of(text->color), static_cast<int>(text->font), rounded(text->size),
                            rounded(text->at.x), rounded(text->baseline()), text->anchor, rounded(text->width())});
    const Box& box = std::get<Clip>(item).box;
    return Json::array({"clip", rounded(box.left), rounded(box.top), rounded(box.width()), rounded(box.height())});
}

} // namespace

std::string css_of(Color color) {
    const auto byte = [](float part) { return std::lround(std::clamp(part, 0.0F, 1.0F) * 255); };
    return color.a == 0
               ? ""
               : fmt::format("#{:02x}{:02x}{:02x}{:02x}", byte(color.r), byte(color.g), byte(color.b), byte(color.a));
}

double rounded(double pixels) {
    return std::round(pixels * 10) / 10;
}

u32 Stock::add(const Item& item) {
    const auto [entry, is_new] = item_numbers_.try_emplace(key_of(item), item_numbers_.size());
    if (is_new) items.push_back(json_of(item));
    return entry->second;
}

Json Stock::add(const Drawing& drawing) {
    std::vector<u32> runs;
    for (const Item& item : drawing.items) {
        const u32 number = add(item);
        if (runs.empty() || runs[runs.size() - 2] + runs.back() != number) runs.insert(runs.end(), {number, 0});
        ++runs.back();
    }
    return runs;
}

u32 Stock::add(const std::string& text) {
    const auto [entry, is_new] = text_numbers_.try_emplace(text, text_numbers_.size());
    if (is_new) texts.push_back(text);
    return entry->second;
}

Json Stock::add(const Tip& tip) {
    std::vector<u32> pairs;
    for (const TipLine& line : tip) pairs.insert(pairs.end(), {add(line.text), static_cast<u32>(line.tone)});
    return pairs;
}

int add_arithmetic(Tip& tip, const FirstAccesses& accesses, CellRef cell, bool of_reads) {
    const auto found = accesses.find({cell.array, cell.cell, !of_reads});
    if (found == accesses.end()) return 0;
    for (const Arithmetic& step : found->second.arithmetic) tip.push_back({to_string(step), TipLine::Tone::Code});
    return found->second.line;
}

} // namespace threadmap::web
