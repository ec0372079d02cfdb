#include "viewer/analysis/holders/holder-names.h"

#include "viewer/analysis/frames/frame-display.h"
#include "viewer/analysis/frames/group-names.h"
#include "viewer/analysis/frames/own-frame.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

enum { NEAR_BYTES = 32, NEAR_ROWS = 128 };

G_STATIC_ASSERT((int)MV_HOLDER_UNKNOWN_HEAP == MT_LINK_UNKNOWN_HEAP);

void mv_holder_clear(MvHolder *self)
{
    g_clear_pointer(&self->text, g_free);
    g_clear_pointer(&self->class_name, g_free);
}

GArray *mv_holder_array_new(void)
{
    GArray *array = g_array_new(FALSE, FALSE, sizeof(MvHolder));
    g_array_set_clear_func(array, (GDestroyNotify)mv_holder_clear);
    return array;
}

MvHolder mv_holder_for_kind(MtLink link)
{
    static const char *const texts[] = {
        [MT_LINK_VARIABLE] = N_("a variable"),
        [MT_LINK_STACK] = N_("a thread’s stack"),
        [MT_LINK_THREAD_LOCAL] = N_("a thread-local variable"),
        [MT_LINK_MAPPING] = N_("a mapping"),
        [MT_LINK_OTHER_MEMORY] = N_("memory that no hook saw"),
        [MT_LINK_KERNEL] = N_("an epoll set or a timer"),
        [MT_LINK_UNKNOWN_HEAP] = N_("heap that was not recorded"),
    };
    return (MvHolder){ .kind = (MvHolderKind)link, .text = g_strdup(_(texts[link])) };
}

static const MvFrame *find_data(const MvHolders *holders, guint32 module, guint64 address)
{
    return mv_resolver_frames_at(holders->resolver, module, address, FALSE).frames;
}

static gboolean ends_part(char character)
{
    return !character || strchr(".[+", character);
}

/* The length of the variable and the members that both names start with. */
static gsize count_common(const char *name, gsize length, const char *other)
{
    gsize common = 0;
    for (gsize i = 0; i <= length; i++) {
        common = ends_part(name[i]) && ends_part(other[i]) ? i : common;
        if (!name[i] || name[i] != other[i])
            break;
    }
    return common;
}

static gboolean is_neighbour(const MvStepRow *row, const MvStepRow *other, gboolean is_array)
{
    return other->link == MT_LINK_VARIABLE && other->module == row->module &&
           (other->place - row->place + NEAR_BYTES <= 2 * NEAR_BYTES ||
            (is_array && other->site == row->site));
}

static void name_variable(const MvHolders *holders, const GArray *steps, guint index, MvHolder *out)
{
    const MvStepRow *rows = (const MvStepRow *)steps->data, *row = &rows[index];
    const MvStepRow *first = &rows[index - MIN(index, NEAR_ROWS)];
    const MvStepRow *end = &rows[MIN(index + NEAR_ROWS, steps->len)];
    const MvFrame *own = find_data(holders, row->module, row->place);
    const MvFrame *function = mv_find_own_frame(holders->frame_filter, row->node);
    gsize length = strlen(own->name);
    if (row->span && own->has_symbol)
        length = count_common(own->name, length,
                              find_data(holders, row->module, row->place + row->span)->name);
    gboolean is_array = FALSE, has_company = row->span != 0;
    for (const MvStepRow *other = first; other < end; other++)
        is_array |= other->span && is_neighbour(row, other, TRUE) && other->site == row->site;
    guint64 lowest = row->place;
    for (const MvStepRow *other = first; other < end; other++) {
        if (other == row || !is_neighbour(row, other, is_array))
            continue;
        const MvFrame *frame = find_data(holders, other->module, other->place);
        gsize common = count_common(own->name, length, frame->name);
        if (!own->has_symbol && !frame->has_symbol && other->site == row->site) {
            has_company = TRUE;
            lowest = MIN(lowest, other->place);
        } else if (own->has_symbol && common &&
                   mv_find_own_frame(holders->frame_filter, other->node) == function) {
            length = common;
        }
    }
    out->frame = length ? find_data(holders, row->module, lowest) : NULL;
    if (!length)
        out->text = g_strdup_printf(_("variables in %s"), own->module);
    else if (own->has_symbol)
        out->text = g_strndup(own->name, length);
    else
        out->text = g_strdup_printf(has_company ? _("%s and nearby") : "%s", out->frame->name);
}

MvHolder mv_holder_for_root(const MvHolders *holders, const MvScan *scan, guint index)
{
    const MvStepRow *row = &g_array_index(scan->holders.steps, MvStepRow, index);
    MvHolder self = { .kind = (MvHolderKind)row->link };
    if (row->link == MT_LINK_VARIABLE && row->module) {
        name_variable(holders, scan->holders.steps, index, &self);
    } else if (row->link == MT_LINK_STACK && row->place) {
        self.text = g_strdup_printf(_("the stack of thread %u"), (guint)row->place);
    } else if (row->link == MT_LINK_MAPPING) {
        self.node = row->place;
        self.frame = mv_find_own_frame(holders->frame_filter, self.node);
        g_autofree char *name = mv_brief_function(self.frame->name);
        self.text = g_strdup_printf(_("a mapping from %s"), name);
    } else {
        self = mv_holder_for_kind(row->link);
    }
    return self;
}

static char *find_class(const MvHolders *holders, const MvScan *scan, guint32 node)
{
    for (guint i = 0; i < scan->holders.examples->len; i++) {
        const MvExampleRow *row = &g_array_index(scan->holders.examples, MvExampleRow, i);
        char *name = row->node == node && row->module
                         ? mv_name_class(find_data(holders, row->module, row->vtable)->name)
                         : NULL;
        if (name)
            return name;
    }
    return NULL;
}

static void name_group(const MvHolders *holders, MvHolder *self)
{
    g_autofree char *sizes = mv_describe_group_sizes(holders->resolver, self->node);
    self->class_name = mv_name_group_class(holders->resolver, self->node);
    if (self->class_name)
        self->text = g_strdup_printf(self->is_linked ? _("a list of %s objects") : _("%s objects"),
                                     self->class_name);
    else
        self->text = g_strdup_printf(
            self->is_linked ? _("a list of blocks of %s") : _("blocks of %s"), sizes);
}

MvHolder mv_holder_for_blocks(const MvHolders *holders, const MvScan *scan, guint32 node,
                              gboolean is_linked)
{
    if (!node)
        return (MvHolder){ .kind = MV_HOLDER_PASSED, .text = g_strdup(_("other blocks")) };
    MvHolder self = { .kind = MV_HOLDER_BLOCKS,
                      .frame = mv_find_own_frame(holders->frame_filter, node),
                      .node = node,
                      .is_linked = is_linked };
    if (self.frame->is_group) {
        name_group(holders, &self);
        return self;
    }
    self.class_name = find_class(holders, scan, node);
    g_autofree char *name = mv_brief_function(self.frame->name);
    if (self.class_name)
        self.text = g_strdup_printf(is_linked ? _("a list of %s from %s") : _("%s objects from %s"),
                                    self.class_name, name);
    else
        self.text = g_strdup_printf(is_linked ? _("a list from %s") : _("blocks from %s"), name);
    return self;
}

char *mv_holders_join(const GArray *steps)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < steps->len; i++)
        g_string_append_printf(text, i ? " → %s" : "%s", g_array_index(steps, MvHolder, i).text);
    return g_string_free(text, FALSE);
}
