/* The processes that run on a device, traced or not, from its answer to a request for them. */
#pragma once

#include "common/process-requests.h"

#include <glib.h>

/* Its strings are printable, and empty if the device did not tell. */
typedef struct {
    guint64 pid;
    char *name;
    char *command;
    char *user;
    guint64 private_bytes;
    gboolean is_watched; /* The stream has the history of its RSS. */
    guint64 serial;      /* 0 if it is not traced. */
    gboolean is_attached;
    MtObstacle obstacle;
} MvListedProcess;

/* MvListedProcess for each, or NULL if the bytes are malformed. */
GArray *mv_process_list_parse(const void *bytes, gsize size);
