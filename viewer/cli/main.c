#include "viewer/base/progress.h"
#include "viewer/base/suggest.h"
#include "viewer/cli/command-serve.h"
#include "viewer/cli/commands.h"
#include "viewer/cli/input-commands.h"
#include "viewer/cli/perf-commands.h"
#include "viewer/cli/sampling.h"
#include "viewer/symbols/activity.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <stdio.h>

enum { QUERY_OPTIONS = MV_OPTIONS_METRIC | MV_OPTIONS_FILTERS | MV_OPTIONS_MOMENT };

static const MvCommand *const commands[] = {
    &mv_attach_command,
    &mv_inspect_command,
    &mv_detach_command,
    &(const MvCommand){ "run", N_("[-o FILE] -- COMMAND…"),
                        N_("Trace a program on this machine, to a file or in the window"),
                        MV_OPTIONS_OUTPUT | MV_OPTIONS_EVENTS, .run = mv_command_run },
    &mv_deploy_command,
    &(const MvCommand){ "record", N_("--connect HOST -o FILE"),
                        N_("Save what a device’s collector sends"),
                        MV_OPTIONS_CONNECT | MV_OPTIONS_OUTPUT | MV_OPTIONS_DURATION |
                            MV_OPTIONS_SCAN | MV_OPTIONS_EVENTS | MV_OPTIONS_TARGET,
                        .run = mv_command_record },
    &(const MvCommand){ "mark", N_("--connect HOST [LABEL]"),
                        N_("Start a new generation on a device"), MV_OPTIONS_CONNECT,
                        .run = mv_command_mark },
    &(const MvCommand){ "report", N_("FILE"), N_("Print what grows or is leaked, and who holds it"),
                        MV_OPTIONS_JSON | QUERY_OPTIONS | MV_OPTIONS_GROUPING |
                            MV_OPTIONS_HISTOGRAMS | MV_OPTIONS_ROWS | MV_OPTIONS_FULL,
                        .run = mv_command_report },
    &(const MvCommand){ "export", N_("--format FORMAT FILE"),
                        N_("Write a capture’s stacks or timeline for another tool"),
                        MV_OPTIONS_EXPORT | QUERY_OPTIONS | MV_OPTIONS_OUTPUT,
                        .run = mv_command_export },
    &(const MvCommand){ "check", N_("FILE"),
                        N_("Fail if a capture passes a limit on leaks, peak or growth"),
                        MV_OPTIONS_LIMITS, .run = mv_command_check },
    &(const MvCommand){
        "diff", N_("BEFORE AFTER"), N_("Compare two captures, even of different builds"),
        MV_OPTIONS_JSON | MV_OPTIONS_METRIC | MV_OPTIONS_FILTERS, .run = mv_command_diff },
    &mv_top_command,
    &mv_stat_command,
    &mv_script_command,
    &mv_events_command,
    &mv_why_command,
    &mv_annotate_command,
    &mv_modules_command,
    &mv_pack_command,
    &mv_snapshots_command,
    &mv_serve_command,
};

static const MvCommand window_command = {
    .usage = N_("[FILE | --connect HOST | COMMAND …]"),
    .summary = N_("Show where a program’s memory goes, from a capture or live from a device"),
    .options = MV_OPTIONS_CONNECT | MV_OPTIONS_VERSION | MV_OPTIONS_METRIC | MV_OPTIONS_FILTERS,
    .run = mv_command_window,
};

/* GLib would turn every quotation mark into "?" in the C locale. */
static void print_unconverted(const char *text)
{
    fputs(text, stdout);
}

static gboolean parse(const MvCommand *command, MvOptions *options, GStrv *arguments,
                      gboolean stops_at_operand, GError **error)
{
    g_autoptr(GOptionContext) context =
        mv_options_context_new(options, _(command->usage), command->options);
    if (command->entries)
        g_option_context_add_main_entries(context, command->entries, PACKAGE);
    g_autoptr(GString) summary = g_string_new(_(command->summary));
    if (!command->name) {
        g_string_append_printf(summary, "\n\n%s", _("Commands, each with its own --help:"));
        for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
            g_string_append_printf(summary, "\n  %-10s %s", commands[i]->name,
                                   _(commands[i]->summary));
    }
    g_option_context_set_summary(context, summary->str);
    g_option_context_set_strict_posix(context, stops_at_operand);
    if (g_option_context_parse_strv(context, arguments, error))
        return TRUE;
    mv_suggest_option(error, context);
    return FALSE;
}

static const MvCommand *find_command(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_strcmp0(name, commands[i]->name) == 0)
            return commands[i];
    }
    return &window_command;
}

/* A first word that is neither a command nor a file. */
static gboolean check_spelling(const char *word, GError **error)
{
    if (!word || find_command(word)->name || g_file_test(word, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autoptr(GString) names = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", commands[i]->name);
    g_autofree char *nearest = strpbrk(word, "./") ? NULL : mv_nearest_word(word, names->str);
    return !nearest ||
           mv_usage_error(error, _("Unknown command “%s”. Did you mean “%s”?"), word, nearest);
}

/* Other users can read a command line for as long as its process runs. */
static void hide_keys(char **argv)
{
    for (gboolean is_key = FALSE; *argv; argv++) {
        if (is_key || g_str_has_prefix(*argv, "--key=")) {
            char *key = is_key ? *argv : strchr(*argv, '=') + 1;
            memset(key, 0, strlen(key));
        }
        is_key = g_str_equal(*argv, "--key");
    }
}

static int run(MvOptions *options, char **argv, GError **error)
{
    g_auto(GStrv) leading = g_strdupv(argv);
    hide_keys(argv);
    g_set_prgname("memview");
    if (!parse(&window_command, options, &leading, TRUE, error) ||
        !check_spelling(leading[1], error))
        return MV_EXIT_BAD_INPUT;
    if (options->version) {
        printf("memview %s\n", PACKAGE_VERSION);
        return 0;
    }

    const MvCommand *command = find_command(leading[1]);
    g_auto(GStrv) arguments = g_strdupv(command->name ? leading + 1 : leading);
    g_autofree char *name = g_strjoin(" ", "memview", command->name, NULL);
    g_set_prgname(name);
    gboolean is_parsed = parse(command, options, &arguments, command->run == mv_command_run, error);
    g_set_prgname("memview");
    if (!is_parsed || !mv_options_complete(options, error) ||
        !mv_take_snapshot_operand(options, command, &arguments, error))
        return MV_EXIT_BAD_INPUT;
    if (options->connect && !(command->options & MV_OPTIONS_CONNECT))
        return mv_usage_error(error, _("“%s” does not take --connect"), name);
    if (command->run == mv_command_run)
        mv_sampling_set_environment(options);
    return command->run(options, arguments + 1 + (g_strcmp0(arguments[1], "--") == 0), error);
}

int main(int argc, char **argv)
{
    setlocale(LC_ALL, "");
    bindtextdomain(PACKAGE, LOCALEDIR);
    bind_textdomain_codeset(PACKAGE, "UTF-8");
    textdomain(PACKAGE);
    g_set_print_handler(print_unconverted);
    mv_progress_enable();
    mv_activity_observer = mv_progress_show_activity;

    g_auto(MvOptions) options;
    mv_options_init(&options);
    g_autoptr(GError) error = NULL;
    int status = argc > 0 ? run(&options, argv, &error) : MV_EXIT_BAD_INPUT;
    if (error)
        mv_print_message(error->message);
    return error ? MV_EXIT_BAD_INPUT : status;
}
