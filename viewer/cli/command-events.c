#include "common/record.h"
#include "viewer/analysis/frames/frame-names.h"
#include "viewer/base/text.h"
#include "viewer/cli/commands.h"
#include "viewer/cli/device.h"
#include "viewer/cli/perf-commands.h"
#include "viewer/link/offers.h"
#include "viewer/report/json.h"

#include <glib/gi18n.h>

enum { POLL_MS = 20, ANSWER_MS = 60 * 1000 };

static const struct {
    const char *name;
    const char *title;
} kinds[] = {
    [MT_OFFER_HARDWARE] = { "hardware", N_("Hardware events") },
    [MT_OFFER_SOFTWARE] = { "software", N_("Software events") },
    [MT_OFFER_CACHE] = { "cache", N_("Cache events") },
    [MT_OFFER_PMU] = { "pmu", N_("Events of PMUs") },
    [MT_OFFER_TRACEPOINT] = { "tracepoint", N_("Tracepoints") },
    [MT_OFFER_KPROBE] = { "kprobe", N_("Kernel probes") },
    [MT_OFFER_UPROBE] = { "uprobe", N_("Probes in programs and libraries") },
};

/* An older collector never answers. */
typedef struct {
    MvLink *link;
    guint ticket;
    guint polls;
} Wait;

static gboolean is_waiting(G_GNUC_UNUSED MvCapture *capture, gpointer data)
{
    Wait *wait = data;
    return !mv_link_is_served(wait->link, wait->ticket) && ++wait->polls < ANSWER_MS / POLL_MS;
}

static GArray *ask_for_offers(const MvOptions *options, GError **error)
{
    g_autoptr(MvLink) link = mv_link_new(options->connect, error);
    if (!link || !mv_connect(link, options, error))
        return NULL;
    guint8 request[8];
    MtWriter writer = mt_writer(request, sizeof request);
    mt_record_begin(&writer, MT_RECORD_ASK_OFFERS);
    mt_record_end(&writer);
    Wait wait = { link, .ticket = mv_link_send(link, request, writer.size) };
    g_autoptr(MvCapture) capture = NULL;
    if (!mv_device_watch(link, options, &capture, POLL_MS, is_waiting, &wait, error))
        return NULL;

    g_autoptr(MvReply) reply = mv_link_take_reply(link, wait.ticket);
    gsize size = 0;
    const void *payload = reply ? g_bytes_get_data(reply->offers, &size) : NULL;
    GArray *offers = reply && !reply->refusal ? mv_offers_parse(payload, size) : NULL;
    if (reply && reply->refusal)
        mv_usage_error(error, "%s", reply->refusal);
    else if (!offers)
        mv_usage_error(error, _("%s did not list its events"), mv_link_address(link)->name);
    return offers;
}

/* A kind's problem shows unless the user looks for something else. */
static gboolean is_wanted(const MvOffer *offer, char **patterns)
{
    if (offer->kind >= G_N_ELEMENTS(kinds))
        return FALSE;
    for (char **pattern = patterns; *pattern; pattern++) {
        if (g_str_equal(*pattern, kinds[offer->kind].name) || strstr(offer->name, *pattern) ||
            mv_name_matches(*pattern, offer->name))
            return TRUE;
    }
    return !*patterns;
}

static int compare_offers(gconstpointer a, gconstpointer b)
{
    const MvOffer *left = a, *right = b;
    return left->kind != right->kind ? (left->kind < right->kind ? -1 : 1)
                                     : strcmp(left->name, right->name);
}

static void write_text(const GArray *offers, char **patterns)
{
    const MvOffer *last = NULL;
    for (guint i = 0; i < offers->len; i++) {
        const MvOffer *offer = &g_array_index(offers, MvOffer, i);
        if (!is_wanted(offer, patterns))
            continue;
        if (!last || last->kind != offer->kind)
            printf("%s%s\n", last ? "\n" : "", _(kinds[offer->kind].title));
        g_autofree char *text = mv_make_printable(*offer->problem ? offer->problem : offer->name);
        printf(*offer->problem ? "  (%s)\n" : "  %s\n", text);
        last = offer;
    }
    if (!last)
        mv_print_message(_("No event matches"));
}

static void write_json(const GArray *offers, char **patterns)
{
    g_autoptr(JsonObject) head = json_object_new();
    JsonArray *problems = mv_json_set_array(head, "problems");
    JsonArray *events = mv_json_set_array(head, "events");
    for (guint i = 0; i < offers->len; i++) {
        const MvOffer *offer = &g_array_index(offers, MvOffer, i);
        if (!is_wanted(offer, patterns))
            continue;
        JsonObject *item = mv_json_add_object(*offer->problem ? problems : events);
        json_object_set_string_member(item, "kind", kinds[offer->kind].name);
        json_object_set_string_member(item, *offer->problem ? "problem" : "name",
                                      *offer->problem ? offer->problem : offer->name);
    }
    mv_json_write(head, stdout);
}

static int run(const MvOptions *options, char **operands, GError **error)
{
    if (!options->connect)
        return mv_usage_error(error, _("Usage: memview events --connect HOST [PATTERN…]"));
    g_autoptr(GArray) offers = ask_for_offers(options, error);
    if (!offers)
        return MV_EXIT_BAD_INPUT;
    g_array_sort(offers, compare_offers);
    if (options->json)
        write_json(offers, operands);
    else
        write_text(offers, operands);
    mv_finish_output(stdout, NULL, error);
    return 0;
}

const MvCommand mv_events_command = {
    "events",
    N_("--connect HOST [PATTERN…]"),
    N_("List the perf events that a device offers"),
    MV_OPTIONS_CONNECT | MV_OPTIONS_JSON,
    .run = run,
};
