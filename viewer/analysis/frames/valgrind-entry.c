#include "viewer/analysis/frames/valgrind-entry.h"

#include "viewer/symbols/names.h"

#include <glib/gi18n.h>

typedef enum { ANY_FRAMES, FUNCTION, OBJECT, SOURCE } LocationKind;

typedef struct {
    LocationKind kind;
    char *pattern;
    char *demangled;    /* For a function's mangled name; or NULL. */
    gboolean is_prefix; /* `demangled` is only the start of a name. */
    guint64 line;       /* 0: any. */
} Location;

struct MvValgrindEntry {
    char *name;
    gboolean has_kind;
    gboolean is_leak;
    guint classes;     /* Bit n: MtLeakClass n. */
    GArray *locations; /* Location, the innermost first. */
};

/* The frames that an entry is held against. Valgrind's innermost is the allocating function, which
 * our stacks lack unless it is operator new. */
typedef struct {
    MtAllocator allocator;
    gboolean is_new;
    const MvStackFrame *callers;
    guint caller_count;
} Stack;

static void clear_location(gpointer data)
{
    Location *location = data;
    g_free(location->pattern);
    g_free(location->demangled);
}

MvValgrindEntry *mv_valgrind_entry_new(void)
{
    MvValgrindEntry *self = g_atomic_rc_box_new0(MvValgrindEntry);
    self->classes = G_MAXUINT;
    self->locations = g_array_new(FALSE, FALSE, sizeof(Location));
    g_array_set_clear_func(self->locations, clear_location);
    return self;
}

MvValgrindEntry *mv_valgrind_entry_ref(MvValgrindEntry *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear_entry(gpointer data)
{
    MvValgrindEntry *self = data;
    g_free(self->name);
    g_array_unref(self->locations);
}

void mv_valgrind_entry_unref(MvValgrindEntry *self)
{
    g_atomic_rc_box_release_full(self, clear_entry);
}

const char *mv_valgrind_entry_leak_name(const MvValgrindEntry *self)
{
    return self->is_leak ? self->name : NULL;
}

/* What follows "KEY:", or NULL. */
static const char *after_key(const char *line, const char *key)
{
    if (g_ascii_strncasecmp(line, key, strlen(key)) != 0)
        return NULL;
    line += strlen(key);
    line += strspn(line, " ");
    return *line == ':' ? line + 1 + strspn(line + 1, " ") : NULL;
}

static GStrv split_list(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    GStrv words = g_strsplit(lower, ",", -1);
    for (char **word = words; *word; word++)
        g_strstrip(*word);
    return words;
}

static const char *read_kind(MvValgrindEntry *self, const char *line)
{
    const char *colon = strchr(line, ':');
    if (!colon || after_key(line, "fun") || after_key(line, "obj") || after_key(line, "src"))
        return _("an entry needs a name and then a kind, such as Memcheck:Leak");
    g_autofree char *before = g_strndup(line, colon - line);
    g_auto(GStrv) tools = split_list(before);
    self->has_kind = TRUE;
    self->is_leak = g_strv_contains((const char *const *)tools, "memcheck") &&
                    g_ascii_strcasecmp(colon + 1 + strspn(colon + 1, " "), "leak") == 0;
    return NULL;
}

static const char *read_classes(MvValgrindEntry *self, const char *text)
{
    static const struct {
        const char *word;
        guint classes;
    } kinds[] = {
        { "definite", 1U << MT_LEAK_DIRECT },
        { "indirect", 1U << MT_LEAK_INDIRECT },
        { "possible", 1U << MT_LEAK_INTERIOR },
        { "reachable", 0 },
        { "none", 0 },
        { "all", G_MAXUINT },
    };
    const char *problem = _("the kinds are definite, indirect, possible, reachable, all and none");
    g_auto(GStrv) words = split_list(text);
    self->classes = 0;
    for (char **word = words; *word; word++) {
        gsize i = 0;
        while (i < G_N_ELEMENTS(kinds) && !g_str_equal(*word, kinds[i].word))
            i++;
        if (i == G_N_ELEMENTS(kinds))
            return problem;
        self->classes |= kinds[i].classes;
    }
    return *words ? NULL : problem;
}

/* Frames have only demangled names, and a pattern cannot be demangled. But most patterns are
 * scopes and a name that a star ends, such as "_ZN3app5Cache3add*" or "_ZN3app5Cache3addE*". */
static char *demangle_prefix(const char *pattern, gboolean *is_prefix)
{
    g_autoptr(GString) name = g_string_new(NULL);
    const char *at = pattern + strlen("_Z");
    gboolean is_nested = *at == 'N';
    for (at += strspn(at, "NKL"); g_ascii_isdigit(*at) || g_str_has_prefix(at, "St");) {
        g_string_append(name, name->len ? "::" : "");
        if (*at == 'S') {
            g_string_append(name, "std");
            at += 2;
            continue;
        }
        char *start;
        guint64 length = g_ascii_strtoull(at, &start, 10);
        gsize known = MIN(length, strcspn(start, "*?"));
        g_string_append_len(name, start, (gssize)known);
        at = start + known;
        *is_prefix = known < length;
    }
    if (is_nested && *at == 'E') {
        g_string_append_c(name, '(');
        *is_prefix = TRUE;
        at++;
    }
    return name->len && g_str_equal(at, "*") ? g_strdup(name->str) : NULL;
}

static void demangle(Location *location)
{
    if (!g_str_has_prefix(location->pattern, "_Z"))
        return;
    if (strpbrk(location->pattern, "*?")) {
        location->demangled = demangle_prefix(location->pattern, &location->is_prefix);
        return;
    }
    MvNames *names = mv_names_new();
    location->demangled = g_strdup(mv_names_demangle(names, location->pattern));
    mv_names_free(names);
}

static const char *read_location(MvValgrindEntry *self, const char *line)
{
    Location location = { .kind = ANY_FRAMES };
    const char *pattern = "";
    if (!g_str_equal(line, "...")) {
        location.kind = (pattern = after_key(line, "fun"))   ? FUNCTION
                        : (pattern = after_key(line, "obj")) ? OBJECT
                                                             : SOURCE;
        if (!pattern && !(pattern = after_key(line, "src")))
            return _("a frame is written fun:NAME, obj:PATH, src:FILE or ...");
        if (!*pattern)
            return _("the pattern is missing");
    }
    location.pattern = g_strdup(pattern);
    char *colon = location.kind == SOURCE ? strrchr(location.pattern, ':') : NULL;
    if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT, &location.line, NULL))
        *colon = '\0';
    if (location.kind == FUNCTION)
        demangle(&location);
    g_array_append_val(self->locations, location);
    return NULL;
}

static guint count_named_frames(const MvValgrindEntry *self)
{
    guint count = 0;
    for (guint i = 0; i < self->locations->len; i++)
        count += g_array_index(self->locations, Location, i).kind != ANY_FRAMES;
    return count;
}

const char *mv_valgrind_entry_add_line(MvValgrindEntry *self, const char *line)
{
    if (g_str_equal(line, "{"))
        return _("the entry before this has no closing brace");
    if (g_str_equal(line, "}")) {
        return self->has_kind && (!self->is_leak || count_named_frames(self))
                   ? NULL
                   : _("an entry needs a name, a kind and a frame that is not ...");
    }
    if (!self->name) {
        self->name = g_strdup(line);
        return NULL;
    }
    if (!self->has_kind)
        return read_kind(self, line);
    if (!self->is_leak)
        return NULL;
    const char *kinds = after_key(line, "match-leak-kinds");
    return kinds ? read_classes(self, kinds) : read_location(self, line);
}

static gboolean matches_function(const Location *location, const MvFrame *frame)
{
    if (!frame->has_symbol)
        return g_pattern_match_simple(location->pattern, "???");
    if (!location->demangled)
        return g_pattern_match_simple(location->pattern, frame->name);
    if (!g_str_has_prefix(frame->name, location->demangled))
        return FALSE;
    char next = frame->name[strlen(location->demangled)];
    return location->is_prefix || !next || strchr("(<:[", next);
}

static gboolean matches_frame(const Location *location, const MvFrame *frame)
{
    if (location->kind == FUNCTION)
        return matches_function(location, frame);
    if (location->kind == OBJECT)
        return g_pattern_match_simple(location->pattern,
                                      frame->module_path ? frame->module_path : "???");
    if (!frame->file || (location->line && location->line != frame->line))
        return FALSE;
    const char *slash = strrchr(frame->file, '/');
    return g_pattern_match_simple(location->pattern, slash ? slash + 1 : frame->file);
}

static gboolean matches_allocator(const MvValgrindEntry *self, const Location *location,
                                  const Stack *stack)
{
    if (location->kind != FUNCTION) {
        return location->kind == OBJECT &&
               (strstr(location->pattern, "vgpreload") || g_str_equal(location->pattern, "*"));
    }
    /* new[] ends in a jump to new, so a stack does not tell the forms apart. */
    if (stack->is_new) {
        return g_str_has_prefix(location->pattern, "_Znw") ||
               g_str_has_prefix(location->pattern, "_Zna") ||
               g_pattern_match_simple(location->pattern, "_Znwm");
    }
    if (stack->allocator)
        return g_pattern_match_simple(location->pattern, mt_allocator_name(stack->allocator));
    /* Where the capture does not tell, the entry's other frames decide. */
    for (MtAllocator any = MT_ALLOCATOR_MALLOC; any < MT_ALLOCATORS; any++) {
        if (g_pattern_match_simple(location->pattern, mt_allocator_name(any)))
            return count_named_frames(self) > 1;
    }
    return FALSE;
}

guint mv_count_operators_new(const GArray *stack)
{
    guint count = 0;
    while (count < stack->len &&
           g_str_has_prefix(g_array_index(stack, MvStackFrame, count).frame->name, "operator new"))
        count++;
    return count;
}

/* The entry must match the innermost frames. After a mismatch, the latest "..." takes one more. */
gboolean mv_valgrind_entry_matches(const MvValgrindEntry *self, MtLeakClass class,
                                   MtAllocator allocator, const GArray *frames)
{
    if (!(self->classes >> class & 1))
        return FALSE;
    guint skipped = mv_count_operators_new(frames);
    const Stack stack = { allocator, skipped > 0, &g_array_index(frames, MvStackFrame, skipped),
                          frames->len - skipped };
    guint next = 0, depth = 0, resume_next = 0, resume_depth = 0;
    while (next < self->locations->len) {
        const Location *location = &g_array_index(self->locations, Location, next++);
        if (location->kind == ANY_FRAMES) {
            resume_next = next;
            resume_depth = depth;
            continue;
        }
        if (depth > stack.caller_count)
            return FALSE;
        if (depth ? matches_frame(location, stack.callers[depth - 1].frame)
                  : matches_allocator(self, location, &stack)) {
            depth++;
        } else if (resume_next) {
            next = resume_next;
            depth = ++resume_depth;
        } else {
            return FALSE;
        }
    }
    return TRUE;
}
