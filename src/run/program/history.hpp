// What a running program has done so far. Arrays are those of the live plan, and each `line` is still a CallSite.
#pragma once

#include "run/program/data_flow.hpp"
#include "run/program/memory.hpp"

#include <map>
#include <set>
#include <unordered_map>

namespace threadmap {

constexpr std::size_t max_steps = 10'000;
constexpr std::size_t max_memory_uses = 20'000;

/// How the program used one array, for the mistakes that only the whole run shows.
struct ArrayUse {
    struct Copies {
        u64 end = 0; ///< of the farthest
        CallSite site = 0;
    };

    Copies copied_in;
    Copies copied_out;
    bool has_set_padding = false;
    bool is_read_by_a_kernel = false;
    bool has_unrecorded_writes = false;
    bool is_in_a_recorded_launch = false;
    std::optional<CallSite> unread_result_of; ///< a launch wrote it, and nothing has read it since
    std::optional<CallSite>
        result_replaced_at; ///< a copy from the host then replaced all of it, and nothing has used it since
    std::optional<CallSite> used_after_free_at;
    std::optional<CallSite> overrun_by_the_host_at;
    /// How many launches had been recorded when it was allocated, and when it was freed.
    std::size_t launches_before = 0;
    std::optional<std::size_t> launches_at_free;
};

struct Crash {
    int signal = 0;
    CallSite site = 0;
    std::vector<u64> words; ///< as in wire::Op::Crash
};

struct MissingFile {
    std::string path;
    CallSite site = 0;
    u64 launches_before = 0;
};

class History {
public:
    explicit History(Memory& memory) : memory_(memory) {}

    CallSite site_of(const wire::Frames& frames);

    /// Keeps the bytes that the range now holds for the plan, at once or when a launch next needs them.
    void note_write(u32 array, ByteRange range);
    /// The plan gets them only if it comes to need them.
    void note_unrecorded_write(u32 array, ByteRange range);
    void forget_writes_to(u32 array) { unkept_.erase(array); }
    bool has_room_for_a_launch() const;
    /// Just before it runs. Returns its number.
    u32 record(Launch launch);
    /// Takes back the last one, which could not run.
    void unrecord();
    /// Keeps what the launches after the last recorded one have left.
    void settle();

    void add_step(ProgramStep step);
    void add_memory_use(MemoryUse use);
    void add_fault(const HostFault& fault);

    std::vector<std::vector<u64>> stacks{{}}; ///< by CallSite
    std::vector<Launch> launches;
    std::vector<HostWrite> pending; ///< since the last of them
    bool ends_unrecorded = false;   ///< a launch that is left out has written since
    std::map<u32, ArrayUse> uses;
    DataFlow flow;
    ProgramRun run;

    std::optional<Crash> crash;
    std::optional<MissingFile> missing_file; ///< the first since the last launch, or else the latest
    bool has_run_out_of_heap = false;
    CallSite exit_site = 0;
    CallSite last_site = 0;
    u64 exact_repeats = 0;
    u64 repeats_on_other_data = 0;
    u64 launches_past_the_limits = 0;
    u64 library_launches = 0;
    bool has_left_out_a_possible_race = false; ///< as there was no room for another MemoryUse

private:
    void keep(u32 array, ByteRange range);
    void keep_the_rest();

    Memory& memory_;
    std::map<wire::Frames, CallSite> sites_;
    std::map<u32, ByteRange> unkept_;
    /// By their hash, so that a loop which uploads the same data costs no memory.
    std::unordered_map<u64, std::shared_ptr<const std::vector<u8>>> pieces_;
    u64 distinct_bytes_ = 0;
    u64 written_bytes_ = 0;
};

} // namespace threadmap
