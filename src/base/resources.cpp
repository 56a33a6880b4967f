#include "base/resources.hpp"

#include <stdexcept>
#include <string>

namespace threadmap {

struct ResourceEntry {
    const char* path;
    const char* begin;
    const char* end;
};

/// Written by cmake/Embed.cmake; ends with a null path.
extern "C" const ResourceEntry threadmap_resources[]; // NOLINT(modernize-avoid-c-arrays)

std::vector<Resource> resources_under(std::string_view folder) {
    std::vector<Resource> found;
    for (const ResourceEntry* entry = threadmap_resources; entry->path != nullptr; ++entry)
        if (std::string_view(entry->path).starts_with(folder))
            found.push_back({entry->path, {entry->begin, entry->end}});
    return found;
}

std::string_view resource(std::string_view path) {
    for (const Resource& candidate : resources_under(path))
        if (candidate.path == path) return candidate.bytes;
    throw std::out_of_range("no embedded file " + std::string(path));
}

} // namespace threadmap
