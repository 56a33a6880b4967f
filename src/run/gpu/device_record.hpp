// Planes and contents that stay on the GPU, and are copied only where someone looks.
#pragma once

#include "run/gpu/device.hpp"

namespace threadmap::gpu {

class DevicePlane final : public Plane {
public:
    DevicePlane(std::shared_ptr<Device> device, std::shared_ptr<const Buffer> buffer, PlaneInGl place, u64 cells,
                u64 digest)
        : device_(std::move(device)), buffer_(std::move(buffer)), place_(place), cells_(cells), digest_(digest) {}

    void read(s64 first, std::span<Cell> out) const override;
    std::vector<CellRange> touched_ranges() const override;
    u64 digest() const override { return digest_; }
    std::optional<PlaneInGl> in_gl() const override {
        return place_.buffer != 0 ? std::optional(place_) : std::nullopt;
    }

private:
    const std::vector<u32>& page_table() const;

    std::shared_ptr<Device> device_;
    std::shared_ptr<const Buffer> buffer_;
    PlaneInGl place_;
    u64 cells_;
    u64 digest_;
    mutable std::once_flag has_table_;
    mutable std::vector<u32> table_;
};

class DeviceContents final : public FinalContents {
public:
    /// Allocates, and starts filling in the starting contents.
    DeviceContents(std::shared_ptr<Device> device, const Array& array);

    void read(u64 byte_offset, std::span<u8> out) const override;
    void write(u64 byte_offset, std::span<const u8> bytes) const;
    CUdeviceptr address() const { return buffer_->address; }
    u64 real_segment_stride() const { return stride_; }

private:
    /// Calls `visit(real_offset, first, size)` for each part of a range that lies within one segment.
    template <typename Visit> void each_part(u64 byte_offset, u64 size, const Visit& visit) const;

    std::shared_ptr<Device> device_;
    u64 segment_bytes_;
    u64 stride_;
    std::shared_ptr<Buffer> buffer_;
};

} // namespace threadmap::gpu
