#include "tests/unwind/walker.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef PT_ARM_EXIDX
#define PT_ARM_EXIDX 0x70000001
#endif

enum { MAX_MODULES = 32, MAX_MAPPINGS = 256, CACHED_RULES = 1021 };

static MtModule modules[MAX_MODULES];
static unsigned module_count;
static MtSpan mappings[MAX_MAPPINGS];
static unsigned mapping_count;

static MtSpan span_of(MtAddress start, size_t size)
{
    return (MtSpan){ .start = start, .size = size, .bytes = (const uint8_t *)start };
}

static int add_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    MtModule *module = &modules[module_count++];
    *module = (MtModule){ 0 };
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &info->dlpi_phdr[i];
        MtAddress start = info->dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_LOAD && module->segment_count < MT_MAX_SEGMENTS) {
            module->segments[module->segment_count++] =
                (MtSegment){ span_of(start, header->p_filesz), header->p_flags & PF_X };
            if (!header->p_offset && ((const ElfW(Ehdr) *)start)->e_entry)
                module->entry = info->dlpi_addr + ((const ElfW(Ehdr) *)start)->e_entry;
        } else if (header->p_type == PT_GNU_EH_FRAME) {
            module->eh_frame_hdr = start;
        } else if (header->p_type == PT_ARM_EXIDX) {
            module->exidx = start;
            module->exidx_bytes = header->p_memsz;
        }
    }
    return module_count == MAX_MODULES;
}

static const MtModule *find_module(void *context, MtAddress address, bool likely)
{
    (void)context, (void)likely;
    for (unsigned i = 0; i < module_count; i++) {
        for (unsigned j = 0; j < modules[i].segment_count; j++) {
            const MtSegment *segment = &modules[i].segments[j];
            if (segment->executable && address - segment->memory.start < segment->memory.size)
                return &modules[i];
        }
    }
    return NULL;
}

static void read_address_space(void)
{
    module_count = mapping_count = 0;
    dl_iterate_phdr(add_module, NULL);

    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        abort();
    char line[512];
    while (fgets(line, sizeof line, maps) && mapping_count < MAX_MAPPINGS) {
        char *rest;
        MtAddress start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (rest[1] != 'r')
            continue;
        MtSpan span = mappings[mapping_count++] = span_of(start, end - start);
        /* Signal trampolines can be in a page of their own. */
        if (rest[3] == 'x' && !strchr(rest, '/') && !find_module(NULL, start, true) &&
            module_count < MAX_MODULES)
            modules[module_count++] = (MtModule){ { { span, true } }, .segment_count = 1 };
    }
    fclose(maps);
}

static MtSpan stack_at(MtAddress sp)
{
    for (unsigned i = 0; i < mapping_count; i++) {
        if (sp - mappings[i].start < mappings[i].size)
            return mappings[i];
    }
    return span_of(0, 0);
}

static void find_cached_rule(const MtUnwinder *unwinder, const MtRegisters *frame, MtRule *out)
{
    static struct {
        MtAddress pc;
        unsigned sources;
        MtRule rule;
    } cache[CACHED_RULES];
    unsigned slot = frame->pc % CACHED_RULES;
    if (frame->interrupted || cache[slot].pc != frame->pc ||
        cache[slot].sources != unwinder->sources)
        mt_unwind_find_rule(unwinder, frame, out);
    else
        *out = cache[slot].rule;
    if (!frame->interrupted) {
        cache[slot].pc = frame->pc;
        cache[slot].sources = unwinder->sources;
        cache[slot].rule = *out;
    }
}

static bool find_caller(MtUnwinder *unwinder, MtRegisters *frame, Walk *walk)
{
    MtRule rule;
    MtRegisters caller;
    if (frame->interrupted)
        unwinder->stack = stack_at(frame->sp);
    find_cached_rule(unwinder, frame, &rule);
    walk->complete = rule.kind == MT_RULE_ENTRY;
    if (walk->complete)
        return false;
    if (!mt_unwind_step(unwinder->arch, &unwinder->stack, &rule, frame, &caller) ||
        (!caller.interrupted && !mt_unwind_is_return_address(unwinder, caller.pc))) {
        if (!mt_unwind_guess(unwinder, frame, &caller))
            return false;
        walk->guessed++;
    }
    *frame = caller;
    return true;
}

static void walk_from(MtRegisters frame, unsigned sources, Walk *out)
{
    static void *work;
    if (!work)
        work = calloc(1, mt_unwind_work_bytes());

    MtUnwinder unwinder = { .arch = mt_arch_native(),
                            .sources = sources,
                            .stack = stack_at(frame.sp),
                            .find_module = find_module,
                            .work = work };
    out->count = out->guessed = 0;
    while (out->count < WALK_MAX_FRAMES && find_caller(&unwinder, &frame, out))
        out->frames[out->count++] = frame.pc;
}

/* Stores pc, sp and the frame registers, as they are once it has returned. */
void walker_capture(MtRegisters *out);

void walk_stack(unsigned sources, Walk *out)
{
    MtRegisters frame = { 0 };
    walker_capture(&frame);
    if (!stack_at(frame.sp).size)
        read_address_space();
    walk_from(frame, sources, out);
    __asm__ volatile("" ::: "memory"); /* No tail call: this frame is being read. */
}
