// Panics and prints on a GPU. It follows record.h, and cuda/channels.py fills in `rs2cu_host`.
//
// A panic ends its thread with `exit`. A trap would break the context for the whole process.

struct rs2cu_channels {
    // In device memory, so that a million failing threads do not queue on the bus.
    unsigned* claim;
    // In mapped host memory: the number of the kernel, then at 16 the record.
    unsigned char* panic;
    // In device memory: the bytes requested so far, then at 16 the records.
    unsigned char* log;
    unsigned long long kernel;
};

extern "C" {
__constant__ rs2cu_channels rs2cu_host;
}

#ifndef RS2CU_PANIC_INLINING
#define RS2CU_PANIC_INLINING __noinline__
#endif

// The host waits for the GPU before it reads the record, so no fence is needed. With a fence
// anywhere in a kernel, the assembler makes every atomic wait for its result, even an unused one.
template <class... A>
[[noreturn]] __device__ RS2CU_PANIC_INLINING void rs2cu_panic(unsigned site, A... values) {
    using namespace rs2cu_record;
    if (atomicExch(rs2cu_host.claim, 1u) == 0) {
        Header header = RS2CU_HEADER(site, panic_size(values...));
        write<PANIC_SLICE_BYTES>(rs2cu_host.panic + 16, header, values...);
        *reinterpret_cast<volatile unsigned*>(rs2cu_host.panic) = unsigned(rs2cu_host.kernel);
    }
    asm volatile("exit;" ::: "memory");
    __builtin_unreachable();
}

template <class... A> __device__ __noinline__ void rs2cu_print(unsigned site, A... values) {
    using namespace rs2cu_record;
    Size size = size_of<LOG_BYTES / 2>(values...);
    Size at = atomicAdd(reinterpret_cast<Size*>(rs2cu_host.log), size);
    if (at + size <= LOG_BYTES) {
        write<LOG_BYTES / 2>(rs2cu_host.log + 16 + at, RS2CU_HEADER(site, size), values...);
    } else if (at < LOG_BYTES) {
        store(rs2cu_host.log + 16 + at, 0ull);  // A size of zero ends the log.
    }
}
