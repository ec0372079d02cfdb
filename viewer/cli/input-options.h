/* The options that say where a command's input is: the device, and the files with its symbols. */
#pragma once

#include <glib.h>

typedef struct {
    char *sysroot;
    GPtrArray *debug_dirs; /* Ends with NULL, like the next. */
    GPtrArray *source_maps;
    GPtrArray *addresses; /* Of every --connect. Most commands take only the last. */
    char *vmlinux;
    char *key;
    char *snapshot;
    gboolean forbids_fetching;
} MvInputOptions;

void mv_input_options_init(MvInputOptions *self);
void mv_input_options_clear(MvInputOptions *self);

/* The group's data must be the MvOptions that holds `self`. */
void mv_input_options_add(MvInputOptions *self, GOptionGroup *group, gboolean takes_device);
