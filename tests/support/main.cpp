#include "code/compile/compiler.hpp"
#include "code/syntax/syntax.hpp"

#include <gtest/gtest.h>

int main(int argc, char** argv) {
    threadmap::serve_compiler_if_asked(argc, argv);
    threadmap::serve_parser_if_asked(argc, argv);
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}
