/* Decides whether a file on the desktop is the module that ran. */
#pragma once

#include "viewer/symbols/elf-file.h"
#include "viewer/symbols/module-info.h"

/* Each check returns NULL for a match. Otherwise it returns translated words that follow the file's
 * path in a sentence, such as "has no build id". */

/* An architecture that this version does not know matches any file. */
const char *mv_identity_check_arch(const char *arch, const MvElfFile *file);

/* Compares the build id if the module has one, or else its fingerprint, or else its segments. */
const char *mv_identity_check_module(const MvModuleInfo *module, const MvElfFile *file);

const char *mv_identity_check_build_id(const char *hex, const MvElfFile *file);
const char *mv_identity_check_debuglink(guint32 crc, const MvElfFile *file);

/* Keys that are equal for a module and every file that has its code in the same place. */
char *mv_identity_module_layout(const MvModuleInfo *module);
char *mv_identity_file_layout(const MvElfFile *file);
