// A second document and its run, kept beside the first to compare with.
#pragma once

#include "work/workspace/document.hpp"
#include "work/workspace/live_run.hpp"

namespace threadmap::window {

class Pinned {
public:
    Pinned(Runner& runner, workspace::Mailbox& mailbox) : run_(runner, mailbox) {}

    const std::optional<workspace::Document>& document() const { return document_; }
    const workspace::LiveRun& run() const { return run_; }

    void pin(workspace::Document document) {
        document_ = std::move(document);
        run_.clear();
    }
    void unpin() {
        document_.reset();
        run_.clear();
    }
    /// Once a frame. Both documents are seen through one view.
    void follow(const View& view, BackendChoice backend, const RunOptions& options) {
        if (!document_) return;
        document_->scene.view = view;
        run_.options = options;
        run_.follow(document_->scene, backend);
    }

private:
    std::optional<workspace::Document> document_;
    workspace::LiveRun run_;
};

} // namespace threadmap::window
