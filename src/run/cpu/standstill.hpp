// Finds the moment when every core's threads only wait, so that nothing can change any more.
//
// A core is frozen over a stretch in which it changed no memory, and ended as it began. It could still be woken by
// what another core wrote just before, so all must have been frozen since the last of them stirred.
#pragma once

#include "base/numbers.hpp"

#include <mutex>
#include <optional>
#include <utility>

namespace threadmap::cpu {

class Standstill {
public:
    /// One core's part, for as long as it has blocks to run.
    class Core {
    public:
        explicit Core(Standstill& all) : all_(all) {
            const std::scoped_lock lock(all_.mutex_);
            ++all_.cores_;
        }
        ~Core() {
            const std::scoped_lock lock(all_.mutex_);
            --all_.cores_;
            all_.stir();
        }
        Core(const Core&) = delete;
        Core& operator=(const Core&) = delete;

        /// Ends a stretch and begins the next. Returns whether all cores stand still.
        bool ends_stretch(u64 fingerprint, bool has_stirred) {
            const bool is_frozen = std::exchange(fingerprint_, fingerprint) == fingerprint && !has_stirred;
            const std::scoped_lock lock(all_.mutex_);
            if (!is_frozen)
                all_.stir();
            else if (began_in_ == all_.epoch_ && std::exchange(counted_in_, all_.epoch_) != all_.epoch_)
                ++all_.frozen_;
            began_in_ = all_.epoch_;
            return all_.frozen_ == all_.cores_;
        }

    private:
        Standstill& all_;
        std::optional<u64> fingerprint_;
        u64 began_in_ = 0;
        u64 counted_in_ = 0;
    };

private:
    void stir() {
        ++epoch_;
        frozen_ = 0;
    }

    std::mutex mutex_;
    u64 epoch_ = 1;
    u32 cores_ = 0;
    u32 frozen_ = 0;
};

} // namespace threadmap::cpu
