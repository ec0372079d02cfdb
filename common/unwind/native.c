#include "common/arch/arch.h"
#include "common/unwind/unwind.h"

const MtArch *mt_arch_native(void)
{
    return &MT_ARCH_UNWINDER;
}
