/* Problems that the user should know of. The latest are kept for viewers and `memtraced status`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MT_MAX_NOTICES = 16, MT_NOTICE_BYTES = 400 };

typedef struct {
    uint64_t tick;
    uint32_t epoch;
    char text[MT_NOTICE_BYTES];
} MtNotice;

/* Keeps the text and writes it to standard error. Returns NULL instead if it is a repeat. */
__attribute__((format(printf, 1, 2))) const MtNotice *mt_notice(const char *format, ...);

/* From now on they go to syslog as well, if there is no terminal. */
void mt_notices_log_too(void);

/* The same without the writing, for what reaches the user another way. */
const MtNotice *mt_notice_keep(const char *text);

/* Drops one that is no longer worth telling, unless later ones have begun to push others out. */
void mt_notice_withdraw(const char *text);

/* Oldest first; NULL past the last. */
const MtNotice *mt_notice_at(size_t index);

/* Replaces control characters, so that a name stays text on a terminal. */
void mt_make_printable(char *text);

/* Whether one has come since the stream was last flushed. */
bool mt_notices_have_news(void);
