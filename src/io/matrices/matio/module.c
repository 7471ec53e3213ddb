#include "io/matrices/matio/calls.h"

const matio_calls *ritz_matio_calls(void)
{
    static const matio_calls calls = {Mat_Open,
                                      Mat_Close,
                                      Mat_VarRead,
                                      Mat_VarReadNextInfo,
                                      Mat_VarFree,
                                      Mat_VarGetNumberOfFields,
                                      Mat_VarGetStructFieldByIndex,
                                      Mat_VarGetStructFieldByName,
                                      Mat_SizeOf};
    return &calls;
}
