// An array's bytes on the CPU. Starting contents and the host's large writes are put in place a chunk at a time, when
// first needed, as most replays touch little of them.
#pragma once

#include "base/zeroed_memory.hpp"
#include "run/record/record.hpp"

#include <atomic>
#include <mutex>

namespace threadmap::cpu {

class CpuContents final : public FinalContents {
public:
    static constexpr u64 chunk_bytes = 1 << 14;

    explicit CpuContents(Array array, bool is_dense = false);

    void read(u64 byte_offset, std::span<u8> out) const override;
    /// Only between launches.
    void apply(const HostWrite& write);

    /// Null while some chunk is not in place.
    u8* whole() const { return chunks_owed_.load(std::memory_order_acquire) == 0 ? bytes_.data() : nullptr; }
    /// The bytes [offset, offset + size) are then in place.
    u8* at(u64 offset, u64 size) const {
        if (whole() == nullptr) put_in_place(offset, size);
        return bytes_.data() + offset;
    }
    /// For reading now, as far as the end of the chunk. What the host wrote is read where it lies.
    const u8* to_read(u64 offset) const {
        const u8* const source = source_of(offset / chunk_bytes).load(std::memory_order_acquire);
        if (source == in_place()) return bytes_.data() + offset;
        return source == nullptr ? at(offset, 1) : source + offset % chunk_bytes;
    }

private:
    /// A chunk's source is this, null for the starting contents, or the bytes of a write.
    const u8* in_place() const { return bytes_.data(); }
    std::atomic_ref<const u8*> source_of(u64 chunk) const { return std::atomic_ref(sources_.data<const u8*>()[chunk]); }
    u64 chunks() const { return ceil_div(size_, chunk_bytes); }
    void put_in_place(u64 offset, u64 size) const;

    Array array_;
    u64 size_;
    ZeroedMemory bytes_;
    ZeroedMemory sources_; ///< they count only while chunks are owed
    mutable std::atomic<u64> chunks_owed_;
    std::vector<std::shared_ptr<const std::vector<u8>>> writes_; ///< that sources point into
    mutable std::mutex mutex_;
};

} // namespace threadmap::cpu
