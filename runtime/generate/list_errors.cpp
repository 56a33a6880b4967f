// list_errors FILE: writes cudaGetErrorName and cudaGetErrorString as C++, by asking NVIDIA's, which need no GPU.
#include <cuda_runtime_api.h>

#include <fstream>
#include <iomanip>
#include <string_view>

namespace {

void write_function(std::ostream& out, const char* name, const char* (*real)(cudaError_t)) {
    const std::string_view unknown = real(static_cast<cudaError_t>(cudaErrorApiFailureBase - 1));
    out << "extern \"C\" const char* " << name << "(int error) {\n  switch (error) {\n";
    for (int error = 0; error <= cudaErrorApiFailureBase; ++error) {
        const char* const text = real(static_cast<cudaError_t>(error));
        if (text != unknown) out << "  case " << error << ": return " << std::quoted(text) << ";\n";
    }
    out << "  default: return " << std::quoted(unknown) << ";\n  }\n}\n";
}

} // namespace

int main(int count, char** words) {
    if (count != 2) return 2;
    std::ofstream out(words[1]);
    write_function(out, "cudaGetErrorName", cudaGetErrorName);
    write_function(out, "cudaGetErrorString", cudaGetErrorString);
    return out.flush() ? 0 : 1;
}
