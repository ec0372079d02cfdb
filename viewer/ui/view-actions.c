#include "viewer/ui/view-actions.h"

#include "viewer/ui/model/filters.h"
#include "viewer/ui/model/settings.h"

#include <gtk/gtk.h>

/* Changes `request`, and returns whether it is to be asked. */
typedef gboolean (*Edit)(MvRequest *request, MvSession *session, GVariant *parameter);

static const char *const groupings[] = {
    [MV_BY_FUNCTION] = "function", [MV_BY_FILE] = "file", [MV_BY_MODULE] = "module", NULL
};

static const char *get_function(MvSession *session)
{
    return mv_selection_frame(mv_session_get_selection(session))->name;
}

static const char *read_lines(const char *key)
{
    g_autofree char *text = g_settings_get_string(mv_settings(), key);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const char *all = NULL;
    for (char **line = lines; *line; line++) {
        const char *pattern = g_strstrip(*line);
        if (*pattern && *pattern != '#')
            all = mv_lines_add(all, pattern +
                                        (g_str_has_prefix(pattern, "leak:") ? strlen("leak:") : 0));
    }
    return all;
}

void mv_request_take_preferences(MvRequest *request)
{
    request->query.folds_wrappers = g_settings_get_boolean(mv_settings(), "fold-wrappers");
    request->query.wrappers = read_lines("wrappers");
    request->suppressed = read_lines("suppressed");
}

static void choose_page(MvRequest *request, G_GNUC_UNUSED MvSession *session, GVariant *name)
{
    for (MvPage page = 0; page < MV_PAGES; page++) {
        if (g_str_equal(mv_page_name(page), g_variant_get_string(name, NULL)))
            request->page = page;
    }
}

static void choose_direction(MvRequest *request, G_GNUC_UNUSED MvSession *session, GVariant *name)
{
    request->is_tree_bottom_up = g_str_equal(g_variant_get_string(name, NULL), "bottom-up");
}

static void choose_grouping(MvRequest *request, G_GNUC_UNUSED MvSession *session, GVariant *name)
{
    for (MvGrouping grouping = 0; groupings[grouping]; grouping++) {
        if (g_str_equal(groupings[grouping], g_variant_get_string(name, NULL)))
            request->grouping = grouping;
    }
}

static void remove_filter(MvRequest *request, G_GNUC_UNUSED MvSession *session, GVariant *number)
{
    MvFilter filter = MIN(g_variant_get_uint32(number), MV_FILTERS - 1);
    if (filter == MV_FILTER_WRAPPERS || filter == MV_FILTER_SUPPRESSED)
        g_settings_reset(mv_settings(), filter == MV_FILTER_WRAPPERS ? "wrappers" : "suppressed");
    mv_filter_remove(filter, request);
}

static void invert(MvRequest *request, G_GNUC_UNUSED MvSession *session,
                   G_GNUC_UNUSED GVariant *none)
{
    request->is_flame_inverted = !request->is_flame_inverted;
    request->flame_zoom = NULL;
}

static void clear(MvRequest *request, G_GNUC_UNUSED MvSession *session,
                  G_GNUC_UNUSED GVariant *none)
{
    mv_filter_remove(mv_query_has_range(&request->query) ? MV_FILTER_RANGE : MV_FILTER_ZOOM,
                     request);
}

static void set_baseline(MvRequest *request, MvSession *session, G_GNUC_UNUSED GVariant *none)
{
    const MvResult *result = mv_session_get_view(session)->result;
    request->comparison = MV_COMPARE_RANGE;
    request->baseline_range = (MvSpan){ result->from_tick, result->to_tick };
    mv_filter_remove(MV_FILTER_RANGE, request);
}

static void focus(MvRequest *request, MvSession *session, G_GNUC_UNUSED GVariant *none)
{
    request->query.focus = mv_intern(get_function(session));
}

static void ask_why(MvRequest *request, MvSession *session, G_GNUC_UNUSED GVariant *none)
{
    request->page = MV_PAGE_HOLDERS;
    request->search = mv_intern(get_function(session));
}

static void hide(MvRequest *request, MvSession *session, G_GNUC_UNUSED GVariant *none)
{
    request->query.hidden = mv_lines_add(request->query.hidden, get_function(session));
}

static void hide_module(MvRequest *request, MvSession *session, G_GNUC_UNUSED GVariant *none)
{
    const char *module = mv_selection_frame(mv_session_get_selection(session))->module;
    request->query.hidden =
        mv_lines_add(request->query.hidden, *module ? module : get_function(session));
}

static void remember(const char **lines, const char *key, const char *line)
{
    *lines = mv_lines_add(*lines, line);
    g_settings_set_string(mv_settings(), key, mv_lines_add(read_lines(key), line));
}

static void charge_to_caller(MvRequest *request, MvSession *session, G_GNUC_UNUSED GVariant *none)
{
    remember(&request->query.wrappers, "wrappers", get_function(session));
}

static void suppress(MvRequest *request, MvSession *session, G_GNUC_UNUSED GVariant *none)
{
    g_autofree char *pattern = g_strconcat("^", get_function(session), "$", NULL);
    remember(&request->suppressed, "suppressed", pattern);
}

static void go_back(MvSession *session)
{
    mv_session_go(session, -1);
}

static void go_forward(MvSession *session)
{
    mv_session_go(session, 1);
}

static void copy_name(MvSession *session)
{
    gtk_clipboard_set_text(gtk_clipboard_get(GDK_SELECTION_CLIPBOARD), get_function(session), -1);
}

static void copy_stack(MvSession *session)
{
    g_autofree char *text = mv_selection_to_text(mv_session_get_selection(session));
    gtk_clipboard_set_text(gtk_clipboard_get(GDK_SELECTION_CLIPBOARD), text, -1);
}

/* Each either edits the request or runs. */
static const struct {
    const char *name;
    void (*edit)(MvRequest *request, MvSession *session, GVariant *parameter);
    void (*run)(MvSession *session);
    const char *parameter;
    const char *state;
    gboolean needs_selection;
} commands[] = {
    { "page", choose_page, .parameter = "s", .state = "''" },
    { "direction", choose_direction, .parameter = "s", .state = "''" },
    { "grouping", choose_grouping, .parameter = "s", .state = "''" },
    { "invert", invert, .state = "false" },
    { "remove-filter", remove_filter, .parameter = "u" },
    { "clear", .edit = clear },
    { "set-baseline", .edit = set_baseline },
    { "focus", focus, .needs_selection = TRUE },
    { "why", ask_why, .needs_selection = TRUE },
    { "hide", hide, .needs_selection = TRUE },
    { "hide-module", hide_module, .needs_selection = TRUE },
    { "charge-to-caller", charge_to_caller, .needs_selection = TRUE },
    { "suppress", suppress, .needs_selection = TRUE },
    { "copy-name", .run = copy_name, .needs_selection = TRUE },
    { "copy-stack", .run = copy_stack, .needs_selection = TRUE },
    { "back", .run = go_back },
    { "forward", .run = go_forward },
};

static void on_activate(GAction *action, GVariant *parameter, MvSession *session)
{
    gsize i = 0;
    while (!g_str_equal(commands[i].name, g_action_get_name(action)))
        i++;
    MvRequest request = mv_session_get_request(session);
    g_autoptr(GVariant) state = g_action_get_state(action);
    if (commands[i].run) {
        commands[i].run(session);
    } else if (!state || !parameter || !g_variant_equal(state, parameter)) {
        commands[i].edit(&request, session, parameter);
        mv_session_ask(session, &request);
    }
}

static GSimpleAction *find(GActionMap *group, const char *name)
{
    return G_SIMPLE_ACTION(g_action_map_lookup_action(group, name));
}

static void follow_session(GActionMap *group, MvSession *session)
{
    MvRequest request = mv_session_get_request(session);
    gboolean has_range = mv_query_has_range(&request.query);
    gboolean has_selection =
        mv_session_get_selection(session) && mv_page_has_selection(request.page);
    g_simple_action_set_state(find(group, "page"),
                              g_variant_new_string(mv_page_name(request.page)));
    g_simple_action_set_state(
        find(group, "direction"),
        g_variant_new_string(request.is_tree_bottom_up ? "bottom-up" : "top-down"));
    g_simple_action_set_state(find(group, "grouping"),
                              g_variant_new_string(groupings[request.grouping]));
    g_simple_action_set_state(find(group, "invert"),
                              g_variant_new_boolean(request.is_flame_inverted));
    g_simple_action_set_enabled(find(group, "back"), mv_session_can_go(session, -1));
    g_simple_action_set_enabled(find(group, "forward"), mv_session_can_go(session, 1));
    g_simple_action_set_enabled(find(group, "clear"), has_range || request.zoom.to_tick);
    g_simple_action_set_enabled(find(group, "set-baseline"),
                                has_range && mv_session_get_view(session));
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (commands[i].needs_selection)
            g_simple_action_set_enabled(find(group, commands[i].name), has_selection);
    }
}

GActionGroup *mv_view_actions_new(MvSession *session)
{
    static const char *const signals[] = { "changed", "request-changed", "selection-changed" };
    GActionMap *group = G_ACTION_MAP(g_simple_action_group_new());
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        const GVariantType *type =
            commands[i].parameter ? G_VARIANT_TYPE(commands[i].parameter) : NULL;
        g_autoptr(GSimpleAction) action =
            commands[i].state ? g_simple_action_new_stateful(
                                    commands[i].name, type, g_variant_new_parsed(commands[i].state))
                              : g_simple_action_new(commands[i].name, type);
        g_signal_connect_object(action, "activate", G_CALLBACK(on_activate), session, 0);
        g_action_map_add_action(group, G_ACTION(action));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(signals); i++)
        g_signal_connect_object(session, signals[i], G_CALLBACK(follow_session), group,
                                G_CONNECT_SWAPPED);
    follow_session(group, session);
    return G_ACTION_GROUP(group);
}
