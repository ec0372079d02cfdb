#include "viewer/link/deploy.h"

#include "viewer/base/text.h"
#include "viewer/link/kit.h"
#include "viewer/link/remote-shell.h"
#include "viewer/link/ssh.h"

#include <glib/gi18n.h>

/* The statuses of the command in try_folder(). */
typedef enum { FOLDER_WORKS, FOLDER_IS_CLOSED, FOLDER_IS_FULL, FOLDER_IS_NOEXEC } FolderVerdict;

typedef struct {
    MvRemoteShell *shell;
    GString *output; /* Of the latest command. */
    const char *abi;
    MvKit kit;
    char *folder;
    gboolean is_usual_folder; /* One in which ssh:// looks. */
    GString *report;
} Job;

static void job_clear(Job *job)
{
    g_clear_pointer(&job->shell, mv_remote_shell_free);
    g_string_free(job->output, TRUE);
    g_string_free(job->report, TRUE);
    mv_kit_clear(&job->kit);
    g_free(job->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* Returns the status, or -1 with an error. */
G_GNUC_PRINTF(3, 4) static int run(Job *job, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return mv_remote_shell_run(job->shell, command, job->output, error);
}

/* Any status but 0 is an error, in the command's own words. */
static gboolean require(Job *job, const char *command, GError **error)
{
    int status = run(job, error, "%s", command);
    if (status > 0) {
        g_autofree char *words = mv_make_printable(g_strstrip(job->output->str));
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, _("“%s” failed there: %s"), command,
                    words);
    }
    return status == 0;
}

static gboolean load_kit(Job *job, GError **error)
{
    if (!require(job, "uname -m", error))
        return FALSE;
    g_autofree char *machine = mv_make_printable(g_strstrip(job->output->str));
    if (run(job, error, "dd if=/bin/sh bs=%d count=1 2>/dev/null", MV_ELF_HEADER_BYTES) < 0)
        return FALSE;
    if (!job->abi)
        job->abi = mv_kit_choose(job->output, machine, error);
    return job->abi && mv_kit_load(job->abi, job->output, &job->kit, error);
}

/* The loader splits LD_PRELOAD at spaces and colons, and the path is pasted into commands. */
static gboolean is_plain_path(const char *path)
{
    return *path == '/' && !path[strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._+-")];
}

/* Writes a script as large as the kit, and runs it. Returns a FolderVerdict, or -1. */
static int try_folder(Job *job, const char *folder, GError **error)
{
    gsize kib = 8; /* Each file takes whole pages. */
    for (guint i = 0; i < MV_KIT_FILES; i++)
        kib += job->kit.files[i]->len / 1024;
    return run(job, error,
               "f=%s/memtraced.new; mkdir -p %s && rm -f $f && set -C && true >$f || exit %d; "
               "trap 'rm -f $f' EXIT; { echo '#!/bin/sh'; echo exit 0; echo; "
               "dd if=/dev/zero bs=1024 count=%" G_GSIZE_FORMAT "; } >>$f || exit %d; "
               "chmod 700 $f && $f || exit %d",
               folder, folder, FOLDER_IS_CLOSED, kib, FOLDER_IS_FULL, FOLDER_IS_NOEXEC);
}

static const char *describe_verdict(int verdict)
{
    switch (verdict) {
    case FOLDER_IS_FULL:
        return _("%s is full");
    case FOLDER_IS_NOEXEC:
        return _("%s does not let programs run");
    default:
        return _("%s cannot be written");
    }
}

static gboolean choose_folder(Job *job, const char *given, GError **error)
{
    if (!require(job, "for d in " MV_SSH_FOLDERS "; do [ ! -d \"$d\" ] || echo \"$d\"; done",
                 error))
        return FALSE;
    g_auto(GStrv) usual = g_strsplit(job->output->str, "\n", -1);
    const char *const only[] = { given, NULL };
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (const char *const *folder = given ? only : (const char *const *)usual; *folder; folder++) {
        if (!is_plain_path(*folder))
            continue;
        int verdict = try_folder(job, *folder, error);
        if (verdict < 0)
            return FALSE;
        if (verdict == FOLDER_WORKS) {
            job->folder = g_strdup(*folder);
            job->is_usual_folder = g_strv_contains((const char *const *)usual, *folder);
            if (reasons->len)
                g_string_append_printf(job->report, "%s\n", reasons->str);
            return TRUE;
        }
        g_string_append(reasons, reasons->len ? "; " : "");
        g_string_append_printf(reasons, describe_verdict(verdict), *folder);
    }
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NO_SPACE, _("%s. Name another folder"), reasons->str);
    return FALSE;
}

/* Writing over a file in place would crash the programs that have it mapped. */
static gboolean copy_files(Job *job, GError **error)
{
    g_autoptr(GString) renames = g_string_new(NULL);
    for (guint i = 0; i < MV_KIT_FILES; i++) {
        g_autofree char *path = g_build_filename(job->folder, mv_kit_file_names[i], NULL);
        g_autofree char *fresh = g_strconcat(path, ".new", NULL);
        const GString *file = job->kit.files[i];
        if (!mv_remote_shell_write(job->shell, fresh, file->str, file->len, error))
            return FALSE;
        g_string_append_printf(renames, "%smv -f %s %s", i ? " && " : "", fresh, path);
    }
    return require(job, renames->str, error);
}

static void add_output(Job *job)
{
    g_auto(GStrv) lines = g_strsplit(g_strchomp(job->output->str), "\n", -1);
    for (GStrv line = lines; *line; line++) {
        g_autofree char *printable = mv_make_printable(*line);
        g_string_append_printf(job->report, "%s\n", printable);
    }
}

static char *dup_connect_option(Job *job, const char *destination)
{
    if (job->is_usual_folder)
        return g_strconcat("--connect " MV_SSH_PREFIX, destination, NULL);
    g_autofree char *collector = g_build_filename(job->folder, mv_kit_file_names[1], NULL);
    g_auto(GStrv) words = mv_ssh_arguments(destination, collector);
    g_autofree char *command = g_strjoinv(" ", words);
    return g_strdup_printf("--connect-command '%s --stdio'", command);
}

static void add_next_steps(Job *job, const char *destination)
{
    g_autofree char *shim = g_build_filename(job->folder, mv_kit_file_names[0], NULL);
    g_autofree char *option = dup_connect_option(job, destination);
    g_string_append_printf(job->report, "\n%s\n  memview attach %s PID|NAME\n%s\n  memview %s\n",
                           _("To trace a program that is running, run here:"), option,
                           _("Or choose it from a list:"), option);
    g_string_append_printf(job->report, "%s\n  LD_PRELOAD=%s PROGRAM\n",
                           _("To trace one from its start, run it on the device as:"), shim);
}

/* Returns the selftest's status, or -1 with an error. */
static int deploy(Job *job, const char *destination, const char *folder, GCancellable *cancellable,
                  GError **error)
{
    if (folder && !is_plain_path(folder)) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_FILENAME,
                            _("the folder must be an absolute path of letters, digits and ._+-"));
        return -1;
    }
    job->shell = mv_remote_shell_open(destination, cancellable, error);
    if (!job->shell || !load_kit(job, error) || !choose_folder(job, folder, error) ||
        !copy_files(job, error))
        return -1;
    return run(job, error, "%s/memtraced selftest", job->folder);
}

MvDeployment *mv_deploy(const MvDeployRequest *request, GCancellable *cancellable, GError **error)
{
    const char *destination = request->destination;
    if (g_str_has_prefix(destination, MV_SSH_PREFIX))
        destination += strlen(MV_SSH_PREFIX);
    g_auto(Job)
        job = { .output = g_string_new(NULL), .abi = request->abi, .report = g_string_new(NULL) };
    int status = deploy(&job, destination, request->folder, cancellable, error);
    if (status < 0) {
        g_prefix_error(error, _("Could not deploy to %s: "), destination);
        return NULL;
    }
    char *summary = g_strdup_printf(_("Copied the kit for %s to %s."), job.abi, job.folder);
    g_string_append_printf(job.report, "%s\n", summary);
    add_output(&job);
    if (status)
        g_string_append_printf(job.report, _("\nThe selftest failed with status %d.\n"), status);
    add_next_steps(&job, destination);
    MvDeployment *self = g_new(MvDeployment, 1);
    *self = (MvDeployment){ .has_passed = status == 0,
                            .summary = summary,
                            .report = g_strdup(job.report->str) };
    return self;
}

void mv_deployment_free(MvDeployment *self)
{
    g_free(self->summary);
    g_free(self->report);
    g_free(self);
}
