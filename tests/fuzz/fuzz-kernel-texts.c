/* What the kernel prints about a process and its control groups. */
#include "collector/measure/kernel-texts.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup(size ? (const char *)data : "", size);
    if (!text)
        return 0;
    MtKernelStatus status;
    uint64_t pages;
    mt_parse_status(text, &status);
    mt_parse_anonymous_pages(text, &pages);
    mt_parse_soft_limit(text, "\nMax open files");

    char path[32] = "/", folder[48];
    bool is_unified = size % 2;
    if (mt_parse_cgroup_path(text, "memory", path, sizeof path, &is_unified) && *path != '/')
        abort();
    mt_parse_reclaimable_bytes(text, is_unified);
    size_t top =
        mt_parse_cgroup_mount(text, is_unified ? NULL : "memory", path, folder, sizeof folder);
    if (top && top > strlen(folder))
        abort();
    free(text);
    return 0;
}
