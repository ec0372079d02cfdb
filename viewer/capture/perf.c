#include "viewer/capture/perf.h"

static void free_event(gpointer data)
{
    MvPerfEvent *event = data;
    if (event) {
        g_hash_table_unref(event->histories);
        g_array_unref(event->fields);
    }
    g_free(event);
}

/* Where `place` lies, as seen from a symbol that may hold it. */
static int locate(gconstpointer symbol_data, gconstpointer place_data)
{
    const MvSentSymbol *symbol = symbol_data, *place = place_data;
    if (place->module != symbol->module)
        return place->module < symbol->module ? -1 : 1;
    if (place->address < symbol->address)
        return -1;
    return place->address - symbol->address >= MAX(symbol->size, 1);
}

static int compare_symbols(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    MvSentSymbol start = *(const MvSentSymbol *)b;
    start.size = 0;
    return locate(&start, a);
}

MvPerf *mv_perf_new(void)
{
    MvPerf *self = g_new0(MvPerf, 1);
    self->events = g_ptr_array_new_with_free_func(free_event);
    self->keys = g_array_new(FALSE, FALSE, sizeof(MvKey));
    g_array_append_vals(self->keys, &(MvKey){ .text = "" }, 1);
    self->chunks = g_array_new(FALSE, FALSE, sizeof(MvSampleChunk));
    self->changes = g_array_new(FALSE, FALSE, sizeof(MvSampleRow));
    self->logs = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_mutex_init(&self->symbols_lock);
    self->symbols = g_tree_new_full(compare_symbols, NULL, g_free, NULL);
    return self;
}

void mv_perf_free(MvPerf *self)
{
    g_ptr_array_unref(self->events);
    g_array_unref(self->keys);
    g_array_unref(self->chunks);
    g_array_unref(self->changes);
    g_array_unref(self->logs);
    g_mutex_clear(&self->symbols_lock);
    g_tree_unref(self->symbols);
    g_free(self);
}

MvPerfEvent *mv_perf_get_event(const MvPerf *self, guint64 id)
{
    return id < self->events->len ? self->events->pdata[id] : NULL;
}

MvPerfEvent *mv_perf_add_event(MvPerf *self, guint32 id)
{
    MvPerfEvent *event = g_new0(MvPerfEvent, 1);
    event->info.id = id;
    event->fields = g_array_new(FALSE, FALSE, sizeof(MvField));
    event->histories = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    if (id >= self->events->len)
        g_ptr_array_set_size(self->events, (int)id + 1);
    self->events->pdata[id] = event;
    return event;
}

gboolean mv_perf_find_symbol(MvPerf *self, guint32 module, guint64 address, MvSentSymbol *out)
{
    g_mutex_lock(&self->symbols_lock);
    const MvSentSymbol *symbol =
        g_tree_search(self->symbols, locate, &(MvSentSymbol){ module, .address = address });
    if (symbol)
        *out = *symbol;
    g_mutex_unlock(&self->symbols_lock);
    return symbol != NULL;
}

guint mv_perf_count_symbols(MvPerf *self)
{
    g_mutex_lock(&self->symbols_lock);
    guint count = g_tree_nnodes(self->symbols);
    g_mutex_unlock(&self->symbols_lock);
    return count;
}

void mv_perf_add_symbol(MvPerf *self, const MvSentSymbol *symbol)
{
    MvSentSymbol *copy = g_new(MvSentSymbol, 1);
    *copy = *symbol;
    g_mutex_lock(&self->symbols_lock);
    g_tree_replace(self->symbols, copy, copy);
    g_mutex_unlock(&self->symbols_lock);
}
