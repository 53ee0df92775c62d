// Stands in for CUDA's header of this name.
#pragma once

#include "half.h"
#include "matrices.h"

typedef rs2cu_cpu::Half<10> __half;
RS2CU_HALF(__half, half)
