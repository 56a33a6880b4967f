#include "code/compile/nvrtc.hpp"

#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "base/resources.hpp"
#include "code/compile/messages.hpp"
#include "code/compile/nvrtc_child.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>
#include <reproc++/reproc.hpp>

#include <chrono>
#include <csignal>
#include <filesystem>

namespace threadmap {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Most compiles end within this time, and that is quicker than starting another child.
constexpr auto patience = 100ms;

/// An archive holds only those of CUDA's headers that may be passed on.
void require_fetched_headers(const NvrtcResult& result) {
    if (!result.ptx.empty() || fs::exists(cuda_include_folder() + "/cuda_runtime.h")) return;
    for (const CompilerMessage& message : messages_in(result.log))
        if (message.text.starts_with("cannot open source file"))
            throw Refusal(fmt::format("CUDA's header {} has not been fetched yet", message.quoted()),
                          "Run `threadmap setup`, which fetches the headers and the compilers.");
}

} // namespace

std::string nvrtc_version() {
    int major = 0, minor = 0;
    nvrtcVersion(&major, &minor);
    return fmt::format("NVRTC {}.{}", major, minor);
}

std::string nvrtc_library_folder() {
    Dl_info library{};
    if (dladdr(dlsym(RTLD_DEFAULT, "nvrtcGetPTX"), &library) == 0) throw Refusal("NVRTC is not loaded");
    return fs::canonical(library.dli_fname).parent_path();
}

std::string toolchain_folder() {
    const char* const named = std::getenv("THREADMAP_TOOLCHAIN");
    return named != nullptr && *named != '\0' ? whole_path(named) : dependency_path("");
}

const std::string& cuda_include_folder() {
    static const std::string folder = [] {
        std::error_code absent;
        const fs::path fetched = fs::canonical(fs::path(toolchain_folder()) / "targets/x86_64-linux/include", absent);
        return absent ? fs::path(nvrtc_library_folder()).parent_path() / "include" : fetched;
    }();
    return folder;
}

class Nvrtc::Child {
public:
    Child() {
        reproc::options options;
        options.redirect.err.type = reproc::redirect::discard;
        options.working_directory = "/";
        options.stop.first = {reproc::stop::kill, reproc::infinite};
        if (const std::error_code error =
                process_.start(std::vector<std::string>{"/proc/self/exe", nvrtc_child::flag}, options))
            throw Refusal("cannot start the compiler: " + error.message());
    }

    bool is_alive() { return process_.wait(0ms).second == std::errc::timed_out; }

    NvrtcResult run(const NvrtcJob& job, const Progress& progress) {
        const auto start = std::chrono::steady_clock::now();
        write(nvrtc_child::encode(job));
        return nvrtc_child::read_result([&](std::span<char> out) {
            while (!out.empty()) {
                if (std::chrono::steady_clock::now() - start > patience) progress.throw_if_cancelled();
                out = out.subspan(read_some(out));
            }
        });
    }

private:
    void write(std::string_view bytes) {
        while (!bytes.empty()) {
            const auto [count, error] = process_.write(reinterpret_cast<const u8*>(bytes.data()), bytes.size());
            if (error == std::errc::interrupted) continue;
            if (error) throw why_it_ended();
            bytes.remove_prefix(count);
        }
    }

    std::size_t read_some(std::span<char> out) {
        if ((process_.poll(reproc::event::out, 20ms).first & reproc::event::out) == 0) return 0;
        const auto [count, error] = process_.read(reproc::stream::out, reinterpret_cast<u8*>(out.data()), out.size());
        if (error) throw why_it_ended();
        return count;
    }

    Refusal why_it_ended() {
        const std::string hint = "Look for a macro, a template or an initialiser that grows without end.";
        if (process_.wait(1000ms).first == 128 + SIGALRM)
            return Refusal(fmt::format("compiling took longer than the limit of {} seconds", max_compile_seconds),
                           hint);
        return Refusal(
            fmt::format("the compiler crashed, or passed its limits of {} of memory and {} of stack for nested code",
                        byte_size(max_compile_bytes), byte_size(max_compile_stack_bytes)),
            hint);
    }

    reproc::process process_;
};

Nvrtc::Nvrtc() = default;
Nvrtc::~Nvrtc() = default;

std::unique_ptr<Nvrtc::Child> Nvrtc::idle_child() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(idle_, [](const auto& child) { return !child->is_alive(); });
    if (idle_.empty()) return std::make_unique<Child>();
    std::unique_ptr<Child> child = std::move(idle_.back());
    idle_.pop_back();
    return child;
}

NvrtcResult Nvrtc::run(const NvrtcJob& job, Progress& progress) {
    progress.throw_if_cancelled();
    NvrtcJob complete = job;
    // NVRTC's cache would start the driver and write to disk.
    complete.flags.insert(complete.flags.end(),
                          {"--no-cache", "-I" + cuda_include_folder(), "-I" + cuda_include_folder() + "/cccl"});
    std::unique_ptr<Child> child = idle_child();
    NvrtcResult result = child->run(complete, progress);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(child));
    require_fetched_headers(result);
    return result;
}

} // namespace threadmap
