/* Unwinds the samples that sampler.c left in the current folder, from the modules' files. Prints a
 * line for each: "complete", or else the last frames before it broke or had to guess. */
#include "common/maps.h"
#include "common/unwind/sample/sample.h"
#include "tests/unwind/sampler.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_MAPPINGS = 256, MAX_FRAMES = 256 };

typedef struct {
    uint64_t start, end, offset;
    MtUnwindFile *file;
    char name[64];
} Mapping;

static Mapping mappings[MAX_MAPPINGS];
static unsigned mapping_count;

static const void *map_file(const char *path, size_t *size)
{
    int fd = open(path, O_RDONLY);
    *size = fd < 0 ? 0 : (size_t)lseek(fd, 0, SEEK_END);
    const void *bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (fd >= 0)
        close(fd);
    return bytes == MAP_FAILED ? NULL : bytes;
}

/* qemu-user can show code as not executable, so this keeps every mapping of an ELF file. */
static void read_mappings(void)
{
    static MtMapsReader reader;
    size_t left, size;
    const char *text = map_file("maps", &left);
    MtMapsLine line;
    while (text && mapping_count < MAX_MAPPINGS &&
           mt_maps_read_line(&reader, &text, &left, &line)) {
        Mapping *mapping = &mappings[mapping_count];
        *mapping = (Mapping){ line.start, line.end, .offset = line.offset };
        snprintf(mapping->name, sizeof mapping->name, "%s", basename(line.path));
        const void *bytes = map_file(line.path, &size);
        mapping_count += bytes && !mt_unwind_file_new(bytes, size, &mapping->file);
    }
}

static Mapping *mapping_at(MtAddress address, uint64_t *offset)
{
    for (Mapping *mapping = mappings; mapping < mappings + mapping_count; mapping++) {
        *offset = address - mapping->start + mapping->offset;
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    }
    return NULL;
}

static MtUnwindFile *find_file(void *context, MtAddress address, uint64_t *offset)
{
    (void)context;
    const Mapping *mapping = mapping_at(address, offset);
    return mapping ? mapping->file : NULL;
}

static void print_outcome(const MtSampleFrame *frames, unsigned count, MtMarker end)
{
    unsigned sound = 1;
    while (sound < count && frames[sound].how != MT_HOW_SCAN)
        sound++;
    if (end == MT_MARKER_ENTRY && sound == count) {
        puts("complete");
        return;
    }
    printf("%s after", sound < count ? "guessed" : "broken");
    for (unsigned i = sound > 2 ? sound - 2 : 0; i < sound; i++) {
        uint64_t offset;
        const Mapping *mapping = mapping_at(frames[i].pc, &offset);
        printf(" #%u %s+%llx", i, mapping ? mapping->name : "",
               (unsigned long long)(mapping ? offset : frames[i].pc));
    }
    putchar('\n');
}

int main(void)
{
    static uint8_t stack[SAMPLE_COPY_BYTES];
    read_mappings();
    FILE *input = fopen("samples", "r");
    if (!mapping_count || !input) {
        fputs("walk-samples: there are no samples here\n", stderr);
        exit(2);
    }
    MtSampleWalker *walker = mt_sample_walker_new();
    for (SampleHead head; walker && fread(&head, sizeof head, 1, input) &&
                          head.stack_bytes <= sizeof stack &&
                          fread(stack, head.stack_bytes, 1, input);) {
        MtCpuSample sample = {
            .arch = mt_unwind_file_arch(mappings[0].file),
            .registers = { head.pc, head.sp, { head.fp[0], head.fp[1] }, .lr = head.lr },
            .stack = { head.sp, head.stack_bytes, stack },
            .find_file = find_file,
        };
        MtSampleFrame frames[MAX_FRAMES];
        MtMarker end;
        unsigned count = mt_sample_walk(walker, &sample, frames, MAX_FRAMES, &end);
        print_outcome(frames, count, end);
    }
    mt_sample_walker_free(walker);
    return fclose(input);
}
