// Enough of the C and C++ libraries for teaching programs. Output goes nowhere, and time stands still.
#pragma once

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define CLOCKS_PER_SEC 1000000
#define CLOCK_MONOTONIC 1
#define stdout 0
#define stderr 0
#define fprintf(...) threadmap_nothing()
#define fflush(...) threadmap_nothing()
#define puts(...) threadmap_nothing()
#define putchar(...) threadmap_nothing()
#define perror(...) threadmap_nothing()
#define getchar() threadmap_nothing()
#define system(...) threadmap_nothing()
#define time(...) threadmap_nothing()
#define gettimeofday(...) threadmap_nothing()
#define clock_gettime(...) threadmap_nothing()
#define srand(...) threadmap_nothing()
#define exit(...) threadmap_exit()
#define abort() threadmap_exit()

typedef long time_t;
struct timeval { long tv_sec, tv_usec; };
struct timespec { long tv_sec, tv_nsec; };

inline __device__ int threadmap_nothing() { return 0; }
inline __device__ void* calloc(size_t count, size_t size) { return threadmap_host_allocate(count * size); }
extern "C" __device__ int rand();
inline __device__ double drand48() { return rand() / (RAND_MAX + 1.0); }
inline __device__ int atoi(const char* text) {
    int value = 0;
    while (*text >= '0' && *text <= '9') value = value * 10 + *text++ - '0';
    return value;
}

namespace std {
using ::atoi, ::calloc, ::free, ::malloc, ::rand, ::threadmap_exit, ::threadmap_nothing, ::time_t;

struct ostream {
    template <class T> __device__ const ostream& operator<<(const T&) const { return *this; }
};
__device__ const ostream cout, cerr;
constexpr int endl = 0, flush = 0, fixed = 0, scientific = 0;
inline __device__ int setw(int) { return 0; }
inline __device__ int setprecision(int) { return 0; }

template <class At, class T> __device__ void fill(At first, At end, const T& value) {
    while (first != end) *first++ = value;
}
template <class At, class T> __device__ void fill_n(At first, size_t count, const T& value) { fill(first, first + count, value); }
template <class At, class T> __device__ void iota(At first, At end, T value) {
    while (first != end) *first++ = value++;
}
template <class At, class Make> __device__ void generate(At first, At end, Make make) {
    while (first != end) *first++ = make();
}

template <class T> class vector {
public:
    __device__ vector(size_t count = 0) : cells_((T*)threadmap_host_allocate(count * sizeof(T))), size_(count), room_(count) {}
    __device__ vector(size_t count, const T& value) : vector(count) { fill(begin(), end(), value); }
    __device__ vector(initializer_list<T> values) : vector() {
        for (const T& value : values) push_back(value);
    }
    __device__ vector(const vector& other) : vector(other.size_) { threadmap_copy(cells_, other.cells_, size_ * sizeof(T)); }
    __device__ vector& operator=(vector other) {
        threadmap_copy(this, &other, sizeof other);
        return *this;
    }

    __device__ T* data() const { return cells_; }
    __device__ T* begin() const { return cells_; }
    __device__ T* end() const { return cells_ + size_; }
    __device__ size_t size() const { return size_; }
    __device__ T& operator[](size_t index) const { return cells_[index]; }
    __device__ void reserve(size_t room) {
        if (room <= room_) return;
        T* const larger = (T*)threadmap_host_allocate((room_ = 2 * room) * sizeof(T));
        threadmap_copy(larger, cells_, size_ * sizeof(T));
        cells_ = larger;
    }
    __device__ void resize(size_t count, const T& value = T()) {
        reserve(count);
        while (size_ < count) cells_[size_++] = value;
        size_ = count;
    }
    __device__ void push_back(const T& value) { resize(size_ + 1, value); }

private:
    T* cells_;
    size_t size_, room_;
};

struct milli {};
struct micro {};
namespace chrono {
template <class Count = long, class Unit = void> struct duration {
    duration() = default;
    template <class C, class U> __device__ duration(duration<C, U>) {}
    __device__ Count count() const { return 1; }
    __device__ duration operator-(duration) const { return {}; }
};
typedef duration<> seconds, milliseconds, microseconds, nanoseconds;
template <class To, class From> __device__ To duration_cast(From) { return {}; }
struct steady_clock {
    typedef duration<> time_point;
    static __device__ time_point now() { return {}; }
};
typedef steady_clock high_resolution_clock, system_clock;
} // namespace chrono
} // namespace std
