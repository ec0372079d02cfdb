/* The command line, and the variables that stand in for it. */
#pragma once

#include "common/session.h"

#include <limits.h>
#include <sys/types.h>

typedef enum {
    MT_MODE_FOREGROUND,
    MT_MODE_STARTED_BY_SHIM,
    MT_MODE_RUN,
    MT_MODE_ASK,
} MtMode;

enum { MT_MAX_ALLOWED_USERS = 16, MT_EXIT_USAGE = 2 };

typedef struct {
    MtMode mode;
    char output[PATH_MAX]; /* Absolute, or "". */
    const char *listen_text;
    MtListen listen;
    uid_t allowed_users[MT_MAX_ALLOWED_USERS];
    unsigned allowed_count;
    bool allows_everyone;
    char **command;

    MtAsk ask;
    const char *label;
    bool names_collector; /* By its output and address; otherwise all are asked. */
} MtOptions;

/* Exits for --help, --version and bad usage. */
void mt_options_parse(int argc, char **argv, MtOptions *out);
