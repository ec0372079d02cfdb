#include "viewer/cli/commands.h"
#include "viewer/cli/input-commands.h"
#include "viewer/input/open.h"
#include "viewer/report/json.h"

#include <glib/gi18n.h>

static gboolean shows_all;

static void print_json(const GPtrArray *modules, const MvCapture *capture)
{
    static const char *const verdicts[] = { "absent", "refused", "used" };
    g_autoptr(JsonObject) head = json_object_new();
    json_object_set_string_member(head, "capture", capture->path);
    MvJsonStream stream = mv_json_stream_begin(head, "modules", MV_JSON_INDENTED, stdout);
    for (guint i = 0; i < modules->len; i++) {
        const MvModuleStatus *module = modules->pdata[i];
        g_autoptr(JsonObject) item = json_object_new();
        json_object_set_string_member(item, "path", module->path);
        json_object_set_string_member(item, "arch", module->arch);
        mv_json_set_text_or_null(item, "build_id", module->build_id);
        json_object_set_boolean_member(item, "in_stacks", module->is_in_stacks);
        mv_json_set_text_or_null(item, "symbols",
                                 module->is_in_stacks ? mv_symbol_level_name(module->level) : NULL);
        mv_json_set_text_or_null(item, "file", module->file);
        mv_json_set_text_or_null(item, "warning", module->warning);
        JsonArray *tried = mv_json_set_array(item, "tried");
        for (guint j = 0; j < module->attempts->len; j++) {
            const MvAttempt *attempt = module->attempts->pdata[j];
            JsonObject *entry = mv_json_add_object(tried);
            json_object_set_string_member(entry, "path", attempt->path);
            json_object_set_string_member(entry, "verdict", verdicts[attempt->verdict]);
            json_object_set_string_member(entry, "reason", attempt->outcome);
        }
        mv_json_stream_add_object(&stream, item);
    }
    mv_json_stream_end(&stream, NULL);
}

static void print_module(const MvModuleStatus *module)
{
    static const char signs[] = "-!+";
    printf("%s: %s\n", module->path, mv_symbol_level_describe(module->level));
    if (module->build_id)
        printf(_("  %s, build id %s\n"), module->arch, module->build_id);
    else
        printf(_("  %s, no build id\n"), module->arch);
    if (module->file)
        printf(_("  Names from %s\n"), module->file);
    if (module->warning)
        printf("  %s\n", module->warning);
    for (guint i = 0; i < module->attempts->len; i++) {
        const MvAttempt *attempt = module->attempts->pdata[i];
        if (shows_all || module->level < MV_SYMBOLS_LINES || attempt->verdict != MV_VERDICT_ABSENT)
            printf("  %c %s %s\n", signs[attempt->verdict], attempt->path, attempt->outcome);
    }
    printf("\n");
}

static void print_text(const GPtrArray *modules)
{
    for (guint i = 0; i < modules->len; i++) {
        if (((const MvModuleStatus *)modules->pdata[i])->is_in_stacks)
            print_module(modules->pdata[i]);
    }
    for (guint i = 0; i < modules->len; i++) {
        const MvModuleStatus *module = modules->pdata[i];
        if (!module->is_in_stacks)
            printf(_("%s: in no stack\n"), module->path);
    }
    if (modules->len == 0)
        printf("%s\n", _("The capture has no modules."));
}

static int run(const MvOptions *options, char **operands, GError **error)
{
    if (g_strv_length(operands) != 1)
        return mv_usage_error(error, _("Name one capture file"));
    g_autoptr(MvCapture) capture = mv_capture_open(operands[0], error);
    if (!capture)
        return MV_EXIT_BAD_INPUT;
    MvSymbolPaths paths = mv_options_symbol_paths(options);
    g_autoptr(MvResolver) resolver = mv_resolver_new(capture, &paths);
    g_autoptr(GPtrArray) modules = mv_resolver_list_modules(resolver);
    if (options->json)
        print_json(modules, capture);
    else
        print_text(modules);
    mv_finish_output(stdout, NULL, error);
    return 0;
}

const MvCommand mv_modules_command = {
    .name = "modules",
    .usage = N_("FILE"),
    .summary = N_("Tell where each module’s symbols were looked for, and what was found"),
    .options = MV_OPTIONS_JSON,
    .run = run,
    .entries =
        (const GOptionEntry[]){
            { "all", 0, MV_OPTION_FLAG, &shows_all,
              N_("List absent files for modules that have their lines, too"), NULL },
            { 0 },
        },
};
