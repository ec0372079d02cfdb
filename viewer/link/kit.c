#include "viewer/link/kit.h"

#include "common/elf/headers.h"

#include <glib/gi18n.h>

enum { ARM_FLOAT_FLAGS = EF_ARM_ABI_FLOAT_SOFT | EF_ARM_ABI_FLOAT_HARD, MIPS_RELEASE_6 = 9 };

const char *const mv_kit_file_names[MV_KIT_FILES] = { "libmemtrace.so", "memtraced" };

static gboolean parse(const GString *start, MtElfFile *out)
{
    return mt_elf_parse(mt_cursor(start->str, start->len), out);
}

static const char *refuse(GError **error, const char *what)
{
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, _("memtrace does not support %s"),
                what);
    return NULL;
}

/* The armhf kit needs ARMv7 and an FPU. The other needs only ARMv5, and suits any float ABI. */
static const char *choose_for_arm(const MtElfFile *elf, const char *machine, GError **error)
{
    if (elf->table.big_endian)
        return refuse(error, _("big-endian ARM"));
    if (EF_ARM_EABI_VERSION(elf->flags) < EF_ARM_EABI_VER4)
        return refuse(error, _("ARM’s old ABI"));
    if (g_str_has_prefix(machine, "armv4"))
        return refuse(error, "ARMv4");
    gboolean is_old = g_str_has_prefix(machine, "armv5") || g_str_has_prefix(machine, "armv6");
    return elf->flags & EF_ARM_ABI_FLOAT_HARD && !is_old ? "armhf" : "armel";
}

static const char *choose_for_mips(const MtElfFile *elf, GError **error)
{
    if (elf->flags >> 28 >= MIPS_RELEASE_6)
        return refuse(error, _("MIPS release 6"));
    if (elf->table.is_64)
        return elf->table.big_endian ? "mips64" : "mips64el";
    if (elf->flags & EF_MIPS_ABI2)
        return elf->table.big_endian ? "mipsn32" : "mipsn32el";
    return elf->table.big_endian ? "mips" : "mipsel";
}

const char *mv_kit_choose(const GString *header, const char *machine, GError **error)
{
    MtElfFile elf;
    if (!parse(header, &elf)) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                            _("its /bin/sh is not an ELF file; name the ABI with --abi"));
        return NULL;
    }
    switch (elf.machine) {
    case EM_386:
        return "i686";
    case EM_X86_64:
        return elf.table.is_64 ? "x86_64" : refuse(error, "x32");
    case EM_AARCH64:
        if (elf.table.big_endian)
            return refuse(error, _("big-endian ARM"));
        return elf.table.is_64 ? "aarch64" : refuse(error, "AArch64 ILP32");
    case EM_ARM:
        return choose_for_arm(&elf, machine, error);
    case EM_MIPS:
        return choose_for_mips(&elf, error);
    default:
        return refuse(error, machine);
    }
}

/* Loaders and kernels refuse a file whose flags name another way to pass or to encode floating-
 * point numbers. The shim passes none, and the MIPS collector uses none. */
static void adopt_float_flags(GString *file, const MtElfFile *program, gboolean is_shim)
{
    MtElfFile elf;
    if (!parse(file, &elf) || elf.machine != program->machine)
        return;
    guint32 mask = elf.machine == EM_MIPS             ? EF_MIPS_NAN2008
                   : elf.machine == EM_ARM && is_shim ? ARM_FLOAT_FLAGS
                                                      : 0;
    guint32 flags = (elf.flags & ~mask) | (program->flags & mask);
    flags = elf.table.big_endian ? GUINT32_TO_BE(flags) : GUINT32_TO_LE(flags);
    gsize offset = elf.table.is_64 ? offsetof(Elf64_Ehdr, e_flags) : offsetof(Elf32_Ehdr, e_flags);
    memcpy(&file->str[offset], &flags, sizeof flags);
}

/* The first two are for a build folder, and for an installation at any prefix. */
static GPtrArray *list_places(const char *abi)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/usr/bin/memview");
    g_ptr_array_add(places, g_build_filename(folder, "kits", abi, NULL));
    g_ptr_array_add(places, g_build_filename(folder, "../share/memtrace/kits", abi, NULL));
    g_ptr_array_add(places, g_build_filename(g_get_user_data_dir(), "memtrace/kits", abi, NULL));
    for (const char *const *data = g_get_system_data_dirs(); *data; data++)
        g_ptr_array_add(places, g_build_filename(*data, "memtrace/kits", abi, NULL));
    return places;
}

static char *find_kit(const char *abi, GError **error)
{
    g_autoptr(GPtrArray) places = list_places(abi);
    for (guint i = 0; *abi && !strpbrk(abi, "/.") && i < places->len; i++) {
        if (g_file_test(places->pdata[i], G_FILE_TEST_IS_DIR))
            return g_strdup(places->pdata[i]);
    }
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                _("no kit for “%s” is installed. Install the package memtrace-kits, or run “make "
                  "kits” before “make install”"),
                abi);
    return NULL;
}

gboolean mv_kit_load(const char *abi, const GString *header, MvKit *out, GError **error)
{
    g_autofree char *folder = find_kit(abi, error);
    for (guint i = 0; folder && i < MV_KIT_FILES; i++) {
        g_autofree char *path = g_build_filename(folder, mv_kit_file_names[i], NULL);
        g_autofree char *data = NULL;
        gsize bytes;
        if (!g_file_get_contents(path, &data, &bytes, error))
            return FALSE;
        out->files[i] = g_string_new_len(data, (gssize)bytes);
        MtElfFile program;
        if (parse(header, &program))
            adopt_float_flags(out->files[i], &program, g_str_has_suffix(path, ".so"));
    }
    return folder != NULL;
}

void mv_kit_clear(MvKit *self)
{
    for (guint i = 0; i < MV_KIT_FILES; i++) {
        if (self->files[i])
            g_string_free(g_steal_pointer(&self->files[i]), TRUE);
    }
}
