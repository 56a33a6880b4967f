// nvcc reads a source twice, for the host and for the device, one after the other. On two cores they can go together.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace threadmap {

/// A shell script, from what `nvcc --dryrun --keep -c STEM.cu` lists. Unset if the steps are not the expected ones.
std::optional<std::string> steps_side_by_side(std::string_view dry_run, const std::string& stem);

} // namespace threadmap
