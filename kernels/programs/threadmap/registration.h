// What nvcc's device link would write for sources that are compiled with -rdc. Here each registers its own PTX.
extern "C" void** __cudaRegisterFatBinary(void* module);
extern "C" void __cudaRegisterFatBinaryEnd(void** handle);

#define THREADMAP_REGISTER(id)                                                                                         \
    extern "C" void __cudaRegisterLinkedBinary##id(void (*register_names)(void**), void* module) {                     \
        void** const handle = __cudaRegisterFatBinary(module);                                                         \
        register_names(handle);                                                                                        \
        __cudaRegisterFatBinaryEnd(handle);                                                                            \
    }
