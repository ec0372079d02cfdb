#include "viewer/input/log-lines.h"

enum { ESCAPE = 0x1b, BELL = 0x07, DELETE = 0x7f };
enum { IN_TEXT, AFTER_ESCAPE, IN_CONTROL_SEQUENCE, IN_STRING };

void mv_log_lines_end(MvLogLines *self)
{
    while (self->length && self->text[self->length - 1] == ' ')
        self->length--;
    self->text[self->length] = '\0';
    /* A terminal may send several returns for one line feed, and a log may have only returns. */
    if (self->length)
        self->take(self->text, (self->line_feeds ? self->line_feeds : self->returns) + 1,
                   self->data);
    self->length = 0;
    self->escape = IN_TEXT;
}

/* The forms are those of ECMA-48. */
static int follow_escape(int state, guint8 byte)
{
    if (state == IN_STRING)
        return IN_STRING;
    if (state == IN_CONTROL_SEQUENCE)
        return byte >= '@' ? IN_TEXT : IN_CONTROL_SEQUENCE;
    if (byte == '[')
        return IN_CONTROL_SEQUENCE;
    if (byte == ']')
        return IN_STRING;
    return byte < '0' ? AFTER_ESCAPE : IN_TEXT;
}

static void append(MvLogLines *self, char character)
{
    if (self->length == MV_MAX_LOG_LINE_BYTES) {
        self->length /= 2;
        memmove(self->text, self->text + self->length, self->length);
    }
    self->text[self->length++] = character;
}

void mv_log_lines_feed(MvLogLines *self, const guint8 *bytes, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        guint8 byte = bytes[i] == '\t' ? ' ' : bytes[i];
        if (byte >= ' ' && byte != DELETE) {
            if (self->escape == IN_TEXT)
                append(self, (char)byte);
            else
                self->escape = follow_escape(self->escape, byte);
        } else if (byte == '\n' || byte == '\r') {
            mv_log_lines_end(self);
            self->line_feeds += byte == '\n';
            self->returns += byte == '\r';
        } else if (byte == ESCAPE) {
            self->escape = AFTER_ESCAPE;
        } else if (byte == BELL && self->escape == IN_STRING) {
            self->escape = IN_TEXT;
        }
    }
}
