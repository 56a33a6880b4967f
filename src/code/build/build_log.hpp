// What nvcc's front end, the host compiler and the linker say, as messages.
#pragma once

#include "code/build/program_builder.hpp"

#include <functional>

namespace threadmap {

struct BuildMessage {
    enum class Kind : u8 { Other, MissingHeader, ForbiddenFile, UndefinedName, MissingMember, UndefinedReference };
    Kind kind = Kind::Other;
    std::string subject; ///< the header or the name
    std::string text;
    SourceLine place; ///< in the user's files, if the message has one there
};

/// Gives the user's name for a path in the log, or nothing if that is not one of their files.
using UserPath = std::function<std::string(const std::string&)>;

/// An error in a library's header gets the line of the user's that led there.
std::vector<BuildMessage> errors_in_log(std::string_view log, const UserPath& user_path);
std::vector<FormatMismatch> format_mismatches_in_log(std::string_view log, const UserPath& user_path);

} // namespace threadmap
