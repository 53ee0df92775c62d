// The templates that the type mapper's spellings name. See prelude.py for the format.

//@ Array<
// An array that is a value, as in Rust: it can be assigned, passed and returned.
template <class T, unsigned long long N>
struct Array {
    T data[N];

    __device__ T& operator[](unsigned long long i) { return data[i]; }
    __device__ const T& operator[](unsigned long long i) const { return data[i]; }
};

//@ Slice<
template <class T>
struct Slice {
    T* ptr;
    unsigned long long len;
};

//@ Fn<
template <class Signature>
using Fn = Signature*;
