// The GPU engine: rewrites each memory instruction to pass through the recorder, and runs the result
// through the CUDA driver, which is opened at run time.
#pragma once

#include "base/progress.hpp"
#include "code/source/source.hpp"
#include "run/record/effects.hpp"
#include "run/record/surveyor.hpp"

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace threadmap::gpu {

/// An OpenGL context of its own for the engine, which shares objects with the one that draws.
/// GLAD must be loaded. Any thread may call these, one at a time.
struct SharedGlContext {
    std::function<void()> make_current;
    std::function<void()> release;
    /// Whether this thread already has one of the two contexts current, and so needs no other.
    std::function<bool()> has_current;
};

struct DeviceInfo {
    std::string name;           ///< "NVIDIA H100"
    std::string driver;         ///< "CUDA 13.0"
    int compute_capability = 0; ///< 9.0 is 90
    u64 memory_bytes = 0;
    bool has_interop = false;
    std::string why_no_interop;
};

/// Turns the recorder's own CUDA C++ into PTX. `headers` are (name, text).
using RecorderCompiler = std::function<std::string(const Source&, const std::vector<std::string>& flags,
                                                   const std::vector<Setting>& headers, Progress&)>;

class Engine final : public Surveyor {
public:
    /// Throws a Refusal that says in a sentence why there is no usable GPU. With a context, records lie in
    /// OpenGL buffers (Plane::in_gl) unless the driver refuses, and must be dropped before the context is.
    Engine(RecorderCompiler compiler, SharedGlContext gl);
    ~Engine() override;
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    const DeviceInfo& info() const;

    /// Runs take turns. Throws a Refusal for what it cannot record or fit; the next run still works.
    /// A record stays valid through later runs, and keeps the plan and the device alive.
    Record run(const std::shared_ptr<const Plan>& plan, const RunLimits& limits, Progress& progress);

    Screening screen(const Plan& plan, const std::vector<bool>& watched, const RunLimits& limits,
                     Progress& progress) override;
    std::optional<CostCounts> count_costs(const Plan& optimized, const RunLimits& limits, Progress& progress) override;

private:
    friend class LiveEngine;
    struct State;
    std::shared_ptr<State> state_;
};

class DeviceContents;
struct LoadedKernel;

/// Runs a program's launches as they come, on arrays that stay on the GPU, and records nothing.
class LiveEngine {
public:
    /// The plan may gain arrays between calls.
    LiveEngine(const Engine& engine, const Plan& plan, const RunLimits& limits, Progress& progress);

    /// An array has its starting contents until it is written.
    void write(u32 array, u64 byte_offset, std::span<const u8> bytes);
    void read(u32 array, u64 byte_offset, std::span<u8> out);
    void release(u32 array);

    /// Whether the plan's only launch might hang the GPU or end its context.
    bool needs_the_cpu();
    /// Runs the plan's only launch.
    Effects run();

private:
    void take_new_arrays();

    std::shared_ptr<Engine::State> engine_;
    const Plan& plan_;
    RunLimits limits_;
    Progress& progress_;
    std::vector<std::shared_ptr<DeviceContents>> contents_;
    std::map<int, std::shared_ptr<const LoadedKernel>> kernels_;
    std::map<std::pair<int, u64>, bool> needs_the_cpu_; ///< by kernel and threads in a block
};

} // namespace threadmap::gpu
