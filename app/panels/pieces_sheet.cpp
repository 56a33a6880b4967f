#include "panels/pieces_sheet.hpp"

#include "widgets/widgets.hpp"

namespace threadmap::window {

std::optional<std::string> draw_pieces_sheet(std::vector<EmbeddedCode>& pieces) {
    constexpr std::size_t most_rows = 12;
    bool is_open = !pieces.empty();
    std::optional<std::string> chosen;
    if (begin_sheet("CUDA in this file", is_open, {620, 0})) {
        paragraph("Choose a piece. It opens as a copy, and the file stays as it is.", look().dim);
        const auto rows = static_cast<float>(std::min(pieces.size(), most_rows));
        ImGui::BeginChild("pieces", {0, rows * ImGui::GetTextLineHeightWithSpacing()});
        for (const EmbeddedCode& piece : pieces)
            if (ImGui::Selectable((capitalised(piece.summary()) + "##" + piece.input).c_str())) chosen = piece.input;
        ImGui::EndChild();
        if (chosen) ImGui::CloseCurrentPopup();
        ImGui::EndPopup();
    }
    if (!is_open || chosen) pieces.clear();
    return chosen;
}

} // namespace threadmap::window
