/* What attaching parses: a loaded file's dynamic section, a seccomp filter, and the shim's file. */
#include "collector/attach/shim-file.h"
#include "collector/base/seccomp.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_VISITS = 10000 };

static bool read_input(void *context, void *out, size_t size, uint64_t offset)
{
    const MtCursor *input = context;
    bool is_there = offset <= mt_cursor_left(input) && size <= mt_cursor_left(input) - offset;
    if (is_there)
        memcpy(out, &input->next[offset], size);
    return is_there;
}

static bool count_relocation(void *count, const MtRelocation *relocation)
{
    (void)relocation;
    return ++*(unsigned *)count < MAX_VISITS;
}

static void parse_section(MtCursor input)
{
    MtDynamic file;
    if (!mt_dynamic_open(read_input, &input, 0, 0, &file))
        return;
    ElfW(Sym) symbol;
    char name[MT_MAX_SYMBOL_NAME_BYTES];
    uint32_t index = mt_dynamic_find(&file, "free", &symbol);
    if (index && (!mt_dynamic_symbol(&file, index, &symbol, name) || strcmp(name, "free") != 0))
        abort();
    mt_dynamic_count_symbols(&file);
    mt_dynamic_visit_relocations(&file, count_relocation, &(unsigned){ 0 });
}

static void open_as_shim(const uint8_t *data, size_t size)
{
    static MtTarget target;
    static MtShimFile shim;
    int fd = memfd_create("shim", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    target.problem[0] = '\0';
    if (write(fd, data, size) != (ssize_t)size ||
        mt_shim_file_open(&shim, path, &target) == (*target.problem != '\0'))
        abort();
    mt_shim_file_close(&shim);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    mt_budget_set_limit(32 << 20);
    parse_section(mt_cursor(data, size));
    MtFilterStep *steps = malloc(size);
    memcpy(steps, data, size);
    mt_filter_judge(steps, size / sizeof *steps, 3);
    free(steps);
    if (size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0)
        open_as_shim(data, size);
    return 0;
}
