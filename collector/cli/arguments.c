#include "collector/cli/arguments.h"

#include "collector/base/notices.h"
#include "collector/cli/variables.h"
#include "common/format.h"
#include "common/text.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char help[] =
    "Usage: memtraced [OPTION...]                   collect, in the foreground\n"
    "       memtraced inspect [-o FILE] PID|NAME    read a running process's heap as it is\n"
    "       memtraced attach [OPTION...] PID|NAME   trace a running process from now on\n"
    "       memtraced detach PID|NAME               stop tracing it\n"
    "       memtraced run [OPTION...] -- COMMAND... run COMMAND traced; return its status\n"
    "       memtraced status                        show the collectors and snapshots\n"
    "       memtraced scan                          scan their processes for leaks now\n"
    "       memtraced stopping PID                  scan a service that is about to be stopped\n"
    "       memtraced mark [LABEL]                  set a mark in their processes\n"
    "       memtraced dump [OPTION...] [SNAPSHOT]   write a new snapshot, or a saved one\n"
    "       memtraced selftest [-- COMMAND...]      say what works on this device\n"
    "       memtraced --stdio                       serve a viewer on standard input and output\n"
    "\n"
    "Collects what libmemtrace.so records, for memview.\n"
    "\n"
    "  -o, --output FILE      record or dump to FILE, and don't listen unless told to\n"
    "      --listen ADDRESS   [IP-ADDRESS][:PORT] or off (default: every address, port 7734)\n"
    "      --listen-early     listen on that address even if it is not up yet\n"
    "      --allow-user USER  also serve this user's programs: a name, an id or all\n"
    "      --base64           dump as text, for a serial console\n" MT_PERF_HELP
    "  -h, --help             show this\n"
    "      --version          show the version\n"
    "\n"
    "MEMTRACE_OUTPUT and MEMTRACE_LISTEN stand in for the first two. MEMTRACE_KEY sets the key\n"
    "that viewers need, MEMTRACE_STATE the folder that keeps it and the snapshots, and\n"
    "MEMTRACE_MEMORY the most memory to use. Given an output or an address, a command goes to\n"
    "that collector alone.\n";

__attribute__((format(printf, 1, 2), noreturn)) static void refuse(const char *format, ...)
{
    char text[MT_NOTICE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    mt_notice("%s", text);
    exit(MT_EXIT_USAGE);
}

static void refuse_if(const char *problem)
{
    if (problem)
        refuse("%s", problem);
}

static bool parse_id(const char *text, char terminator, uid_t *out)
{
    uint64_t id;
    if (!mt_text_read_number(&text, 10, &id) || *text != terminator || id > UINT32_MAX)
        return false;
    *out = (uid_t)id;
    return true;
}

/* Reads the file itself, since getpwnam() does not work in a static glibc program. */
static bool find_user(const char *name, uid_t *out)
{
    FILE *users = fopen("/etc/passwd", "re");
    size_t length = strlen(name);
    bool found = false;
    for (char line[1024]; users && !found && fgets(line, sizeof line, users);) {
        bool is_named = strncmp(line, name, length) == 0 && line[length] == ':';
        const char *id = is_named ? strchr(&line[length + 1], ':') : NULL;
        found = id && parse_id(id + 1, ':', out);
    }
    if (users)
        fclose(users);
    return found;
}

static void allow_user(const char *user, MtOptions *out)
{
    if (strcmp(user, "all") == 0) {
        out->allows_everyone = true;
        return;
    }
    if (out->allowed_count == MT_MAX_ALLOWED_USERS)
        refuse("--allow-user can be given %d times at most", MT_MAX_ALLOWED_USERS);
    uid_t *id = &out->allowed_users[out->allowed_count++];
    if (!parse_id(user, '\0', id) && !find_user(user, id))
        refuse("--allow-user: there is no user %s", user);
}

/* The same spelling as the shim's, since the collector's name comes from it. */
static void set_output(const char *path, MtOptions *out)
{
    MtWriter text = mt_writer(out->output, sizeof out->output);
    char folder[PATH_MAX];
    if (*path != '/' && getcwd(folder, sizeof folder))
        mt_text_join(&text, folder, folder[1] ? "/" : "", NULL);
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    mt_text_add(&text, path);
}

static bool takes_process(MtMode mode)
{
    return mode == MT_MODE_INSPECT || mode == MT_MODE_ATTACH || mode == MT_MODE_DETACH;
}

static void parse_flags(int argc, char **argv, const char **output, MtOptions *out)
{
    static const struct option flags[] = {
        { "output", required_argument, NULL, 'o' },
        { "listen", required_argument, NULL, 'l' },
        { "allow-user", required_argument, NULL, 'u' },
        { "listen-early", no_argument, NULL, 'e' },
        { "base64", no_argument, NULL, 'b' },
        { "stdio", no_argument, NULL, 'i' },
        { "started-by-shim", no_argument, NULL, 's' },
        MT_PERF_OPTIONS,
        { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, 'v' },
        { 0 },
    };
    bool writes_once = out->mode == MT_MODE_DUMP || out->mode == MT_MODE_INSPECT;
    const char *letters = writes_once || takes_process(out->mode) ? ":o:h" : "+:o:h";
    opterr = 0;
    for (int flag, at = optind; (flag = getopt_long(argc, argv, letters, flags, NULL)) != -1;
         at = optind) {
        switch (flag) {
        case 'o':
            if (!*optarg)
                refuse("the output file's name is empty");
            *(writes_once ? &out->dump_path : output) = optarg;
            break;
        case 'l':
            out->listen_text = optarg;
            break;
        case 'u':
            allow_user(optarg, out);
            break;
        case 'e':
            out->listens_early = true;
            break;
        case 'b':
            if (out->mode != MT_MODE_DUMP)
                refuse("--base64 goes with memtraced dump");
            out->dumps_text = true;
            break;
        case 'i':
            if (out->mode != MT_MODE_FOREGROUND)
                refuse("--stdio goes with no command");
            out->mode = MT_MODE_STDIO;
            out->ask = MT_ASK_TO_VIEW;
            break;
        case MT_OPTION_CPU ... MT_OPTION_ALLOW_EVENTS:
            refuse_if(mt_perf_settings_set(&out->perf, flag, optarg));
            break;
        case 's':
            out->mode = MT_MODE_STARTED_BY_SHIM;
            break;
        case 'h':
        case 'v':
            fputs(flag == 'h' ? help : "memtraced " PACKAGE_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        case ':':
            refuse("%s needs a value", argv[at]);
        default:
            refuse("there is no option %s; try memtraced --help", argv[at]);
        }
    }
}

static void parse_command_word(const char *word, MtOptions *out)
{
    static const struct {
        const char *word;
        MtMode mode;
        MtAsk ask;
    } commands[] = {
        { "inspect", MT_MODE_INSPECT, 0 },
        { "attach", MT_MODE_ATTACH, 0 },
        { "detach", MT_MODE_DETACH, 0 },
        { "run", MT_MODE_RUN, 0 },
        { "status", MT_MODE_ASK, MT_ASK_FOR_STATUS },
        { "scan", MT_MODE_ASK, MT_ASK_FOR_SCAN },
        { "stopping", MT_MODE_ASK, MT_ASK_BEFORE_STOP },
        { "mark", MT_MODE_ASK, MT_ASK_FOR_MARK },
        { "dump", MT_MODE_DUMP, MT_ASK_FOR_DUMP },
        { "selftest", MT_MODE_SELFTEST, 0 },
    };
    for (size_t i = 0; word && i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(word, commands[i].word) == 0) {
            out->mode = commands[i].mode;
            out->ask = commands[i].ask;
            optind = 2;
        }
    }
}

static bool is_pid(const char *text)
{
    uint64_t pid;
    return text && strlen(text) < MT_MAX_LABEL_BYTES && mt_text_read_number(&text, 10, &pid) &&
           !*text && pid && pid <= INT32_MAX;
}

static void parse_operands(char **words, MtOptions *out)
{
    if (out->ask == MT_ASK_BEFORE_STOP && !is_pid(*words))
        refuse("stopping needs the number of a process: memtraced stopping PID");
    if (takes_process(out->mode) && (!*words || !**words))
        refuse("which process? Give its number or its name");
    if (out->ask == MT_ASK_BEFORE_STOP || takes_process(out->mode))
        out->operand = *words++;
    if ((out->ask == MT_ASK_FOR_MARK || out->ask == MT_ASK_FOR_DUMP) && *words)
        out->operand = *words++;
    if (out->ask == MT_ASK_FOR_MARK && out->operand && strlen(out->operand) > MT_MAX_LABEL_BYTES)
        refuse("a label can have %d bytes at most", MT_MAX_LABEL_BYTES);
    out->command = words;
    if (out->mode == MT_MODE_RUN && !*words)
        refuse("run needs a command: memtraced run [-o FILE] -- COMMAND...");
    if (out->mode != MT_MODE_RUN && out->mode != MT_MODE_SELFTEST && *words)
        refuse("%s is not expected here; try memtraced --help", *words);
}

void mt_arguments_parse(int argc, char **argv, MtOptions *out)
{
    *out = (MtOptions){ .listen_text = getenv("MEMTRACE_LISTEN") };
    parse_command_word(argc > 1 ? argv[1] : NULL, out);
    if (out->mode == MT_MODE_FOREGROUND || out->mode == MT_MODE_RUN)
        mt_notices_log_too();
    const char *output = getenv("MEMTRACE_OUTPUT");
    parse_flags(argc, argv, &output, out);
    parse_operands(&argv[optind], out);

    if (output && *output)
        set_output(output, out);
    if (!mt_listen_parse(out->listen_text, *out->output, &out->listen)) {
        if (out->mode != MT_MODE_STARTED_BY_SHIM) /* The shim has said so. */
            refuse("cannot listen on %s: expected [IP-ADDRESS][:PORT] or off", out->listen_text);
        out->listen.off = true;
    }
    out->names_collector = *out->output || (out->listen_text && *out->listen_text);
    if (out->ask)
        return;
    mt_variables_read(out);
    const char *problem = mt_perf_settings_finish(&out->perf, out->mode == MT_MODE_STARTED_BY_SHIM);
    if (problem && out->mode == MT_MODE_STARTED_BY_SHIM)
        mt_notice("%s", problem);
    else
        refuse_if(problem);
}
