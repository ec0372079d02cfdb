/* Parses events as users write them, separated by commas. Does no I/O.
 *
 *   event = NAME ["(" FETCH-ARGUMENTS ")"] ["/" TERM,... "/"] [[":"] MODIFIERS]
 *
 * A uprobe's NAME has a file between two colons. A backslash there quotes the next character. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MT_SPEC_BYTES = 256, MT_FIELD_NAME_BYTES = 48, MT_MAX_HZ = 100000 };

typedef enum { MT_STACKS_USUAL, MT_STACKS_ON, MT_STACKS_OFF } MtStackChoice;

typedef enum { MT_PROBE_NONE, MT_PROBE_KERNEL, MT_PROBE_USER } MtProbeKind;

typedef struct {
    char text[MT_SPEC_BYTES];      /* As written. */
    char name[MT_SPEC_BYTES];      /* The same, unless a term gives another. */
    char base[MT_SPEC_BYTES];      /* The NAME, without a uprobe's file. */
    char file[MT_SPEC_BYTES];      /* A uprobe's. */
    char arguments[MT_SPEC_BYTES]; /* A probe's. */
    char pmu_terms[MT_SPEC_BYTES]; /* Those that mean nothing here, each followed by a comma. */
    char field[MT_FIELD_NAME_BYTES];
    uint64_t period; /* This and the next two are 0 unless given. */
    uint32_t hz;
    uint32_t stack_bytes;
    MtStackChoice stacks;
    MtProbeKind probe;
    uint8_t precision;
    bool is_return;        /* A kretprobe or uretprobe. */
    bool has_return_later; /* A uprobe whose list goes on to a uretprobe at the same place. */
    bool is_histogram;
    bool only_counts;
    bool wants_user;
    bool wants_kernel;
} MtPerfSpec;

/* Parses the first event and advances past it, even if it returns a problem. */
const char *mt_perf_spec_read(const char **list, MtPerfSpec *out);

/* The event must be a probe. */
const char *mt_perf_spec_probed_function(const MtPerfSpec *spec);
