// The model of one source and its local headers. Whatever reads code asks this; only text that is yet to be made to
// compile is read by its tokens.
#pragma once

#include "base/progress.hpp"
#include "code/source/source.hpp"
#include "code/syntax/node.hpp"

#include <memory>

namespace threadmap {

class Syntax {
public:
    /// Nodes that do not fit together, or do not fit the text, give an empty model.
    Syntax(std::string text, std::vector<ParsedNode> parsed);
    Syntax(const Syntax&) = delete;
    Syntax& operator=(const Syntax&) = delete;

    const Node& file() const { return nodes_.front(); }
    const std::string& text() const { return text_; }
    std::string text_of(Span span) const { return span.empty() ? "" : text_.substr(span.begin, span.end - span.begin); }
    std::string text_of(const Node& node) const { return text_of(node.span); }
    /// On one line, and without comments.
    std::string line_of(const Node& node) const;
    /// The name may have a scope and template arguments. A fragment is the function "fragment". Null if there is none.
    const Node* function_named(std::string_view name) const;

private:
    bool link();

    std::string text_;
    std::vector<Node> nodes_;
};

/// Clang parses it in a confined process, and recent results are remembered. What it cannot make sense of is left out,
/// and if it fails altogether the model is empty. Any thread may call it.
std::shared_ptr<const Syntax> syntax_of(const Source& source, const CompileOptions& options,
                                        const Progress& progress = {});

/// Every main() calls this first. In the parser's process it never returns.
void serve_parser_if_asked(int argc, char** argv);

} // namespace threadmap
