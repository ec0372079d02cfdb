#include "preload/base/landmarks.h"

#include "preload/base/bootstrap.h"
#include "preload/base/next.h"
#include "preload/base/system.h"
#include "preload/stack/modules.h"

#include <sys/auxv.h>

static MtLandmarks landmarks;

uint64_t mt_landmarks_update(void)
{
    landmarks.pid = (uint64_t)mt_syscall(SYS_getpid);
    if (!landmarks.self) {
        landmarks.self = (uintptr_t)&landmarks;
        landmarks.main_stack = getauxval(AT_RANDOM);
        landmarks.main_tls = (uintptr_t)&mt_local;
        landmarks.loader_bias = mt_modules.loader.size ? getauxval(AT_BASE) : 0;
        landmarks.allocator = (uintptr_t)mt_next.malloc;
        landmarks.is_linked_in = MT_IS_LINKED_IN;
        landmarks.allocator_is_libc = !mt_modules.allocator.size;
        landmarks.bootstrap_heap = (MtRange){ (uintptr_t)mt_bootstrap_heap,
                                              (uintptr_t)mt_bootstrap_heap + MT_BOOTSTRAP_BYTES };
    }
    return landmarks.self;
}

void mt_landmarks_add_own(const void *memory, size_t size)
{
    uint32_t index = landmarks.own_count++;
    if (index < MT_MAX_OWN_RANGES)
        landmarks.own[index] = (MtRange){ (uintptr_t)memory, (uint64_t)(uintptr_t)memory + size };
}
