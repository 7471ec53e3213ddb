/* matio brings HDF5, and that brings dozens of libraries. So it is kept in a module, which only a MATLAB file
 * loads. */
#ifndef RITZ_IO_MATRICES_MATIO_CALLS_H
#define RITZ_IO_MATRICES_MATIO_CALLS_H

#include <matio.h>

#include "ritz.h"

typedef struct {
    __typeof__(Mat_Open) *open;
    __typeof__(Mat_Close) *close;
    __typeof__(Mat_VarRead) *read;
    __typeof__(Mat_VarReadNextInfo) *read_next_info;
    __typeof__(Mat_VarFree) *free;
    __typeof__(Mat_VarGetNumberOfFields) *field_count;
    __typeof__(Mat_VarGetStructFieldByIndex) *field_at;
    __typeof__(Mat_VarGetStructFieldByName) *field_named;
    __typeof__(Mat_SizeOf) *size_of;
} matio_calls;

RITZ_API const matio_calls *ritz_matio_calls(void);

#endif
