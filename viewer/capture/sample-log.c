#include "viewer/capture/sample-log.h"

#include "viewer/capture/events.h"

static MtCursor take_counted(MtCursor *input)
{
    return mt_cursor_take(input, mt_cursor_varint(input));
}

MvLogReader mv_log_reader(const MvCapture *capture, MtCursor chunk)
{
    MvLogReader self = { .capture = capture, .rows = take_counted(&chunk) };
    self.values = chunk;
    self.has_values = mt_cursor_left(&chunk) > 0;
    self.tick = mt_cursor_varint(&self.rows);
    self.row.program = self.row.thread = self.row.values = mt_cursor("", 0);
    if (self.tick > MV_MAX_TICK)
        mt_cursor_fail(&self.rows);
    return self;
}

static gboolean read_sample(MvLogReader *self)
{
    guint64 node = mt_cursor_varint(&self->rows);
    self->row.node = node;
    self->row.time_us += (guint64)mt_cursor_signed(&self->rows);
    if (self->has_values)
        self->row.values = take_counted(&self->values);
    return node < self->capture->nodes->count && !self->values.failed;
}

static gboolean read_row(MvLogReader *self, guint64 kind)
{
    MvLogRow *row = &self->row;
    row->kind = kind;
    row->event = NULL;
    row->count = 0;
    if (kind == MT_LOG_LOST) {
        row->count = mt_cursor_varint(&self->rows);
        return TRUE;
    }
    row->event = mv_perf_get_event(self->capture->perf, mt_cursor_varint(&self->rows));
    if (kind == MT_LOG_SAMPLE)
        return row->event && read_sample(self);
    row->number = mt_cursor_varint(&self->rows);
    if (kind == MT_LOG_LEFT_OUT)
        row->count = mt_cursor_varint(&self->rows);
    return row->event && kind <= MT_LOG_LEFT_OUT && row->count <= row->number;
}

gboolean mv_log_read(MvLogReader *self)
{
    while (mt_cursor_left(&self->rows)) {
        guint64 kind = mt_cursor_varint(&self->rows);
        if (kind != MT_LOG_TASK) {
            if (!read_row(self, kind))
                mt_cursor_fail(&self->rows);
            return !self->rows.failed;
        }
        self->row.pid = mt_cursor_varint(&self->rows);
        self->row.tid = mt_cursor_varint(&self->rows);
        self->row.program = take_counted(&self->rows);
        self->row.thread = take_counted(&self->rows);
    }
    return FALSE;
}
