#include "collector/model/modules.h"

#include "collector/model/fingerprint.h"
#include "common/format.h"
#include "common/record.h"
#include "common/ring.h"
#include "common/text.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool is_sound(const MtRecord *record)
{
    MtCursor segments = record->bytes[MT_MODULE_SEGMENTS];
    unsigned numbers = 0;
    for (; mt_cursor_left(&segments); numbers++)
        mt_cursor_varint(&segments);
    return !segments.failed && numbers % 4 == 0 && numbers <= 4 * MT_MAX_LOAD_SEGMENTS &&
           mt_cursor_left(&record->bytes[MT_MODULE_PATH]) < MT_PATH_BYTES &&
           mt_cursor_left(&record->bytes[MT_MODULE_BUILD_ID]) <= MT_MAX_BUILD_ID_BYTES;
}

/* Without a build id, only the file itself tells a rebuilt module from the old one. */
static uint64_t hash_file_version(uint64_t hash, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return hash;
    const uint64_t version[] = { status.st_ino, (uint64_t)status.st_size,
                                 (uint64_t)status.st_mtim.tv_sec,
                                 (uint64_t)status.st_mtim.tv_nsec };
    return mt_hash_bytes(hash, version, sizeof version);
}

static void copy_field(MtWriter *writer, const MtRecord *record, unsigned field)
{
    MtCursor bytes = record->bytes[field];
    mt_record_bytes(writer, field, bytes.next, mt_cursor_left(&bytes));
}

static uint16_t add(MtModules *modules, uint64_t identity, const MtRecord *record, const char *path,
                    const char *arch)
{
    uint8_t buffer[MT_MAX_BLOB_BYTES + 128];
    MtWriter writer = mt_writer(buffer, sizeof buffer);
    mt_record_begin(&writer, MT_RECORD_MODULE);
    mt_record_number(&writer, MT_MODULE_ID, modules->count + 1);
    mt_record_string(&writer, MT_MODULE_PATH, path);
    copy_field(&writer, record, MT_MODULE_BUILD_ID);
    copy_field(&writer, record, MT_MODULE_SEGMENTS);
    uint32_t fingerprint;
    if (!mt_cursor_left(&record->bytes[MT_MODULE_BUILD_ID]) &&
        mt_fingerprint_file(path, record->bytes[MT_MODULE_SEGMENTS], &fingerprint) == 0)
        mt_record_number(&writer, MT_MODULE_FINGERPRINT, fingerprint);
    mt_record_string(&writer, MT_MODULE_ARCH, arch);
    mt_record_end(&writer);

    uint8_t *copy = mt_array_reserve(modules, modules->count + 1) ? mt_budget_take(writer.size) : 0;
    if (!copy)
        return 0;
    memcpy(copy, buffer, writer.size);
    modules->items[modules->count++] = (MtModuleEntry){ identity, copy, writer.size };
    return (uint16_t)modules->count;
}

uint16_t mt_modules_intern(MtModules *modules, MtCursor description, const char *arch)
{
    MtRecord record;
    if (mt_record_read(&description, &record) != 0 || !is_sound(&record))
        return 0;
    char path[MT_PATH_BYTES] = "";
    MtWriter path_writer = mt_writer(path, sizeof path);
    mt_writer_bytes(&path_writer, record.bytes[MT_MODULE_PATH].next,
                    mt_cursor_left(&record.bytes[MT_MODULE_PATH]));
    /* The loader names a library by a link, and the kernel by the file itself. */
    char real_path[PATH_MAX];
    const char *name = *path == '/' && realpath(path, real_path) ? real_path : path;
    uint64_t identity = mt_hash_bytes(0, name, strlen(name) + 1);
    for (unsigned field = MT_MODULE_BUILD_ID; field <= MT_MODULE_SEGMENTS; field++)
        identity =
            mt_hash_bytes(identity, record.bytes[field].next, mt_cursor_left(&record.bytes[field]));
    if (!mt_cursor_left(&record.bytes[MT_MODULE_BUILD_ID]))
        identity = hash_file_version(identity, path);

    for (uint32_t i = 0; i < modules->count; i++) {
        if (modules->items[i].identity == identity)
            return (uint16_t)(i + 1);
    }
    return modules->count < UINT16_MAX ? add(modules, identity, &record, path, arch) : 0;
}

uint32_t mt_modules_count(const MtModules *modules)
{
    return modules->count;
}

MtCursor mt_modules_record(const MtModules *modules, uint32_t id)
{
    return mt_cursor(modules->items[id - 1].record, modules->items[id - 1].record_bytes);
}

void mt_modules_clear(MtModules *modules)
{
    for (uint32_t i = 0; i < modules->count; i++)
        mt_budget_give_back(modules->items[i].record, modules->items[i].record_bytes);
    mt_array_clear(modules);
}

void mt_modules_path(const MtModules *modules, uint32_t id, char out[MT_PATH_BYTES])
{
    MtCursor input = mt_modules_record(modules, id);
    MtRecord record;
    mt_record_read(&input, &record);
    MtCursor path = record.bytes[MT_MODULE_PATH];
    MtWriter writer = mt_writer(out, MT_PATH_BYTES - 1);
    mt_writer_bytes(&writer, path.next, mt_cursor_left(&path));
    out[writer.size] = '\0';
}

bool mt_modules_has_segment(const MtModules *modules, uint32_t id, uint64_t address)
{
    MtCursor input = mt_modules_record(modules, id);
    MtRecord record;
    mt_record_read(&input, &record);
    MtCursor segments = record.bytes[MT_MODULE_SEGMENTS];
    for (unsigned i = 0; mt_cursor_left(&segments); i++) {
        if (mt_cursor_varint(&segments) == address && i % 4 == 0)
            return true;
    }
    return false;
}
