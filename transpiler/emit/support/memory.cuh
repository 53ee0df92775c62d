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

//@ zeroed
template <class T>
__device__ T zeroed() {
    T value;
    memset((void*)&value, 0, sizeof value);
    return value;
}
