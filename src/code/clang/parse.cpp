// Sets Clang up to read a program as a whole, host and device code alike, and to read on after any error.
#include "code/clang/node_maker.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Lexer.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace threadmap {
namespace {

/// Clang drops an expression that has an unknown name in it, but keeps one whose name has a faulty declaration.
class UnknownNames final : public clang::ExternalSemaSource {
public:
    explicit UnknownNames(clang::ASTContext& context) : context_(context) {}

    clang::TypoCorrection CorrectTypo(const clang::DeclarationNameInfo& name, int lookup, clang::Scope* /*scope*/,
                                      clang::CXXScopeSpec* /*qualifier*/, clang::CorrectionCandidateCallback& filter,
                                      clang::DeclContext* object, bool /*is_entering*/,
                                      const clang::ObjCObjectPointerType* /*type*/) override {
        const clang::SourceManager& sources = context_.getSourceManager();
        clang::IdentifierInfo* const identifier = name.getName().getAsIdentifierInfo();
        if (lookup != clang::Sema::LookupOrdinaryName || object != nullptr || identifier == nullptr ||
            sources.isInSystemHeader(sources.getExpansionLoc(name.getLoc())))
            return {};
        const std::optional<clang::Token> next =
            clang::Lexer::findNextToken(sources.getSpellingLoc(name.getLoc()), sources, context_.getLangOpts());
        const bool is_a_type = name.getLoc().isFileID() && next && next->is(clang::tok::raw_identifier);
        if (is_a_type) return {};
        auto* const variable =
            clang::VarDecl::Create(context_, context_.getTranslationUnitDecl(), name.getLoc(), name.getLoc(),
                                   identifier, context_.IntTy, nullptr, clang::SC_Extern);
        variable->setInvalidDecl();
        clang::TypoCorrection correction(variable);
        // Where Clang asks for a template, it crashes on anything else.
        const bool may_be_a_template =
            next && (name.getLoc().isFileID() ? next->is(clang::tok::less) : next->isNot(clang::tok::l_paren));
        if (may_be_a_template && !filter.ValidateCandidate(correction)) return {};
        return correction;
    }

private:
    clang::ASTContext& context_;
};

class Reader final : public clang::SemaConsumer {
public:
    Reader(clang::CompilerInstance& compiler, const ParseJob& job, std::vector<ParsedNode>& nodes)
        : compiler_(compiler), job_(job), nodes_(nodes) {}

    void InitializeSema(clang::Sema& sema) override {
        sema.addExternalSource(llvm::makeIntrusiveRefCnt<UnknownNames>(sema.getASTContext()));
    }

    bool shouldSkipFunctionBody(clang::Decl* function) override {
        const clang::SourceManager& sources = compiler_.getSourceManager();
        return sources.isInSystemHeader(sources.getExpansionLoc(function->getLocation()));
    }

    void HandleTranslationUnit(clang::ASTContext& context) override {
        const clang::OptionalFileEntryRef main = compiler_.getFileManager().getOptionalFileRef(job_.files[1].path);
        if (!main) return;
        const Places places(context.getSourceManager(), context.getLangOpts(),
                            context.getSourceManager().translateFile(*main));
        nodes_ = NodeMaker(context, places).nodes_of(compiler_.getPreprocessor());
    }

private:
    clang::CompilerInstance& compiler_;
    const ParseJob& job_;
    std::vector<ParsedNode>& nodes_;
};

class Reading final : public clang::ASTFrontendAction {
public:
    explicit Reading(const ParseJob& job) : job_(job) {}

    std::vector<ParsedNode> nodes;

private:
    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                          llvm::StringRef /*file*/) override {
        compiler.getPreprocessor().SetSuppressIncludeNotFoundError(true);
        return std::make_unique<Reader>(compiler, job_, nodes);
    }

    const ParseJob& job_;
};

} // namespace

std::vector<ParsedNode> parse_with_clang(const ParseJob& job) {
    const auto given = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    for (const auto& [path, text] : job.files) given->addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(text, path));
    const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
    files->pushOverlay(given);

    std::vector<const char*> words{"-triple",
                                   "x86_64-linux-gnu",
                                   "-x",
                                   "cuda",
                                   "-std=gnu++17",
                                   "-fsyntax-only",
                                   "-fgnuc-version=4.2.1",
                                   "-fcxx-exceptions",
                                   "-fexceptions",
                                   "-fno-spell-checking",
                                   "-w",
                                   "-disable-free",
                                   "-nostdsysteminc",
                                   "-nobuiltininc",
                                   job.files[0].path.c_str()};
    for (const std::string& flag : job.flags) words.push_back(flag.c_str());

    clang::IgnoringDiagConsumer silence;
    clang::DiagnosticOptions options;
    const auto of_the_flags = clang::CompilerInstance::createDiagnostics(*files, options, &silence, false);
    const auto invocation = std::make_shared<clang::CompilerInvocation>();
    clang::CompilerInvocation::CreateFromArgs(*invocation, words, *of_the_flags);
    invocation->getFrontendOpts().SkipFunctionBodies = true;

    clang::CompilerInstance compiler(invocation);
    compiler.setVirtualFileSystem(files);
    compiler.createDiagnostics(&silence, false);
    compiler.getDiagnostics().setFatalsAsError(true);
    Reading reading(job);
    compiler.ExecuteAction(reading);
    return std::move(reading.nodes);
}

} // namespace threadmap
