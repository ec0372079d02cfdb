#include "viewer/base/suggest.h"

#include <glib/gi18n.h>

enum { MAX_LETTERS = 40, LEAST_PREFIX = 3, LETTERS_PER_SLIP = 3 };

/* A slip is a letter too many, too few or wrong, or two that are swapped. */
static guint count_slips(const char *a, guint a_length, const char *b, guint b_length)
{
    guint slips[MAX_LETTERS + 1][MAX_LETTERS + 1] = { 0 };
    for (guint i = 0; i <= a_length; i++) {
        for (guint j = 0; j <= b_length; j++) {
            if (!i || !j) {
                slips[i][j] = i + j;
                continue;
            }
            slips[i][j] = MIN(MIN(slips[i - 1][j], slips[i][j - 1]) + 1,
                              slips[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                slips[i][j] = MIN(slips[i][j], slips[i - 2][j - 2] + 1);
        }
    }
    return slips[a_length][b_length];
}

/* G_MAXUINT if they are not near. */
static guint measure_distance(const char *typed, const char *word)
{
    gsize typed_length = strlen(typed), word_length = strlen(word);
    if (typed_length > MAX_LETTERS || word_length > MAX_LETTERS)
        return G_MAXUINT;
    guint slips = count_slips(typed, typed_length, word, word_length);
    gboolean is_prefix = MIN(typed_length, word_length) >= LEAST_PREFIX &&
                         (g_str_has_prefix(word, typed) || g_str_has_prefix(typed, word));
    return is_prefix || slips <= MAX(typed_length, word_length) / LETTERS_PER_SLIP ? slips
                                                                                   : G_MAXUINT;
}

char *mv_nearest_word(const char *typed, const char *words)
{
    g_autofree char *lower = g_ascii_strdown(typed, -1);
    g_auto(GStrv) list = g_strsplit(words, ", ", -1);
    const char *nearest = NULL;
    guint least = G_MAXUINT;
    for (char **word = list; *word; word++) {
        guint distance = measure_distance(lower, *word);
        nearest = distance < least ? *word : nearest;
        least = MIN(least, distance);
    }
    return g_strdup(nearest);
}

static void append_question(GError *error, const char *prefix, const char *word)
{
    g_autofree char *cause = error->message, *whole = g_strconcat(prefix, word, NULL);
    error->message = g_strdup_printf(_("%s. Did you mean “%s”?"), cause, whole);
}

void mv_suggest(GError **error, const char *typed, const char *words)
{
    g_autofree char *nearest = mv_nearest_word(typed, words);
    if (nearest && error && *error && !g_str_equal(nearest, typed))
        append_question(*error, "", nearest);
}

/* GLib gives the unknown option and the known ones only inside its messages. */
void mv_suggest_option(GError **error, GOptionContext *context)
{
    const char *start = g_error_matches(*error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION)
                            ? strstr((*error)->message, "--")
                            : NULL;
    if (!start)
        return;
    static const char letters[] = "-" G_CSET_a_2_z G_CSET_A_2_Z;
    g_autofree char *typed = g_strndup(start + 2, strspn(start + 2, letters));
    g_autofree char *help = g_option_context_get_help(context, TRUE, NULL);
    g_autoptr(GString) names = g_string_new("help");
    for (const char *next = help; (next = strstr(next, " --")); next += 3)
        g_string_append_printf(names, ", %.*s", (int)strspn(next + 3, letters), next + 3);
    g_autofree char *nearest = mv_nearest_word(typed, names->str);
    if (nearest && !g_str_equal(nearest, typed))
        append_question(*error, "--", nearest);
}
