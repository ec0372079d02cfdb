/* Paths inside a copy of a device's file system. */
#pragma once

/* Returns where `path` is on the desktop, following links as the device would: neither an absolute
 * link nor ".." leaves `root`. Returns NULL if nothing is there. */
char *mv_sysroot_resolve(const char *root, const char *path);

/* Returns the part of `path` below `root`, from its slash, or NULL if it is not below it. */
const char *mv_sysroot_strip(const char *root, const char *path);
