// Each promise of docs/confinement.md. Building is slow, so one test has one probe try them all.
#include "base/files.hpp"
#include "code/build/running_program.hpp"
#include "code/build/toolchain.hpp"
#include "code/compile/nvrtc.hpp"
#include "confine/filter.hpp"
#include "support/paths.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

namespace threadmap {
namespace {

namespace fs = std::filesystem;
using Way = ProgramEnd::Way;

constexpr std::string_view denied = "Permission denied";
constexpr std::string_view forbidden = "Operation not permitted";

class Confinement : public testing::Test {
protected:
    ProgramEnd run(const std::string& mode, const std::string& what = "", u64 seconds = 20) {
        return RunningProgram(probe, {.arguments = {mode, what}, .input = "i", .seconds = seconds}, progress).wait();
    }
    std::string result(const std::string& mode, const std::string& what = "") { return run(mode, what).output; }

    void expect_its_folder_to_be_shown() {
        constexpr int large_folder = 1000;
        for (int i = 0; i < large_folder; ++i)
            fs::create_hard_link(own_file, folder.path("own/many" + std::to_string(i)));
        for (const std::string name : {"many0", "many500", "many999", "data/in.txt", "../own/data/in.txt"}) {
            EXPECT_EQ(result("read", name), "old done") << name;
            EXPECT_EQ(result("write", name), "new done") << name;
            EXPECT_EQ(result("append", name), "old new done") << name;
            EXPECT_EQ(result("rename", name), "old done") << name;
            EXPECT_EQ(result("remove", name), "done") << name;
            EXPECT_EQ(read_text_file(folder.path("own/" + name)), "old ");
        }
        EXPECT_EQ(result("write", "data/out.txt"), "new done");
        EXPECT_FALSE(fs::exists(folder.path("own/data/out.txt")));
    }

    void expect_other_files_to_be_safe() {
        fs::create_symlink(secret, folder.path("own/shortcut"));
        for (const std::string mode : {"read", "append"})
            for (const std::string& path : {secret, std::string("shortcut")}) EXPECT_EQ(result(mode, path), denied);
        EXPECT_EQ(result("list", folder.path()), denied);
        EXPECT_EQ(result("write", folder.path("made")), denied);
        for (const std::string& path : {secret, own_file}) {
            for (const std::string mode : {"write", "append", "remove", "rename"})
                EXPECT_EQ(result(mode, path), denied) << mode;
            for (const std::string mode : {"link", "truncate", "open-truncating", "chmod", "chown", "utime", "xattr"})
                EXPECT_EQ(result(mode, path), forbidden) << mode;
            EXPECT_EQ(read_text_file(path), "old ");
        }
    }

    void expect_other_processes_to_be_safe() {
        const std::string us = std::to_string(getpid());
        for (const std::string mode :
             {"signal", "own-signals", "trace", "limit", "renice", "fork", "uring", "ipc", "keyring"})
            EXPECT_EQ(result(mode, us), forbidden) << mode;
        for (const int family : {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK})
            EXPECT_EQ(result("socket", std::to_string(family)), forbidden);
        EXPECT_EQ(result("exec", probe->path), forbidden);
        EXPECT_EQ(result("ioctl"), "Inappropriate ioctl for device");
        EXPECT_EQ(result("read", "/proc/" + us + "/cmdline"), denied);
    }

    void expect_only_what_it_is_given() {
        setenv("THREADMAP_TEST_SECRET", "1", 1);
        EXPECT_EQ(result("variable", "THREADMAP_TEST_SECRET"), "No such file or directory");
        const int inheritable = dup(STDERR_FILENO);
        for (const int descriptor : {4, 5, std::max(inheritable, 4)})
            EXPECT_EQ(result("descriptor", std::to_string(descriptor)), "Bad file descriptor");
        close(inheritable);
        EXPECT_EQ(result("input"), "i done");
        EXPECT_EQ(result("thread"), "done");
        EXPECT_EQ(result("stack"), "done");
    }

    void expect_limits() {
        EXPECT_EQ(result("memory", "1000"), "done");
        EXPECT_EQ(result("memory", "4200"), "Cannot allocate memory");
        EXPECT_EQ(result("shared-memory"), forbidden);
        EXPECT_EQ(result("memfd"), forbidden);
        EXPECT_EQ(run("many-files", "10100").way, Way::TooMuchDisk);
        EXPECT_EQ(run("sparse-files", "2").way, Way::TooMuchDisk);
        EXPECT_EQ(run("deleted-files", "2").way, Way::TooMuchDisk);
        EXPECT_EQ(run("large-file", "600").way, Way::TooMuchDisk);
        EXPECT_EQ(run("spin", "", 1).way, Way::OutOfTime);
        EXPECT_EQ(run("sleep", "", 1).way, Way::OutOfTime);
        const ProgramEnd flood = run("flood");
        EXPECT_EQ(flood.way, Way::TooMuchOutput);
        EXPECT_EQ(flood.limit, byte_size(flood.output.size()) + " of output");
    }

    void expect_it_to_die_with_threadmap() {
        struct Told {
            std::array<char, 256> scratch{};
            u64 process = 0;
        } told;
        std::array<int, 2> ends{};
        ASSERT_EQ(pipe(ends.data()), 0);
        const pid_t owner = fork();
        if (owner == 0) {
            RunningProgram program(probe, {.arguments = {"tell", ""}}, progress);
            program.receive({reinterpret_cast<u8*>(&told), sizeof told});
            std::ignore = write(ends[1], &told, sizeof told);
            std::ignore = raise(SIGKILL);
        }
        close(ends[1]);
        ASSERT_EQ(read(ends[0], &told, sizeof told), sizeof told);
        close(ends[0]);
        waitpid(owner, nullptr, 0);
        ASSERT_TRUE(std::string_view(told.scratch.data()).contains("threadmap-"));
        const auto is_there = [&] {
            return fs::exists(told.scratch.data()) || fs::exists("/proc/" + std::to_string(told.process));
        };
        for (int tries = 0; tries < 1000 && is_there(); ++tries)
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        EXPECT_FALSE(is_there());
    }

    /// From here on, as on a kernel that has none.
    static void lose_landlock() {
        confine::Filter filter(SCMP_ACT_ALLOW);
        filter.add(SCMP_ACT_ERRNO(ENOSYS), {SYS_landlock_create_ruleset});
        filter.load();
    }

    static void expect_to_name_the_flag(const std::function<void()>& action) {
        try {
            action();
            ADD_FAILURE() << "it was not refused";
        } catch (const Refusal& refusal) {
            EXPECT_TRUE(refusal.diagnostics().front().message.contains("no Landlock"));
            EXPECT_TRUE(refusal.diagnostics().front().hint.contains("--unconfined"));
        }
    }

    test::ScratchFolder folder;
    std::string secret = folder.write("secret.h", "old ");
    std::string own_file = folder.write("own/data/in.txt", "old ");
    Progress progress;
    ProgramBuilder builder;
    std::shared_ptr<const Executable> probe;
};

TEST_F(Confinement, KeepsEachPromise) {
    probe = builder.build(
        {.source = {folder.path("own/probe.cu"), read_text_file(test::source_path("tests/confine/probe.cu"))}},
        progress);
    expect_its_folder_to_be_shown();
    expect_other_files_to_be_safe();
    expect_other_processes_to_be_safe();
    expect_only_what_it_is_given();
    expect_limits();
    expect_it_to_die_with_threadmap();
}

TEST_F(Confinement, WithoutLandlockOnlyWhatIsAskedForRuns) {
    // A filter holds for its thread alone.
    std::jthread([&] {
        lose_landlock();
        BuildRequest request{.source = {"pasted.cu", "#include <stdio.h>\nint main() { puts(\"ran\"); }"}};
        expect_to_name_the_flag([&] { builder.build(request, progress); });
        expect_to_name_the_flag([&] { describe_confinement(progress); });
        request.is_confined = false;
        probe = builder.build(request, progress);
        expect_to_name_the_flag([&] { run(""); });
        EXPECT_EQ(RunningProgram(probe, {.is_confined = false}, progress).wait().output, "ran\n");
        EXPECT_TRUE(Nvrtc().run({.source = {"k.cu", "__global__ void k() {}"}}, progress).ptx.contains(".entry"));
    }).join();
}

TEST_F(Confinement, TheCompilersReadNoOtherFiles) {
    const std::string valid = folder.write("valid.h", "int hidden;");
    folder.write("notes.txt", "int hidden;");
    for (const std::string& line : {"#include \"" + valid + '"', std::string("#include \"../notes.txt\""),
                                    R"(asm(".incbin \")" + valid + R"(\"");)"})
        EXPECT_THROW(builder.build({.source = {folder.path("own/a.cu"), line + "\nint main() {}"}}, progress), Refusal)
            << line;
    EXPECT_EQ(Nvrtc()
                  .run({.source = {"k.cu", "#include \"" + valid + "\"\n__global__ void k() {}"},
                        .flags = {"-default-device"}},
                       progress)
                  .ptx,
              "");
}

} // namespace
} // namespace threadmap
