#include "viewer/ui/model/source-listing.h"

#include "viewer/base/text.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

enum { TAB_COLUMNS = 4, MAX_LINE_BYTES = 400, MAX_LINES = 200 * 1000 };
enum { LEAST_COLUMNS = 24, WRAP_INDENT = 2 };

typedef struct {
    MvResult *owner;
    const MvFrame *frame;
    MvResult *result;
    MvMetric metric;
} Order;

static void order_free(gpointer data)
{
    Order *order = data;
    mv_result_unref(order->owner);
    mv_result_unref(order->result);
    g_free(order);
}

void mv_source_listing_free(MvSourceListing *self)
{
    g_ptr_array_unref(self->lines);
    g_free(self->costs);
    g_free(self->path);
    g_free(self);
}

static void add_line(MvSourceListing *self, const char *start, const char *end)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (; start < end && line->len < MAX_LINE_BYTES; start++) {
        if (*start == '\t')
            g_string_append_printf(line, "%*s", (int)(TAB_COLUMNS - line->len % TAB_COLUMNS), "");
        else if (*start != '\r' && *start != '\f')
            g_string_append_c(line, *start);
    }
    g_ptr_array_add(self->lines, mv_make_printable(line->str));
}

/* The name comes from debug information, and may be that of a device or a pipe. */
static gboolean read_lines(MvSourceListing *self, GError **error)
{
    GStatBuf status;
    g_autofree char *text = NULL;
    gsize size;
    if (g_stat(self->path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > MV_MAX_SOURCE_BYTES)) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE,
                    _("“%s” is not a file of at most %d MiB"), self->path,
                    MV_MAX_SOURCE_BYTES >> 20);
        return FALSE;
    }
    if (!g_file_get_contents(self->path, &text, &size, error))
        return FALSE;
    for (const char *start = text, *last = text + size;
         start < last && self->lines->len < MAX_LINES;) {
        const char *end = memchr(start, '\n', last - start);
        add_line(self, start, end ? end : last);
        start = end ? end + 1 : last;
    }
    return TRUE;
}

static void add_costs(MvSourceListing *self, const Order *order)
{
    self->costs = g_new0(guint64, self->lines->len);
    if (!order->result->stacks[order->metric])
        return;
    g_autoptr(MvProfile) profile = mv_profile_new(order->result, order->metric, NULL, MV_BY_LINE);
    for (guint i = 0; i < profile->entry_count; i++) {
        const MvEntry *entry = &profile->entries[i];
        guint index = entry->frame->line - 1;
        if (index < self->lines->len && g_strcmp0(entry->frame->file, order->frame->file) == 0) {
            self->costs[index] += entry->cost.total[MV_COLUMN_VALUE];
            self->highest_cost = MAX(self->highest_cost, self->costs[index]);
        }
    }
}

static void load(GTask *task, G_GNUC_UNUSED gpointer object, gpointer data,
                 G_GNUC_UNUSED GCancellable *cancellable)
{
    const Order *order = data;
    GError *error = NULL;
    MvSourceListing *self = g_new0(MvSourceListing, 1);
    self->path = mv_resolver_find_source(order->owner->query.resolver, order->frame);
    self->lines = g_ptr_array_new_with_free_func(g_free);
    self->metric = order->metric;
    if (!self->path) {
        g_set_error(&error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _("“%s” is not on this machine"),
                    order->frame->file);
    }
    if (!self->path || !read_lines(self, &error)) {
        mv_source_listing_free(self);
        g_task_return_error(task, error);
        return;
    }
    add_costs(self, order);
    g_task_return_pointer(task, self, (GDestroyNotify)mv_source_listing_free);
}

void mv_source_listing_load(MvResult *owner, const MvFrame *frame, MvResult *result,
                            MvMetric metric, gpointer source_object, GAsyncReadyCallback callback,
                            gpointer data)
{
    Order *order = g_new(Order, 1);
    *order = (Order){ mv_result_ref(owner), frame, mv_result_ref(result), metric };
    g_autoptr(GTask) task = g_task_new(source_object, NULL, callback, data);
    g_task_set_task_data(task, order, order_free);
    g_task_run_in_thread(task, load);
}

MvSourceListing *mv_source_listing_load_finish(GAsyncResult *task, GError **error)
{
    return g_task_propagate_pointer(G_TASK(task), error);
}

/* After the last space or opening bracket that fits, unless that leaves the row nearly empty. */
static const char *find_row_end(const char *start, guint columns)
{
    const char *end = start, *after_word = NULL;
    for (guint used = 0; *end && used < columns; used++) {
        end = g_utf8_next_char(end);
        after_word = strchr(" (<[", end[-1]) && 4 * used >= columns ? end : after_word;
    }
    return *end && *end != ' ' && after_word ? after_word : end;
}

GArray *mv_source_listing_wrap(const MvSourceListing *self, guint columns)
{
    GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(MvSourceRow), self->lines->len);
    columns = MAX(columns, LEAST_COLUMNS);
    for (guint i = 0; i < self->lines->len; i++) {
        const char *next = self->lines->pdata[i];
        guint indent = MIN((guint)strspn(next, " "), columns / 3);
        MvSourceRow row = { .line = i + 1, .indent = indent };
        do {
            row.text = next + strspn(next, " ");
            next = find_row_end(row.text, columns - row.indent);
            row.bytes = next - row.text;
            g_array_append_val(rows, row);
            row.indent = indent + WRAP_INDENT;
            row.is_continued = TRUE;
        } while (next[strspn(next, " ")]);
    }
    return rows;
}
