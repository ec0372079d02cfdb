/* Unwinds CPU samples: the registers of another process, stopped at any instruction, and a copy of
 * the top of its stack. Code and tables come from the modules' files, never from the process.
 *
 * Unlike the rest of the unwinder this part allocates, and the shim does not link it. It makes no
 * system call. Use a walker and its files from one thread. */
#pragma once

#include "common/format.h"
#include "common/unwind/unwind.h"

/* A module's code, its tables, and the rules derived from them so far. It knows no load address,
 * so all processes that map a file can share one. */
typedef struct MtUnwindFile MtUnwindFile;

/* Borrows the bytes of a whole ELF file, or of the vDSO, until freed. Returns 0, -ENOMEM, or
 * -ENOEXEC if it is damaged or for an ABI that mt_sample_arch() does not know. */
int mt_unwind_file_new(const void *bytes, size_t size, MtUnwindFile **out);

/* The same for code with no headers, such as ARM's [sigpage]. */
int mt_unwind_file_new_bare(const MtArch *arch, const void *bytes, size_t size, MtUnwindFile **out);

void mt_unwind_file_free(MtUnwindFile *file); /* Accepts NULL. */

const MtArch *mt_unwind_file_arch(const MtUnwindFile *file);

/* Returns the ABI of an ELF header's e_machine, class, byte order and e_flags, or NULL. A build
 * with no viewer knows only those that its kernel can run, and a 32-bit one no 64-bit ABI. */
const MtArch *mt_sample_arch(unsigned machine, bool is_64, bool big_endian, uint32_t flags);

typedef struct {
    const MtArch *arch;
    /* As the kernel gives them. ARM's lack the Thumb bit, which the walk works out. */
    MtRegisters registers;
    MtSpan stack; /* The part of the copy that the kernel filled in. */

    /* Returns the file of the executable mapping that holds `address`, and the address's offset in
     * that file; or NULL. */
    MtUnwindFile *(*find_file)(void *context, MtAddress address, uint64_t *offset);
    void *context;
} MtCpuSample;

typedef struct {
    MtAddress pc; /* With the Thumb or MIPS16 bit. */
    MtHow how;    /* MT_HOW_INTERRUPTED for the first. */
} MtSampleFrame;

/* Scratch memory, about 190 KiB. */
typedef struct MtSampleWalker MtSampleWalker;

MtSampleWalker *mt_sample_walker_new(void);         /* NULL without memory. */
void mt_sample_walker_free(MtSampleWalker *walker); /* Accepts NULL. */

/* Writes from 1 to `max_frames` frames, innermost first, and returns how many. `end` is
 * MT_MARKER_ENTRY for a complete stack, MT_MARKER_UNREADABLE if the copy was too short, or else
 * MT_MARKER_TOO_DEEP or MT_MARKER_NO_CALLER. */
unsigned mt_sample_walk(MtSampleWalker *walker, const MtCpuSample *sample, MtSampleFrame *frames,
                        unsigned max_frames, MtMarker *end);

/* Finds the function around `pc`, an address that the file was linked for: from its frame
 * description, or else from its prologue, which can come a little after its true start. Only an
 * interrupted `pc` may lack its mode bit, and `start` gets one. `bytes` is 0 if it is not known.
 * Returns false where there is doubt, and for a leaf with no frame and no description. */
bool mt_unwind_file_find_function(MtUnwindFile *file, MtSampleWalker *walker, MtAddress pc,
                                  bool interrupted, MtAddress *start, MtAddress *bytes);
