#include "collector/probe/verdict.h"

#include "collector/probe/instructions.h"

#include <fnmatch.h>
#include <string.h>

enum { AARCH64 = 183 }; /* EM_AARCH64, which an old elf.h lacks. */

/* Patterns, with NULL after the last. */
static bool is_among(const char *name, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static const char *check_kernel(unsigned machine, const char *kernel)
{
    if (machine == EM_ARM && is_among(kernel, (const char *[]){ "aarch64*", "armv8*", NULL }))
        return "a 64-bit ARM kernel cannot probe 32-bit code";
    const char *const x86[] = { "x86_64", "i?86", NULL };
    bool fits = machine == EM_ARM    ? strncmp(kernel, "arm", 3) == 0
                : machine == AARCH64 ? strncmp(kernel, "aarch64", 7) == 0
                : machine == EM_MIPS ? strncmp(kernel, "mips", 4) == 0
                                     : is_among(kernel, x86);
    return fits ? NULL : "the file is for another processor";
}

/* In ARM code most instructions are unconditional, so most words start with 0xe. */
static bool has_stretch_of_thumb(const MtSymbolFile *file)
{
    enum { STRETCH_WORDS = 128, BE8 = 0x00800000 };
    MtCursor rest = mt_symbol_file_at(file, file->init & ~3ULL);
    MtCursor code = mt_cursor_take(&rest, file->init ? file->fini - file->init : 0);
    unsigned top = file->header.table.big_endian && !(file->header.flags & BE8) ? 0 : 3;
    while (mt_cursor_left(&code) >= (size_t)4 * STRETCH_WORDS) {
        unsigned unconditional = 0;
        for (unsigned i = 0; i < STRETCH_WORDS; i++)
            unconditional += mt_cursor_take(&code, 4).next[top] >> 4 == 0xe;
        if (unconditional < STRETCH_WORDS / 4)
            return true;
    }
    return false;
}

static bool has_thumb(const MtSymbolFile *file)
{
    MtSymbol symbol;
    for (size_t next = 0; mt_symbol_file_next(file, &next, &symbol);) {
        if (symbol.is_defined && symbol.is_function && symbol.address & 1)
            return true;
    }
    return file->header.entry & 1 || has_stretch_of_thumb(file);
}

static bool imports(const MtSymbolFile *file, const char *const *patterns)
{
    MtSymbol symbol;
    for (size_t next = 0; mt_symbol_file_next(file, &next, &symbol);) {
        if (!symbol.is_defined && is_among(symbol.name, patterns))
            return true;
    }
    return false;
}

static const char *find_early_exit(const MtSymbolFile *file)
{
    /* A file with an unwinder of its own needs one of the last three to find the tables. */
    static const char *const throws[] = { "__cxa_throw",
                                          "__cxa_rethrow",
                                          "_Unwind_Raise*",
                                          "dl_iterate_phdr",
                                          "_dl_find_object",
                                          "__gnu_Unwind_Find_exidx",
                                          NULL };
    if (imports(file, throws))
        return "can throw exceptions, and one that passed a probed return would end the program";
    if (imports(file, (const char *[]){ "*longjmp", "__longjmp_chk", "pthread_cancel", NULL }))
        return "uses longjmp or cancels threads, after which a probed return can go astray";
    if (imports(file, (const char *[]){ "*swapcontext", "*setcontext", "sigaltstack", NULL }))
        return "switches stacks, after which a probed return can go astray";
    return file->is_go ? "has Go code, which cannot bear a probed return" : NULL;
}

const char *mt_probe_judge_neighbour(const char *path, MtCursor file, unsigned conditions)
{
    /* These leave a function early only when another file asks them to. */
    static const char *const runtime[] = { "*/libc.so*",        "*/libc-[0-9]*",
                                           "*/ld-*.so*",        "*/libuClibc-*",
                                           "*/libpthread[.-]*", "*/libgcc_s.so*",
                                           "*/libmemtrace.so*", NULL };
    if (!(conditions & MT_NEEDS_SAFE_NEIGHBOURS))
        return NULL;
    MtSymbolFile symbols;
    if (!mt_symbol_file_read(file, &symbols))
        return "cannot be read, so a probed return is not known to be safe";
    if (conditions & MT_NEEDS_NO_THUMB && has_thumb(&symbols))
        return "has Thumb code, to which the kernel would return as if it were ARM code";
    if (is_among(path, runtime))
        return NULL;
    const char *problem = conditions & MT_NEEDS_PLAIN_RETURNS ? find_early_exit(&symbols) : NULL;
    if (!problem && conditions & MT_NEEDS_NO_EXEC &&
        imports(&symbols, (const char *[]){ "exec[lv]*", "fexecve", NULL }))
        problem = "can call exec, and the new program would have the library's probe unchecked";
    return problem;
}

/* Such a function keeps its return address, returns twice, or looks at who called it. */
static bool needs_return_address(const MtSymbolFile *file, MtAddress start)
{
    static const char *const names[] = {
        "*setjmp",      "*longjmp*", "*vfork",     "*getcontext",     "*setcontext", "*swapcontext",
        "clone",        "__clone*",  "syscall",    "dlopen",          "dlmopen",     "dlsym",
        "dlvsym",       "_dl_*",     "*mcount*",   "__fentry__",      "backtrace",   "_Unwind_*",
        "__cxa_*throw", "*.cold*",   "__restore*", "dl_iterate_phdr", NULL,
    };
    MtSymbol symbol;
    for (size_t next = 0; mt_symbol_file_next(file, &next, &symbol);) {
        if (symbol.is_defined && symbol.address == start && is_among(symbol.name, names))
            return true;
    }
    return false;
}

static const char *judge_return(const MtProbeWish *wish, const MtProbedFile *file,
                                const MtProbedFunction *function, unsigned *conditions)
{
    const MtSymbolFile *symbols = &file->symbols;
    if (symbols->is_go)
        return "Go moves its stacks, so a probed return would crash it";
    if (!mt_instructions_start_call(file, function))
        return "a uretprobe must be at the start of a function that is called";
    if (needs_return_address(symbols, function->start))
        return "the function uses its own return address, which a uretprobe replaces";
    bool is_leaf = mt_instructions_are_leaf(file, function);
    if (symbols->is_static && !(is_leaf && function->has_symbol))
        return "a static program does not show whether it uses exceptions or longjmp, so only a "
               "named function that calls no other can have a uretprobe";
    if (!is_leaf)
        *conditions |= MT_NEEDS_PLAIN_RETURNS;
    if (symbols->header.machine == EM_ARM)
        *conditions |= MT_NEEDS_NO_THUMB;
    if (symbols->header.machine == EM_X86_64 && fnmatch("6.1[123].*", wish->release, 0) == 0)
        *conditions |= MT_NEEDS_NO_SECCOMP;
    return NULL;
}

static const char *judge(const MtProbeWish *wish, const MtProbedFile *file, MtProbeVerdict *out)
{
    MtProbedFunction function;
    const char *problem = mt_probed_function_find(file, wish->place, &function);
    if (problem || (problem = mt_instructions_check(file, &function)))
        return problem;
    *out = (MtProbeVerdict){ .offset = function.offset };
    if (file->symbols.header.machine == EM_MIPS && file->symbols.is_relocated)
        out->conditions |= MT_NEEDS_ONE_ADDRESS;
    return wish->is_return ? judge_return(wish, file, &function, &out->conditions) : NULL;
}

const char *mt_probe_judge(const MtProbeWish *wish, MtProbeVerdict *out)
{
    MtProbedFile file = { 0 };
    if (!mt_symbol_file_read(wish->file, &file.symbols))
        return "the file is not a program or a shared library";
    const char *problem = check_kernel(file.symbols.header.machine, wish->machine);
    if (problem)
        return problem;
    if (mt_unwind_file_new(wish->file.next, mt_cursor_left(&wish->file), &file.tables))
        return "this collector cannot read the file's code, which is for another ABI";
    file.scratch = mt_sample_walker_new();
    problem = file.scratch ? judge(wish, &file, out) : "there is no memory to read the file's code";
    mt_sample_walker_free(file.scratch);
    mt_unwind_file_free(file.tables);
    return problem;
}

const char *mt_probe_explain_conditions(unsigned conditions)
{
    if (conditions & MT_NEEDS_ONE_ADDRESS)
        return "on MIPS, it can crash processes that have the file at different addresses";
    if (conditions & MT_NEEDS_PLAIN_RETURNS)
        return "it can crash a process that uses exceptions or longjmp";
    return conditions & MT_NEEDS_NO_THUMB ? "it can crash a process that has Thumb code"
                                          : "this kernel lets a seccomp filter kill for it";
}
