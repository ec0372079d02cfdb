#include "viewer/cli/quantities.h"

#include "common/text.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>
#include <locale.h>

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
}

static char *quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_regex_escape_string(valid, -1);
}

/* The units are taken from the formats that print them, so every translation has them. */
static char *translate_units(const char *text)
{
    const struct {
        const char *format, *unit;
    } units[] = {
        { _("%s/h"), "h" },
        { _("%.*f s"), "s" },
        { _("%ud %02u:%02u"), "d" },
        { ngettext("%lu second", "%lu seconds", 1), "s" },
        { ngettext("%lu second", "%lu seconds", 2), "s" },
        { ngettext("%lu minute", "%lu minutes", 1), "m" },
        { ngettext("%lu minute", "%lu minutes", 2), "m" },
        { ngettext("%lu hour", "%lu hours", 1), "h" },
        { ngettext("%lu hour", "%lu hours", 2), "h" },
        { ngettext("%lu day", "%lu days", 1), "d" },
        { ngettext("%lu day", "%lu days", 2), "d" },
    };
    char *result = g_utf8_make_valid(text, -1);
    for (gsize i = 0; i < G_N_ELEMENTS(units); i++) {
        g_autofree char *word = replace(units[i].format, "%[^a-z]*l?[a-z]|\\PL", "");
        g_autofree char *pattern = g_strdup_printf("(?<!\\pL)%s(?!\\pL)", word);
        g_autofree char *before = result;
        result = *word ? replace(before, pattern, units[i].unit) : g_strdup(before);
    }
    return result;
}

static gboolean has_decimal_point(void)
{
    return g_str_equal(localeconv()->decimal_point, ".");
}

/* The decimal mark of the locale becomes a point, unless it is there twice and so cannot be one. */
static char *translate_fraction(const char *text)
{
    g_autofree char *mark = quote(localeconv()->decimal_point);
    g_autofree char *pattern =
        g_strdup_printf("(?<![0-9.,])[0-9]*\\K%s(?=[0-9]+(?![0-9.,]))", mark);
    return replace(text, pattern, ".");
}

gboolean mv_is_ambiguous_number(const char *text)
{
    return g_regex_match_simple("^\\s*[1-9][0-9]{0,2}[.,][0-9]{3}(?![0-9.,])", text, G_REGEX_RAW,
                                0);
}

/* Returns NULL if it is ambiguous. Thousands are grouped only in counts, which have no prefix such
 * as M. Where fractions are not written with a point, "1.500M" and "1,500M" could each be from a
 * script or from the user, who mean different things by them. */
static char *translate_size(const char *typed)
{
    g_autofree char *text = translate_units(typed);
    g_autofree char *separator = quote(mv_thousands_separator());
    g_autofree char *grouped =
        g_strdup_printf("^\\s*[1-9][0-9]{0,2}(%s[0-9]{3})+\\s*+(?![0-9.,kmgt])", separator);
    if (g_regex_match_simple(grouped, text, G_REGEX_CASELESS, 0))
        return replace(text, separator, "");
    return has_decimal_point() || !mv_is_ambiguous_number(text) ? translate_fraction(text) : NULL;
}

gboolean mv_parse_size(const char *text, guint64 *bytes)
{
    g_autofree char *plain = translate_size(text);
    return plain && mt_text_parse_size(plain, bytes);
}

gboolean mv_parse_rate(const char *text, guint64 *bytes_per_hour)
{
    g_autofree char *plain = translate_size(text);
    return plain && mt_text_parse_rate(plain, bytes_per_hour);
}

gboolean mv_parse_count_rate(const char *text, guint64 *per_hour)
{
    g_autofree char *plain = translate_size(text);
    const char *period = plain ? plain + strspn(plain, G_CSET_DIGITS "+., \t") : NULL;
    return period && (!*period || *period == '/' || g_ascii_strncasecmp(period, "per", 3) == 0) &&
           mt_text_parse_rate(plain, per_hour);
}

/* Times are never printed in groups of thousands, and JSON has them with a point in any language.
 */
gboolean mv_parse_duration(const char *text, guint64 limit_ms, guint64 *out_ms)
{
    g_autofree char *english = translate_units(text);
    g_autofree char *plain = translate_fraction(english);
    return mt_text_parse_duration(plain, out_ms) && *out_ms < limit_ms;
}
