// Walks Clang's tree, and makes nodes of what the user wrote.
#pragma once

#include "code/clang/places.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Preprocessor.h>

#include <map>

namespace threadmap {

class NodeMaker {
public:
    NodeMaker(clang::ASTContext& context, const Places& places) : context_(context), places_(places) {}

    std::vector<ParsedNode> nodes_of(const clang::Preprocessor& preprocessor);

private:
    using Kind = NodeFacts::Kind;

    /// What is added while it lasts lies inside its node.
    class Open {
    public:
        Open(NodeMaker& maker, Kind kind, clang::SourceRange tokens = {});
        ~Open();
        Open(const Open&) = delete;
        Open& operator=(const Open&) = delete;

        ParsedNode* operator->() const { return &maker_.nodes_[index]; }
        const std::size_t index;

    private:
        NodeMaker& maker_;
    };

    // declarations.cpp
    void add_macros(const clang::Preprocessor& preprocessor);
    void add_declaration(const clang::Decl& declaration);
    void add_function(const clang::FunctionDecl& function);
    void add_values_of(const clang::TemplateDecl& pattern);
    void add_variable(const clang::DeclaratorDecl& variable, const clang::Expr* value);
    void add_type(const clang::TypeSourceInfo* type);
    void declare(const Open& node, const clang::NamedDecl& declaration);
    void set_type(const Open& node, clang::QualType type) const;
    void link_names();
    // statements.cpp
    void add_statement(const clang::Stmt* statement);
    void add_headed(Kind kind, const clang::Stmt& statement, clang::SourceLocation head_end,
                    std::initializer_list<const clang::Stmt*> head, std::initializer_list<const clang::Stmt*> bodies);
    // expressions.cpp
    void add_expression(const clang::Expr* expression);
    void describe(const Open& node, const clang::Expr& expression);
    bool describe_operator(const Open& node, const clang::Expr& expression);
    bool describe_name(const Open& node, const clang::Expr& expression);
    bool describe_list(const Open& node, const clang::Expr& expression);
    void describe_call(const Open& node, const clang::Expr* callee, llvm::ArrayRef<const clang::Expr*> arguments);
    void add_arguments(llvm::ArrayRef<const clang::Expr*> arguments);

    /// Whoever reads the nodes may recurse.
    static constexpr int deepest_node = 200;

    clang::ASTContext& context_;
    const Places& places_;
    std::vector<ParsedNode> nodes_;
    int depth_ = 0;
    std::map<const clang::Decl*, std::size_t> declared_;
    std::map<std::size_t, const clang::Decl*> meant_;
    /// For a name whose declaration has an error, or is missing.
    std::map<std::string, std::size_t> latest_variable_;
    std::vector<std::size_t> undeclared_;
};

} // namespace threadmap
