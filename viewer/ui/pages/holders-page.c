/* For each function, the paths from roots to its blocks. Each step is a link to its source line. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/describe/function-holders.h"
#include "viewer/analysis/frames/frame-display.h"
#include "viewer/base/text.h"
#include "viewer/ui/pages/pages.h"
#include "viewer/ui/widgets/helpers.h"

#include <glib/gi18n.h>

enum { MAX_PATHS = 5, LEAST_PATH_PERCENT = 1, MAX_REFERRERS = 4 };

typedef enum { LINE_HEADING, LINE_PATH, LINE_NOTE } LineKind;

typedef struct {
    LineKind kind;
    char *markup;
    char *amount; /* May be NULL. */
    double share;
} Line;

/* What a link leads to. Its address is its position among these. */
typedef struct {
    const MvFrame *frame;
    guint32 node; /* 0 for a variable. */
    char *summary;
} Target;

struct _MvHoldersPage {
    GtkBox parent;
    GtkEntry *search;
    GtkLabel *note;
    GtkWidget *scan_button;
    GtkScrolledWindow *scroller;
    GtkGrid *grid;
    MvShownView shown;
    GArray *lines; /* Those in the grid. */
    GArray *targets;
};

G_DEFINE_TYPE(MvHoldersPage, mv_holders_page, GTK_TYPE_BOX)

static void clear_line(gpointer line)
{
    g_free(((Line *)line)->markup);
    g_free(((Line *)line)->amount);
}

static void clear_target(gpointer target)
{
    g_free(((Target *)target)->summary);
}

static GArray *new_lines(void)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));
    g_array_set_clear_func(lines, clear_line);
    return lines;
}

/* A line may break at an arrow sooner than inside a step. */
static void append_link(MvHoldersPage *self, GString *markup, const char *text, Target target)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_auto(GStrv) words = g_strsplit(escaped, " ", -1);
    g_autofree char *unbroken = g_strjoinv("\u00a0", words);
    if (!target.frame) {
        g_string_append(markup, unbroken);
        g_free(target.summary);
        return;
    }
    g_string_append_printf(markup, "<a href=\"%u\"><span underline=\"none\">%s</span></a>",
                           self->targets->len, unbroken);
    g_array_append_val(self->targets, target);
}

static char *mark_up_steps(MvHoldersPage *self, const GArray *steps, const char *ending)
{
    GString *markup = g_string_new(NULL);
    for (guint i = 0; i < steps->len; i++) {
        const MvHolder *step = &g_array_index(steps, MvHolder, i);
        g_string_append(markup, i ? " →\u00a0" : "");
        append_link(self, markup, step->text,
                    (Target){ step->frame, step->node, g_strdup(step->text) });
    }
    g_autofree char *escaped =
        ending ? g_markup_printf_escaped(" →\u00a0%s", ending) : g_strdup("");
    return g_string_free(g_string_append(markup, escaped), FALSE);
}

static void add_note(GArray *lines, const char *text)
{
    g_array_append_val(lines, ((Line){ LINE_NOTE, .markup = g_markup_escape_text(text, -1) }));
}

static void add_paths(MvHoldersPage *self, const MvWhy *why, GArray *lines)
{
    for (guint i = 0; i < MIN(why->paths->len, MAX_PATHS); i++) {
        const MvHolderPath *path = &g_array_index(why->paths, MvHolderPath, i);
        if (i && path->share * 100 < LEAST_PATH_PERCENT)
            break;
        g_autofree char *bytes = mv_format_bytes(path->bytes);
        const Line line = { LINE_PATH, mark_up_steps(self, path->steps, NULL),
                            g_strconcat(why->is_estimate ? "≈" : "", bytes, NULL), path->share };
        g_array_append_val(lines, line);
    }
    g_autoptr(GString) referrers = g_string_new(_("By what points to them:"));
    for (guint i = 0; i < MIN(why->referrers->len, MAX_REFERRERS); i++)
        g_string_append_printf(referrers, i ? " · %s" : " %s",
                               g_array_index(why->referrers, MvReferrer, i).text);
    if (why->is_shared)
        add_note(lines, referrers->str);
}

static void add_function(MvHoldersPage *self, const MvFunctionHolders *function, GArray *lines)
{
    g_autofree char *name = mv_brief_function(function->frame->name);
    g_autofree char *process = mv_describe_process(&function->process->info);
    g_autofree char *bold = g_markup_printf_escaped("<b>%s</b>", name);
    GString *heading = g_string_new(bold);
    const char *const facts[] = { function->grows ? _("grows") : NULL,
                                  self->shown.view->result->processes->len > 1 ? process : NULL };
    for (gsize i = 0; i < G_N_ELEMENTS(facts); i++) {
        g_autofree char *fact =
            facts[i] ? g_markup_printf_escaped(" · %s", facts[i]) : g_strdup("");
        g_string_append(heading, fact);
    }
    g_array_append_val(lines, ((Line){ LINE_HEADING, .markup = g_string_free(heading, FALSE) }));
    if (function->why)
        add_paths(self, function->why, lines);
    if (function->cycle) {
        const Line line = { LINE_PATH,
                            mark_up_steps(self, function->cycle->steps, _("back to the first")),
                            g_strdup(_("Cycle")), -1 };
        g_array_append_val(lines, line);
    }
    g_autoptr(GPtrArray) sentences = mv_function_holders_describe(function);
    g_ptr_array_add(sentences, NULL);
    g_autofree char *text = g_strjoinv(" ", (char **)sentences->pdata);
    add_note(lines, text);
}

static gboolean are_the_same(const GArray *lines, const GArray *others)
{
    for (guint i = 0; lines->len == others->len && i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i), *other = &g_array_index(others, Line, i);
        if (!g_str_equal(line->markup, other->markup) ||
            g_strcmp0(line->amount, other->amount) != 0)
            return FALSE;
    }
    return lines->len == others->len;
}

static gboolean on_link(MvHoldersPage *self, const char *address)
{
    guint64 index = g_ascii_strtoull(address, NULL, 10);
    if (!self->shown.view || index >= self->targets->len)
        return TRUE;
    const Target *target = &g_array_index(self->targets, Target, index);
    MvResult *result = self->shown.view->result;
    char *summary = g_strdup(target->summary);
    mv_session_select(
        self->shown.session,
        target->node ? mv_selection_new_for_stack(result, target->node, MV_METRIC_RETAINED, summary)
                     : mv_selection_new_for_variable(result, target->frame, summary),
        TRUE);
    return TRUE;
}

/* GTK's own menu would offer to open or copy a link's address, which means nothing here. */
static gboolean on_button(G_GNUC_UNUSED GtkWidget *label, GdkEvent *event)
{
    return gdk_event_triggers_context_menu(event);
}

static void attach_line(MvHoldersPage *self, const Line *line, int row)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "visible", TRUE, "xalign", 0.0, "yalign", 0.0,
                                    "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "hexpand",
                                    TRUE, "track-visited-links", FALSE, NULL);
    gtk_label_set_markup(GTK_LABEL(label), line->markup);
    gtk_widget_set_margin_top(label, line->kind == LINE_HEADING && row ? 12 : 0);
    gtk_grid_attach(self->grid, label, line->amount ? 2 : 0, row, line->amount ? 1 : 3, 1);
    if (line->kind == LINE_NOTE) {
        mv_widget_add_class(label, "dim-label");
        mv_widget_add_class(label, "small");
    }
    if (!line->amount)
        return;
    mv_widget_add_class(label, "path");
    g_signal_connect_swapped(label, "activate-link", G_CALLBACK(on_link), self);
    g_signal_connect(label, "button-press-event", G_CALLBACK(on_button), NULL);
    gtk_grid_attach(self->grid,
                    g_object_new(GTK_TYPE_LABEL, "visible", TRUE, "label", line->amount, "xalign",
                                 1.0, "yalign", 0.0, NULL),
                    0, row, 1, 1);
    if (line->share < 0)
        return;
    GtkWidget *bar = g_object_new(GTK_TYPE_PROGRESS_BAR, "visible", TRUE, "fraction",
                                  CLAMP(line->share, 0, 1), "valign", GTK_ALIGN_START, NULL);
    mv_widget_add_class(bar, "share");
    gtk_grid_attach(self->grid, bar, 1, row, 1, 1);
}

/* Takes `lines`. Widgets are kept while nothing changes, and with them the keyboard's focus. */
static void show_lines(MvHoldersPage *self, GArray *lines)
{
    if (!are_the_same(lines, self->lines)) {
        mv_container_empty(self->grid);
        for (guint i = 0; i < lines->len; i++)
            attach_line(self, &g_array_index(lines, Line, i), (int)i);
    }
    g_array_unref(self->lines);
    self->lines = lines;
}

static void select_first(MvHoldersPage *self, const MvView *view)
{
    const MvSelection *old = mv_session_get_selection(self->shown.session);
    if (old && old->is_chosen && view->holders->len)
        return;
    mv_session_select(
        self->shown.session,
        view->holders->len
            ? mv_selection_new_for_stack(view->result,
                                         g_array_index(view->holders, MvFunctionHolders, 0).node,
                                         MV_METRIC_RETAINED, NULL)
            : NULL,
        FALSE);
}

void mv_holders_page_show(GtkWidget *page, MvSession *session)
{
    MvHoldersPage *self = MV_HOLDERS_PAGE(page);
    MvNews news = mv_shown_view_update(&self->shown, session);
    if (news == MV_NEWS_NONE)
        return;
    const MvView *view = self->shown.view;
    GArray *lines = new_lines();
    g_array_set_size(self->targets, 0);
    for (guint i = 0; view && i < view->holders->len; i++)
        add_function(self, &g_array_index(view->holders, MvFunctionHolders, i), lines);
    show_lines(self, lines);
    if (!view)
        return;
    const char *lack = mv_describe_missing_metric(view->result, MV_METRIC_RETAINED);
    mv_label_show(self->note, lack ? lack
                              : view->holders->len
                                  ? _("From a root to the blocks. Click a step to see its line.")
                                  : _("The latest scan has no such blocks."));
    gtk_widget_set_visible(self->scan_button, gtk_widget_get_sensitive(self->scan_button));
    mv_shown_view_fill_search(&self->shown, self->search);
    select_first(self, view);
    if (news == MV_NEWS_QUESTION)
        gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(self->scroller), 0);
}

static void on_search_changed(MvHoldersPage *self)
{
    mv_shown_view_search(&self->shown, self->search);
}

static void mv_holders_page_grab_focus(GtkWidget *widget)
{
    gtk_widget_grab_focus(GTK_WIDGET(MV_HOLDERS_PAGE(widget)->search));
}

static void mv_holders_page_finalize(GObject *object)
{
    MvHoldersPage *self = MV_HOLDERS_PAGE(object);
    mv_shown_view_update(&self->shown, NULL);
    g_array_unref(self->lines);
    g_array_unref(self->targets);
    G_OBJECT_CLASS(mv_holders_page_parent_class)->finalize(object);
}

static void mv_holders_page_class_init(MvHoldersPageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_holders_page_finalize;
    widget->grab_focus = mv_holders_page_grab_focus;
    gtk_widget_class_set_template_from_resource(widget, "/memview/pages/holders-page.ui");
    gtk_widget_class_bind_template_child(widget, MvHoldersPage, search);
    gtk_widget_class_bind_template_child(widget, MvHoldersPage, note);
    gtk_widget_class_bind_template_child(widget, MvHoldersPage, scan_button);
    gtk_widget_class_bind_template_child(widget, MvHoldersPage, scroller);
    gtk_widget_class_bind_template_child(widget, MvHoldersPage, grid);
    gtk_widget_class_bind_template_callback(widget, on_search_changed);
}

static void mv_holders_page_init(MvHoldersPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    self->lines = new_lines();
    self->targets = g_array_new(FALSE, FALSE, sizeof(Target));
    g_array_set_clear_func(self->targets, clear_target);
}
