#include "code/clang/node_maker.hpp"

#include <clang/AST/StmtCXX.h>

namespace threadmap {

using llvm::dyn_cast;

void NodeMaker::add_headed(Kind kind, const clang::Stmt& statement, clang::SourceLocation head_end,
                           std::initializer_list<const clang::Stmt*> head,
                           std::initializer_list<const clang::Stmt*> bodies) {
    const Open node(*this, kind, statement.getSourceRange());
    node->mark = places_.span_of({statement.getBeginLoc(), head_end});
    for (const clang::Stmt* part : head)
        if (const auto* expression = llvm::dyn_cast_or_null<clang::Expr>(part))
            add_expression(expression);
        else
            add_statement(part);
    Span last;
    for (const clang::Stmt* body : bodies) {
        const std::size_t index = nodes_.size();
        add_statement(body);
        if (nodes_[index].span.end > last.end) last = nodes_[index].span;
    }
    // Clang ends a statement before its semicolon.
    const bool ends_in_a_brace = kind != Kind::Do && last.end == node->span.end;
    if (!ends_in_a_brace) node->span = places_.with_semicolon(node->span);
}

void NodeMaker::add_statement(const clang::Stmt* statement) {
    if (statement == nullptr || depth_ > deepest_node) {
        const Open nothing(*this, Kind::Nothing);
        return;
    }
    if (const auto* hinted = dyn_cast<clang::AttributedStmt>(statement)) return add_statement(hinted->getSubStmt());
    if (const auto* branch = dyn_cast<clang::IfStmt>(statement))
        return add_headed(
            Kind::If, *branch, branch->getRParenLoc(), {branch->getCond()},
            {branch->getThen(), branch->getElse(), branch->getInit(), branch->getConditionVariableDeclStmt()});
    if (const auto* loop = dyn_cast<clang::ForStmt>(statement))
        return add_headed(Kind::For, *loop, loop->getRParenLoc(), {loop->getInit(), loop->getCond(), loop->getInc()},
                          {loop->getBody()});
    if (const auto* loop = dyn_cast<clang::CXXForRangeStmt>(statement))
        return add_headed(Kind::For, *loop, loop->getRParenLoc(), {loop->getRangeInit(), nullptr, nullptr},
                          {loop->getBody()});
    if (const auto* loop = dyn_cast<clang::WhileStmt>(statement))
        return add_headed(Kind::While, *loop, loop->getRParenLoc(), {loop->getCond()}, {loop->getBody()});
    if (const auto* loop = dyn_cast<clang::DoStmt>(statement))
        return add_headed(Kind::Do, *loop, loop->getDoLoc(), {loop->getCond()}, {loop->getBody()});

    const Open node(*this, Kind::OtherStatement, statement->getSourceRange());
    if (llvm::isa<clang::BreakStmt>(statement)) node->name = "break";
    const bool is_a_block = llvm::isa<clang::CompoundStmt>(statement);
    if (!is_a_block || statement->getEndLoc().isMacroID()) node->span = places_.with_semicolon(node->span);
    if (const auto* expression = dyn_cast<clang::Expr>(statement)) {
        node->kind = Kind::Evaluation;
        add_expression(expression);
    } else if (const auto* result = dyn_cast<clang::ReturnStmt>(statement)) {
        node->kind = Kind::Return;
        add_expression(result->getRetValue());
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
        node->kind = Kind::Declarations;
        for (const clang::Decl* declaration : declarations->decls()) add_declaration(*declaration);
    } else {
        if (is_a_block) node->kind = Kind::Block;
        for (const clang::Stmt* part : statement->children())
            if (const auto* operand = llvm::dyn_cast_or_null<clang::Expr>(part);
                operand != nullptr && llvm::isa<clang::SwitchStmt, clang::AsmStmt>(statement))
                add_expression(operand);
            else if (part != nullptr && !llvm::isa<clang::ConstantExpr>(part))
                add_statement(part);
    }
}

} // namespace threadmap
