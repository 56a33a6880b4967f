// Stands in for the header of NVIDIA's samples, whose arguments look like -name or --name=value.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#ifndef EXIT_WAIVED
#define EXIT_WAIVED 2
#endif

// Null if it is not given. The name may end in "=".
inline const char* threadmap_argument(int argc, const char** argv, const char* name) {
    const size_t length = strcspn(name, "=");
    for (int i = argc - 1; i > 0; --i) {
        const char* const word = argv[i] + strspn(argv[i], "-");
        if (strcspn(word, "=") == length && strncasecmp(word, name, length) == 0) return word + length + (word[length] == '=');
    }
    return nullptr;
}

inline bool checkCmdLineFlag(int argc, const char** argv, const char* name) { return threadmap_argument(argc, argv, name); }

inline int getCmdLineArgumentInt(int argc, const char** argv, const char* name) {
    const char* const value = threadmap_argument(argc, argv, name);
    return value ? atoi(value) : 0;
}

inline float getCmdLineArgumentFloat(int argc, const char** argv, const char* name) {
    const char* const value = threadmap_argument(argc, argv, name);
    return value ? strtof(value, nullptr) : 0;
}

inline bool getCmdLineArgumentString(int argc, const char** argv, const char* name, char** value) {
    *value = const_cast<char*>(threadmap_argument(argc, argv, name));
    return *value;
}

inline char* sdkFindFilePath(const char* name, const char* /*executable*/) {
    const char* const folders[] = {"./", "./data/"};
    for (const char* folder : folders) {
        char* const path = static_cast<char*>(malloc(strlen(folder) + strlen(name) + 1));
        strcat(strcpy(path, folder), name);
        if (FILE* const file = fopen(path, "rb")) {
            fclose(file);
            return path;
        }
        free(path);
    }
    return nullptr;
}
