/* Finds where functions start in a file that has no symbols. */
#include "common/unwind/eh-frame.h"
#include "common/unwind/sample/thumb.h"
#include "common/unwind/sample/walker.h"
#include "common/unwind/x86/analyse.h"

static bool covers(const MtArch *arch, const MtCfiWork *work, const MtRegisters *frame)
{
    return mt_fde_key(arch, frame) - work->location < work->function_bytes;
}

static bool open_description(MtUnwindFile *file, const MtRegisters *frame, MtCfiWork *work)
{
    const MtArch *arch = file->arch;
    return (mt_eh_frame_open(arch, &file->module, frame, work) && covers(arch, work, frame)) ||
           (mt_frame_index_open(&file->eh_frame, arch, frame, work) && covers(arch, work, frame)) ||
           (mt_frame_index_open(&file->debug_frame, arch, frame, work) &&
            covers(arch, work, frame));
}

/* MIPS o32 PIC opens with "lui $gp; addiu $gp; addu $gp,$gp,$25", some way before the prologue. */
static MtAddress include_gp_setup(const MtView *code, MtAddress start)
{
    enum { MAX_BYTES = 256, RETURN = 0x03e00008 };
    for (MtAddress at = start; start - at < MAX_BYTES; at -= 4) {
        uint32_t word = mt_view_u32(code, at);
        if (word >> 16 == 0x3c1c && mt_view_u32(code, at + 8) == 0x0399e021)
            return at;
        if (word == RETURN || (at != start && word >> 15 == 0x27bd8000 >> 15)) /* addiu $sp,-N */
            break;
    }
    return start;
}

bool mt_unwind_file_find_function(MtUnwindFile *file, MtSampleWalker *walker, MtAddress pc,
                                  bool interrupted, MtAddress *start, MtAddress *bytes)
{
    const MtArch *arch = file->arch;
    MtWork *work = &walker->work;
    MtRegisters frame = { .pc = pc, .interrupted = interrupted };
    if (!mt_view_find(arch, &file->module, mt_fde_key(arch, &frame), &work->code))
        return false;
    if (interrupted && mt_lacks_thumb_bit(arch, pc))
        frame.pc |= mt_looks_like_thumb(&work->code, pc);

    *bytes = 0;
    if (open_description(file, &frame, &work->cfi)) {
        *start = work->cfi.location;
        *bytes = work->cfi.function_bytes;
    } else if (!arch->has_link_register) {
        *start = mt_x86_find_function(arch, &work->code, &frame, &work->analyser.survey);
    } else {
        *start = mt_analyse_find_prologue(arch, &work->code, &frame, &work->analyser.analysis);
        if (*start && arch->isa[frame.pc & arch->mode_mask] == &mt_isa_mips)
            *start = include_gp_setup(&work->code, *start);
    }
    if (!*start)
        return false;
    *start |= frame.pc & arch->mode_mask;
    return true;
}
