// Enough of the C and C++ libraries for teaching programs. Time stands still.
#pragma once

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define CLOCKS_PER_SEC 1000000
#define CLOCK_MONOTONIC 1
#define system(...) threadmap_nothing()
#define time(...) threadmap_nothing()
#define gettimeofday(...) threadmap_nothing()
#define clock_gettime(...) threadmap_nothing()
#define omp_get_wtime() 0.0
#define srand(...) threadmap_nothing()
#define exit(...) threadmap_exit()
#define abort() threadmap_exit()

#define setenv(...) threadmap_nothing()
#define sleep(...) threadmap_nothing()
#define usleep(...) threadmap_nothing()
#define nvtxRangePush(...) threadmap_nothing()
#define nvtxRangePushA(...) threadmap_nothing()
#define nvtxRangePop() threadmap_nothing()
#define getenv(name) ((char*)0)

typedef long long time_t; // as CUDA's own headers have it
struct timeval { long tv_sec, tv_usec; };
struct timespec { long tv_sec, tv_nsec; };
struct timezone {};

inline __device__ int threadmap_nothing() { return 0; }
inline __device__ void* calloc(size_t count, size_t size) { return threadmap_host_allocate(count * size); }
// What a variable-length array is bound to.
struct threadmap_cells {
    size_t count;
    __device__ explicit threadmap_cells(size_t length) : count(length) {}
    template <class T> using Unbounded = T[];
    template <class T> __device__ operator Unbounded<T>&() const {
        if (!__is_trivially_constructible(T)) threadmap_unsupported("a variable-length array of objects");
        return *(Unbounded<T>*)calloc(count, sizeof(T));
    }
};
extern "C" __device__ int rand();
inline __device__ double drand48() { return rand() / (RAND_MAX + 1.0); }

#include <threadmap/host_text.h>

namespace std {
using ::calloc, ::free, ::malloc, ::rand, ::threadmap_exit, ::threadmap_nothing, ::time_t;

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
template <class At, class T> __device__ T accumulate(At first, At end, T sum) {
    while (first != end) sum += *first++;
    return sum;
}
template <class At, class To> __device__ To copy(At first, At end, To to) {
    while (first != end) *to++ = *first++;
    return to;
}
template <class Range> __device__ auto begin(Range& range) { return range.begin(); }
template <class Range> __device__ auto end(Range& range) { return range.end(); }

// Not the standard's sequences: only the range of the numbers is kept.
struct mt19937 {
    __device__ mt19937(unsigned = 0) {}
    __device__ unsigned operator()() { return rand(); }
};
typedef mt19937 random_device, default_random_engine, mt19937_64;
template <class T = double> struct uniform_real_distribution {
    T least, most;
    __device__ uniform_real_distribution(T from = 0, T to = 1) : least(from), most(to) {}
    __device__ T operator()(mt19937&) const { return least + T(drand48()) * (most - least); }
};
template <class T = double> struct normal_distribution : uniform_real_distribution<T> {
    __device__ normal_distribution(T mean = 0, T deviation = 1)
        : uniform_real_distribution<T>(mean - 2 * deviation, mean + 2 * deviation) {}
};
template <class T = int> struct uniform_int_distribution {
    T least, most;
    __device__ uniform_int_distribution(T from = 0, T to = RAND_MAX) : least(from), most(to) {}
    __device__ T operator()(mt19937&) const { return least + T(rand() % (1LL + most - least)); }
};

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
    __device__ bool empty() const { return size_ == 0; }
    __device__ T& at(size_t index) const { return cells_[index]; }
    __device__ T& back() const { return cells_[size_ - 1]; }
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
    __device__ void emplace_back(const T& value) { push_back(value); }

private:
    T* cells_;
    size_t size_, room_;
};

struct milli {};
struct micro {};
struct nano {};
namespace chrono {
template <class Count = long, class Unit = void> struct duration {
    __device__ constexpr duration(Count = 0) {}
    template <class C, class U> __device__ duration(duration<C, U>) {}
    static __device__ duration zero() { return {}; }
    __device__ Count count() const { return 1; }
    __device__ duration operator-(duration) const { return {}; }
    __device__ duration operator+(duration) const { return {}; }
    __device__ duration operator/(double) const { return {}; }
    __device__ duration& operator+=(duration) { return *this; }
    __device__ duration time_since_epoch() const { return {}; }
};
typedef duration<> seconds, milliseconds, microseconds, nanoseconds;
template <class Clock, class Duration = void> using time_point = duration<>;
template <class To, class From> __device__ To duration_cast(From) { return {}; }
struct steady_clock {
    typedef duration<> time_point;
    static __device__ time_point now() { return {}; }
};
typedef steady_clock high_resolution_clock, system_clock;
} // namespace chrono
} // namespace std
