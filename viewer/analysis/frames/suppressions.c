#include "viewer/analysis/frames/suppressions.h"

#include "viewer/base/text-file.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>
#include <stdio.h>

enum { MAX_QUOTED_CHARACTERS = 60 };

struct MvSuppressions {
    GArray *rules; /* MvSuppression */
};

/* musl's loader is not among them, since it is all of its libc too. */
static const char *const loader[] = { "^ld-linux", "^ld.so",     "^ld64.so",
                                      "^ld-2.",    "^ld-uClibc", NULL };
static const char *const libc[] = { "^libc.so", "^libc-2.", NULL };
static const char *const libgcc[] = { "^libgcc_s.so", NULL };
static const char *const libcxx[] = { "^libstdc++.so", "^libc++abi.so", NULL };

/* Memory that a runtime takes for itself, and that no program can free. */
static const struct {
    const char *function;
    const char *const *modules;
} built_in[] = {
    { "^_dl_allocate_tls", loader },        { "_tls_get_addr$", loader },
    { "^__cxa_thread_atexit_impl$", libc }, { "^__emutls_get_address$", libgcc },
    { "^__cxa_get_globals$", libcxx },      { "^_GLOBAL__sub_I_eh_alloc", libcxx },
};

static void clear_rule(gpointer data)
{
    MvSuppression *rule = data;
    g_free(rule->pattern);
    g_clear_pointer(&rule->entry, mv_valgrind_entry_unref);
    g_clear_pointer(&rule->file, g_ref_string_release);
}

MvSuppressions *mv_suppressions_new(void)
{
    MvSuppressions *self = g_atomic_rc_box_new(MvSuppressions);
    self->rules = g_array_new(FALSE, FALSE, sizeof(MvSuppression));
    g_array_set_clear_func(self->rules, clear_rule);
    return self;
}

static void clear_suppressions(gpointer data)
{
    g_array_unref(((MvSuppressions *)data)->rules);
}

MvSuppressions *mv_suppressions_ref(MvSuppressions *self)
{
    return g_atomic_rc_box_acquire(self);
}

void mv_suppressions_unref(MvSuppressions *self)
{
    g_atomic_rc_box_release_full(self, clear_suppressions);
}

void mv_suppressions_add_built_in(MvSuppressions *self)
{
    for (gsize i = 0; i < G_N_ELEMENTS(built_in); i++) {
        MvSuppression rule = { g_strdup(built_in[i].function), .modules = built_in[i].modules };
        g_array_append_val(self->rules, rule);
    }
}

/* A byte order mark can be on any line of files that were joined. */
static gboolean is_blank(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return g_unichar_isspace(character) || character == 0xfeff || character == 0x200b ||
           character == 0x1a;
}

static char *trim(char *text)
{
    while (*text && is_blank(text))
        text = g_utf8_next_char(text);
    for (char *end = text + strlen(text); end > text && is_blank(g_utf8_prev_char(end));) {
        end = g_utf8_prev_char(end);
        *end = '\0';
    }
    return text;
}

/* A "#" inside a word is part of a name, such as "{lambda()#1}". */
static void cut_comment(char *line)
{
    for (char *at = line; (at = strchr(at, '#')); at++) {
        if (at == line || is_blank(g_utf8_prev_char(at))) {
            *at = '\0';
            return;
        }
    }
}

/* Returns NULL, or what is wrong with the line. */
static const char *parse_rule(char *line, char **pattern)
{
    if (*line == '{')
        return _("a brace must be on a line of its own");
    char *colon = g_ascii_strncasecmp(line, "leak", 4) == 0 ? trim(line + 4) : "";
    if (*colon != ':')
        return _("a rule is written leak:PATTERN");
    *pattern = trim(colon + 1);
    if (!**pattern)
        return _("the pattern is missing");
    return strlen(*pattern) > MV_MAX_PATTERN_BYTES ? _("the pattern is longer than 4,096 bytes")
                                                   : NULL;
}

void mv_suppressions_add_copy(MvSuppressions *self, const MvSuppression *rule)
{
    MvSuppression copy = {
        .pattern = g_strdup(rule->pattern),
        .entry = rule->entry ? mv_valgrind_entry_ref(rule->entry) : NULL,
        .file = g_ref_string_acquire(rule->file),
        .line = rule->line,
    };
    g_array_append_val(self->rules, copy);
}

typedef struct {
    MvSuppressions *rules;
    char *file;
    guint line;
    MvValgrindEntry *entry; /* Between its braces. */
    guint entry_line;
} Parser;

static const char *add_to_entry(Parser *parser, char *line)
{
    if (strlen(line) > MV_MAX_PATTERN_BYTES)
        return _("the pattern is longer than 4,096 bytes");
    g_autofree char *printable = mv_make_printable(g_strdelimit(line, "\t", ' '));
    const char *problem = mv_valgrind_entry_add_line(parser->entry, printable);
    if (problem || !g_str_equal(line, "}"))
        return problem;
    g_autoptr(MvValgrindEntry) entry = g_steal_pointer(&parser->entry);
    MvSuppression rule = { .pattern = (char *)mv_valgrind_entry_leak_name(entry),
                           .entry = entry,
                           .file = parser->file,
                           .line = parser->entry_line };
    if (rule.pattern)
        mv_suppressions_add_copy(parser->rules, &rule);
    return NULL;
}

static const char *add_line(Parser *parser, char *line)
{
    if (parser->entry)
        return add_to_entry(parser, line);
    if (g_str_equal(line, "{")) {
        parser->entry = mv_valgrind_entry_new();
        parser->entry_line = parser->line;
        return NULL;
    }
    char *pattern = NULL;
    const char *problem = parse_rule(line, &pattern);
    if (!problem) {
        g_autofree char *printable = mv_make_printable(pattern);
        MvSuppression rule = { .pattern = printable, .file = parser->file, .line = parser->line };
        mv_suppressions_add_copy(parser->rules, &rule);
    }
    return problem;
}

static gboolean refuse(const char *file, guint number, const char *problem, const char *line,
                       GError **error)
{
    g_autofree char *quoted =
        g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), MAX_QUOTED_CHARACTERS));
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _("%s:%u: %s, in “%s”"), file, number,
                problem, quoted);
    return FALSE;
}

static gboolean add_lines(Parser *parser, char *text, GError **error)
{
    for (char *line = text, *next; *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        parser->line++;
        cut_comment(line);
        line = trim(line);
        const char *problem = *line ? add_line(parser, line) : NULL;
        if (problem)
            return refuse(parser->file, parser->line, problem, line, error);
    }
    return !parser->entry ||
           refuse(parser->file, parser->entry_line, _("the closing brace is missing"), "{", error);
}

gboolean mv_suppressions_add_text(MvSuppressions *self, const char *text, const char *file,
                                  GError **error)
{
    g_autofree char *printable = mv_make_printable(file);
    g_autoptr(GRefString) name = g_ref_string_new(printable);
    g_autofree char *copy = g_strdup(text);
    Parser parser = { .rules = self, .file = name };
    gboolean is_read = add_lines(&parser, copy, error);
    g_clear_pointer(&parser.entry, mv_valgrind_entry_unref);
    return is_read;
}

gboolean mv_suppressions_add_file(MvSuppressions *self, const char *path, GError **error)
{
    g_autofree char *text = mv_text_file_read(path, error);
    return text && mv_suppressions_add_text(self, text, path, error);
}

guint mv_suppressions_count(const MvSuppressions *self)
{
    return self->rules->len;
}

const MvSuppression *mv_suppressions_get(const MvSuppressions *self, guint index)
{
    return &g_array_index(self->rules, MvSuppression, index);
}
