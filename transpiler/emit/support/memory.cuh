// Values and their bytes. See prelude.py for the format.

//@ repeat
template <unsigned long long N, class T>
__device__ Array<T, N> repeat(T value) {
    Array<T, N> array;
    for (unsigned long long i = 0; i < N; i++) array[i] = value;
    return array;
}

//@ bit_cast
template <class To, class From>
__device__ To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From), "the sizes must agree");
    To to;
    memcpy((void*)&to, &from, sizeof to);
    return to;
}

//@ read_bool
// The host may have stored any byte here. C++ would assume that it is 0 or 1.
__device__ inline bool read_bool(const bool& value) {
    return *reinterpret_cast<const unsigned char*>(&value) != 0;
}

//@ zeroed
template <class T>
__device__ T zeroed() {
    T value;
    memset((void*)&value, 0, sizeof value);
    return value;
}

//@ read_whole
// A copy that is complete before anything else is stored, which a plain one this large is not.
template <class T>
__device__ T read_whole(const T& from) {
    struct alignas(T) Word { unsigned char bytes[alignof(T)]; };
    T value;
    for (unsigned long long i = 0; i < sizeof(T) / sizeof(Word); i++) {
        ((Word*)&value)[i] = ((const Word*)&from)[i];
    }
    return value;
}

//@ assign_overlapping
// `to = from`, where the two may share some of their bytes.
template <class T>
__device__ void assign_overlapping(T& to, const T& from) {
    struct alignas(T) Word { unsigned char bytes[alignof(T)]; };
    constexpr unsigned long long count = sizeof(T) / sizeof(Word);
    Word* target = (Word*)&to;
    const Word* source = (const Word*)&from;
    if ((unsigned long long)target < (unsigned long long)source) {
        for (unsigned long long i = 0; i < count; i++) target[i] = source[i];
    } else {
        for (unsigned long long i = count; i-- > 0;) target[i] = source[i];
    }
}
