#include "viewer/base/files.h"
#include "viewer/base/text.h"
#include "viewer/cli/commands.h"
#include "viewer/cli/device.h"
#include "viewer/cli/input-commands.h"
#include "viewer/report/json.h"

#include <glib/gi18n.h>

typedef struct {
    const MvOptions *options;
    const char *wanted;
    char *path;
} Job;

static gboolean saves_all;

static const MvSnapshot *choose(MvLink *link, const GPtrArray *snapshots, const char *wanted,
                                GError **error)
{
    const char *device = mv_link_address(link)->name;
    for (guint i = 0; i < snapshots->len; i++) {
        const MvSnapshot *snapshot = snapshots->pdata[i];
        if (g_str_equal(wanted, snapshot->name) || g_str_equal(wanted, "latest") ||
            (g_str_equal(wanted, "previous") && snapshot->is_from_earlier_run) ||
            (g_str_equal(wanted, "death") && snapshot->reason == MT_REASON_DEATH))
            return snapshot;
    }
    if (snapshots->len == 0)
        mv_usage_error(error, _("%s has no snapshots"), device);
    else
        mv_usage_error(error, _("%s has no snapshot “%s”; “memview snapshots” lists them"), device,
                       wanted);
    return NULL;
}

static void fetch_operand(MvLink *link, const GPtrArray *snapshots, GCancellable *cancellable,
                          gpointer data, GError **error)
{
    Job *job = data;
    const MvSnapshot *snapshot = choose(link, snapshots, job->wanted, error);
    job->path = snapshot ? mv_link_fetch_snapshot(link, snapshot, cancellable, error) : NULL;
}

gboolean mv_take_snapshot_operand(MvOptions *options, const MvCommand *command, GStrv *arguments,
                                  GError **error)
{
    Job job = { .wanted = options->input.snapshot };
    gboolean reads_file =
        !(command->options & MV_OPTIONS_CONNECT) && command->run != mv_command_run;
    if (!job.wanted && options->connect && reads_file)
        return mv_usage_error(error,
                              _("“%s” does not take --connect without --snapshot; “memview record” "
                                "saves a live capture"),
                              command->name);
    if (!job.wanted)
        return TRUE;
    if (!options->connect)
        return mv_usage_error(error, _("--snapshot needs --connect"));
    if (command->name && !reads_file)
        return mv_usage_error(error, _("“%s” does not take --snapshot"), command->name);
    if (!mv_device_visit(options, fetch_operand, &job, error))
        return FALSE;
    guint count = g_strv_length(*arguments);
    *arguments = g_renew(char *, *arguments, count + 2);
    (*arguments)[count] = job.path;
    (*arguments)[count + 1] = NULL;
    g_clear_pointer(&options->connect, g_free);
    return TRUE;
}

static gboolean save_into(MvLink *link, const MvSnapshot *snapshot, const char *folder,
                          GCancellable *cancellable, GError **error)
{
    g_autofree char *name = mv_snapshot_dup_file_name(snapshot);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!mv_link_save_snapshot(link, snapshot, path, cancellable, error))
        return FALSE;
    printf("%s\n", path);
    return TRUE;
}

/* One that is damaged, or has just been replaced, is no reason to leave the others. */
static void save_all(MvLink *link, const GPtrArray *snapshots, GCancellable *cancellable,
                     gpointer data, GError **error)
{
    const char *folder = ((const Job *)data)->options->output;
    if (folder && g_mkdir_with_parents(folder, 0700) < 0) {
        mv_set_file_error(error, _("Could not create “%s”: %s"), folder);
        return;
    }
    for (guint i = 0; i < snapshots->len; i++) {
        if (*error && g_cancellable_is_cancelled(cancellable))
            return;
        if (*error)
            mv_print_message((*error)->message);
        g_autoptr(GError) earlier = g_steal_pointer(error);
        if (save_into(link, snapshots->pdata[i], folder ? folder : ".", cancellable, error) &&
            earlier)
            mv_usage_error(error, _("Not every snapshot was saved"));
    }
}

static void save_one(MvLink *link, const GPtrArray *snapshots, GCancellable *cancellable,
                     gpointer data, GError **error)
{
    const Job *job = data;
    const char *output = job->options->output ? job->options->output : ".";
    const MvSnapshot *snapshot = choose(link, snapshots, job->wanted, error);
    if (snapshot && g_file_test(output, G_FILE_TEST_IS_DIR))
        save_into(link, snapshot, output, cancellable, error);
    else if (snapshot)
        mv_link_save_snapshot(link, snapshot, output, cancellable, error);
}

static void print_json(const GPtrArray *snapshots, const char *device)
{
    g_autoptr(JsonObject) head = json_object_new();
    json_object_set_string_member(head, "device", device);
    MvJsonStream stream = mv_json_stream_begin(head, "snapshots", MV_JSON_INDENTED, stdout);
    for (guint i = 0; i < snapshots->len; i++) {
        const MvSnapshot *snapshot = snapshots->pdata[i];
        g_autoptr(JsonObject) item = json_object_new();
        g_autofree char *name = g_utf8_make_valid(snapshot->name, -1);
        json_object_set_string_member(item, "name", name);
        mv_json_set_number(item, "run", snapshot->run);
        mv_json_set_number(item, "unix_time_ms", snapshot->wall_ms);
        mv_json_set_number(item, "bytes", snapshot->bytes);
        json_object_set_string_member(item, "reason", mv_snapshot_reason_name(snapshot->reason));
        mv_json_set_text_or_null(item, "process", *snapshot->subject ? snapshot->subject : NULL);
        mv_json_stream_add_object(&stream, item);
    }
    mv_json_stream_end(&stream, NULL);
}

static void print_table(const GPtrArray *snapshots)
{
    int width = 0;
    for (guint i = 0; i < snapshots->len; i++)
        width = MAX(width, (int)strlen(((const MvSnapshot *)snapshots->pdata[i])->name));
    printf("%-*s  %4s  %-19s  %10s  %s\n", width, _("Name"), _("Run"), _("Time"), _("Size"),
           _("Reason"));
    for (guint i = 0; i < snapshots->len; i++) {
        const MvSnapshot *snapshot = snapshots->pdata[i];
        g_autofree char *name = mv_make_printable(snapshot->name);
        g_autoptr(GDateTime) time = mv_snapshot_dup_time(snapshot);
        g_autofree char *when = time ? g_date_time_format(time, "%F %T") : g_strdup("?");
        g_autofree char *size = mv_format_bytes(snapshot->bytes);
        printf("%-*s  %4" G_GUINT64_FORMAT "  %-19s  %10s  %s%s%s\n", width, name, snapshot->run,
               when, size, mv_snapshot_describe_reason(snapshot), *snapshot->subject ? ": " : "",
               snapshot->subject);
    }
}

static void list(MvLink *link, const GPtrArray *snapshots, G_GNUC_UNUSED GCancellable *cancellable,
                 gpointer data, G_GNUC_UNUSED GError **error)
{
    const char *device = mv_link_address(link)->name;
    g_autofree char *shown = mv_make_printable(device);
    if (((const Job *)data)->options->json)
        print_json(snapshots, device);
    else if (snapshots->len)
        print_table(snapshots);
    else
        printf(_("%s has no snapshots.\n"), shown);
}

static int run(const MvOptions *options, char **operands, GError **error)
{
    Job job = { options, operands[0], NULL };
    gboolean saves = saves_all || job.wanted;
    if (!options->connect || (job.wanted && (saves_all || operands[1])) ||
        (saves ? options->json : options->output != NULL))
        return mv_usage_error(error, _("Usage: memview snapshots --connect HOST "
                                       "[--json | NAME [-o FILE] | --all [-o DIR]]"));
    MvSnapshotTask save = saves_all ? save_all : save_one;
    if (mv_device_visit(options, saves ? save : list, &job, error))
        mv_finish_output(stdout, NULL, error);
    return 0;
}

const MvCommand mv_snapshots_command = {
    .name = "snapshots",
    .usage = N_("--connect HOST [NAME | --all]"),
    .summary = N_("List the snapshots on a device, or save them"),
    .options = MV_OPTIONS_CONNECT | MV_OPTIONS_OUTPUT | MV_OPTIONS_JSON,
    .run = run,
    .entries =
        (const GOptionEntry[]){
            { "all", 0, MV_OPTION_FLAG, &saves_all, N_("Save all, in the folder that -o names"),
              NULL },
            { 0 },
        },
};
