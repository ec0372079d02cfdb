#include "collector/base/notices.h"

#include "collector/base/clock.h"
#include "common/system-log.h"
#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>

static MtNotice notices[MT_MAX_NOTICES];
static size_t total;
static bool logs_too;

void mt_notices_log_too(void)
{
    logs_too = true;
}

void mt_make_printable(char *text)
{
    for (uint8_t *next = (uint8_t *)text; *next; next++) {
        bool is_c1_control = next[0] == 0xc2 && next[1] >= 0x80 && next[1] < 0xa0;
        if (is_c1_control)
            *next++ = '?';
        if (is_c1_control || *next < ' ' || *next == 0x7f)
            *next = '?';
    }
}

const MtNotice *mt_notice_at(size_t index)
{
    size_t first = total > MT_MAX_NOTICES ? total - MT_MAX_NOTICES : 0;
    return first + index < total ? &notices[(first + index) % MT_MAX_NOTICES] : NULL;
}

const MtNotice *mt_notice_keep(const char *text)
{
    MtNotice notice = { .tick = mt_clock.tick };
    mt_mark_changed(&notice.epoch);
    mt_text_copy(notice.text, sizeof notice.text, text);
    mt_make_printable(notice.text);
    for (size_t i = 0; i < MT_MAX_NOTICES; i++) {
        if (strcmp(notices[i].text, notice.text) == 0)
            return NULL;
    }
    MtNotice *kept = &notices[total++ % MT_MAX_NOTICES];
    *kept = notice;
    return kept;
}

void mt_notice_withdraw(const char *text)
{
    for (size_t i = 0; total <= MT_MAX_NOTICES && i < total; i++) {
        if (strcmp(notices[i].text, text) == 0) {
            memmove(&notices[i], &notices[i + 1], (--total - i) * sizeof *notices);
            notices[total] = (MtNotice){ 0 };
        }
    }
}

const MtNotice *mt_notice(const char *format, ...)
{
    char text[MT_NOTICE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const MtNotice *notice = mt_notice_keep(text);
    if (notice)
        fprintf(stderr, "memtrace: %s\n", notice->text);
    if (notice && logs_too)
        mt_system_log(notice->text);
    return notice;
}

bool mt_notices_have_news(void)
{
    return total && mt_is_unsent(notices[(total - 1) % MT_MAX_NOTICES].epoch);
}
