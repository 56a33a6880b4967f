// Text and files for a program's main. What is written goes nowhere, and reading a file stops main.
#pragma once

struct FILE {};
#define stdout ((FILE*)0)
#define stderr ((FILE*)0)
#define fprintf(...) threadmap_nothing()
#define fputs(...) threadmap_nothing()
#define fputc(...) threadmap_nothing()
#define fwrite(from, size, count, file) size_t(count)
#define fflush(...) threadmap_nothing()
#define fclose(...) threadmap_nothing()
#define puts(...) threadmap_nothing()
#define putchar(...) threadmap_nothing()
#define perror(...) threadmap_nothing()
#define getchar() threadmap_nothing()
#define atol(text) long(atoi(text))

inline __device__ FILE* fopen(const char*, const char* mode) {
    if (*mode == 'r') threadmap_unsupported("the contents of a file");
    return (FILE*)threadmap_host_allocate(sizeof(FILE));
}
inline __device__ int atoi(const char* text) {
    if (*text == '-') return -atoi(text + 1);
    int value = 0;
    while (*text >= '0' && *text <= '9') value = value * 10 + *text++ - '0';
    return value;
}
inline __device__ size_t strlen(const char* text) { return *text ? 1 + strlen(text + 1) : 0; }
inline __device__ int strncmp(const char* a, const char* b, size_t most) {
    return most == 0 || *a != *b || !*a ? (most ? *a - *b : 0) : strncmp(a + 1, b + 1, most - 1);
}
inline __device__ int strcmp(const char* a, const char* b) { return strncmp(a, b, ~size_t(0)); }
inline __device__ char* strcpy(char* to, const char* from) { return (char*)memcpy(to, from, strlen(from) + 1); }

namespace std {
using ::atoi, ::FILE, ::fopen, ::strcmp, ::strlen;

// It cannot be changed or joined, so it needs no copy of its own.
class string {
public:
    __device__ string(const char* text = "") : text_(text) {}
    __device__ const char* c_str() const { return text_; }
    __device__ const char* data() const { return text_; }
    __device__ size_t size() const { return strlen(text_); }
    __device__ size_t length() const { return size(); }
    __device__ char operator[](size_t index) const { return text_[index]; }
    __device__ bool empty() const { return !*text_; }
    __device__ bool operator==(const string& other) const { return strcmp(text_, other.text_) == 0; }
    __device__ bool operator!=(const string& other) const { return !(*this == other); }

private:
    const char* text_;
};
inline __device__ int stoi(const string& text) { return atoi(text.c_str()); }
inline __device__ long stol(const string& text) { return stoi(text); }
inline __device__ unsigned long stoul(const string& text) { return stoi(text); }

struct ostream {
    template <class T> __device__ const ostream& operator<<(const T&) const { return *this; }
};
struct ofstream : ostream {
    ofstream() = default;
    __device__ ofstream(const string&) {}
    __device__ void open(const string&) {}
    __device__ void close() {}
    __device__ bool is_open() const { return true; }
    __device__ explicit operator bool() const { return true; }
};
__device__ const ostream cout, cerr;
constexpr int endl = 0, flush = 0, fixed = 0, scientific = 0;
inline __device__ int setw(int) { return 0; }
inline __device__ int setprecision(int) { return 0; }
} // namespace std
