/* The ELF files in a package: .deb, .ddeb, .ipk, .rpm, or a tar or zip archive. */
#pragma once

#include "viewer/symbols/activity.h"

/* The build ids that a Debian debug package declares, without unpacking it. May be NULL. */
GStrv mv_package_list_build_ids(const char *path);

/* Unpacks its ELF files, unless that has been done, and returns the folder in the cache that has
 * them. On failure `problem` is a translated predicate to follow the path. */
char *mv_package_unpack(const char *path, MvActivity *activity, char **problem);
