#include "viewer/cli/sampling.h"

#include "viewer/cli/commands.h"

#include <glib/gi18n.h>

enum { MAX_HZ = 100000, POLL_MS = 50 };

struct MvSampler {
    MvLink *link;
    guint ticket;
    gboolean are_needed;
    MvReply *reply;
    GArray *events;
};

static gboolean take_events(const char *option, const char *text, gpointer data, GError **error)
{
    MvSampling *sampling = &((MvOptions *)data)->sampling;
    g_autofree char *joined =
        sampling->events ? g_strjoin(",", sampling->events, text, NULL) : g_strdup(text);
    if (!*text || strlen(joined) > MT_PERF_MAX_LIST_BYTES)
        return mv_usage_error(error, _("%s needs events, in at most 900 bytes"), option);
    sampling->events = g_intern_string(joined);
    return TRUE;
}

static gboolean take_rate(const char *option, const char *text, gpointer data, GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, 1, MAX_HZ, &((MvOptions *)data)->sampling.hz,
                                      NULL) ||
           mv_usage_error(error, _("%s needs samples per second, from 1 to 100000, not “%s”"),
                          option, text);
}

static gboolean take_target(const char *option, const char *text, gpointer data, GError **error)
{
    MvSampling *sampling = &((MvOptions *)data)->sampling;
    if (sampling->target != MT_TARGET_TRACED)
        return mv_usage_error(error, _("Give one of --all-cpus and --attach, once"));
    sampling->target = text ? MT_TARGET_PID : MT_TARGET_SYSTEM;
    return !text || g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT32, &sampling->pid, NULL) ||
           mv_usage_error(error, _("%s needs a process id, not “%s”"), option, text);
}

void mv_sampling_options_add(GOptionGroup *group, MvOptionSets sets)
{
    static const GOptionEntry events[] = {
        { "event", 'e', MV_OPTION_PARSED, take_events,
          N_("Perf events, separated by commas; can be repeated"), N_("EVENTS") },
        { "freq", 'F', MV_OPTION_PARSED, take_rate,
          N_("Samples per second; alone, it samples the CPU"), N_("HZ") },
        { 0 },
    };
    static const GOptionEntry targets[] = {
        { "all-cpus", 'a', G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, take_target,
          N_("Measure the whole device, not only traced processes"), NULL },
        { "attach", 'p', MV_OPTION_PARSED, take_target,
          N_("Measure this process, which need not be traced"), N_("PID") },
        { 0 },
    };
    if (sets & MV_OPTIONS_EVENTS)
        g_option_group_add_entries(group, events);
    if (sets & MV_OPTIONS_TARGET)
        g_option_group_add_entries(group, targets);
}

void mv_sampling_set_environment(const MvOptions *options)
{
    g_autofree char *hz = g_strdup_printf("%u", (guint)options->sampling.hz);
    if (options->sampling.hz)
        g_setenv("MEMTRACE_CPU", hz, TRUE);
    if (options->sampling.events)
        g_setenv("MEMTRACE_EVENTS", options->sampling.events, TRUE);
}

static gboolean has_reply(MvSampler *self)
{
    if (self->reply || !(self->reply = mv_link_take_reply(self->link, self->ticket)))
        return self->reply != NULL;
    gsize size;
    const void *bytes = g_bytes_get_data(self->reply->events, &size);
    self->events = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (MtCursor input = mt_cursor(size ? bytes : "", size); mt_cursor_left(&input);)
        g_array_append_vals(self->events, &(guint32){ mt_cursor_varint(&input) }, 1);
    if (self->reply->refusal && self->are_needed)
        mv_link_finish(self->link);
    else if (self->reply->refusal)
        mv_print_message(self->reply->refusal);
    return TRUE;
}

static gboolean await_reply(gpointer self)
{
    return has_reply(self) ? G_SOURCE_REMOVE : G_SOURCE_CONTINUE;
}

MvSampler *mv_sampler_start(MvLink *link, const MvOptions *options, const char *fallback,
                            guint64 flags, gboolean are_needed)
{
    MvSampling sampling = options->sampling;
    sampling.flags = flags;
    if (!sampling.events)
        sampling.events = fallback ? fallback : mv_options_ask_for_events(options) ? "cpu" : NULL;
    if (!sampling.events)
        return NULL;
    MvSampler *self = g_new(MvSampler, 1);
    *self =
        (MvSampler){ link, mv_link_request_sampling(link, &sampling), .are_needed = are_needed };
    g_timeout_add(POLL_MS, await_reply, self);
    return self;
}

void mv_sampler_free(MvSampler *self)
{
    has_reply(self);
    g_source_remove_by_user_data(self);
    g_clear_pointer(&self->reply, mv_reply_free);
    g_clear_pointer(&self->events, g_array_unref);
    g_free(self);
}

const char *mv_sampler_refusal(MvSampler *self)
{
    return has_reply(self) ? self->reply->refusal : NULL;
}

const GArray *mv_sampler_events(MvSampler *self)
{
    return has_reply(self) ? self->events : NULL;
}
