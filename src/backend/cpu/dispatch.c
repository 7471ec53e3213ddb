#include "backend/cpu/simd/simd.h"

extern const simd_table simd_table_portable, simd_table_avx2, simd_table_avx512;

int simd_supported(const simd_table *tables[SIMD_VARIANTS])
{
    int count = 0;
    tables[count++] = &simd_table_portable;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        tables[count++] = &simd_table_avx2;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
        tables[count++] = &simd_table_avx512;
#endif
    return count;
}

const simd_table *simd_best(void)
{
    const simd_table *tables[SIMD_VARIANTS];
    return tables[simd_supported(tables) - 1];
}
