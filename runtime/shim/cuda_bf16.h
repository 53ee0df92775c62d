// Stands in for CUDA's header of this name.
#pragma once

#include "cuda_fp16.h"

typedef rs2cu_cpu::Half<7> __nv_bfloat16;
RS2CU_HALF(__nv_bfloat16, bfloat16)
