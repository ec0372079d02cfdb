#include "viewer/base/text.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <string.h>

char *mv_format_bytes(guint64 bytes)
{
    static const char *const units[] = { N_("KiB"), N_("MiB"), N_("GiB"), N_("TiB") };
    if (bytes < 1024)
        return g_strdup_printf(_("%u B"), (guint)bytes);
    double value = (double)bytes / 1024;
    gsize unit = 0;
    for (; value >= 1023.95 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1024;
    return g_strdup_printf("%.1f %s", value, _(units[unit]));
}

const char *mv_thousands_separator(void)
{
    if (*localeconv()->thousands_sep)
        return localeconv()->thousands_sep;
    return g_str_equal(localeconv()->decimal_point, ",") ? "." : ",";
}

char *mv_format_count(guint64 count)
{
    const char *separator = mv_thousands_separator();
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT, count);
    for (gssize position = (gssize)text->len - 3; position > 0; position -= 3)
        g_string_insert(text, position, separator);
    return g_string_free(text, FALSE);
}

char *mv_format_blocks(guint64 bytes, guint64 blocks)
{
    g_autofree char *size = mv_format_bytes(bytes);
    g_autofree char *count = mv_format_count(blocks);
    return g_strdup_printf(ngettext("%s in %s block", "%s in %s blocks", blocks), size, count);
}

char *mv_format_share(double share)
{
    if (share <= 0 || share >= 1)
        return g_strdup(share <= 0 ? "0%" : "100%");
    if (share < 0.0005)
        return g_strdup_printf("<%.1f%%", 0.1);
    return g_strdup_printf("%.1f%%", MIN(share * 100, 99.9));
}

char *mv_format_time(guint64 tick, guint64 step_ticks)
{
    int decimals = (step_ticks < 10) + (step_ticks < 100) + (step_ticks < 1000);
    guint seconds = tick / 1000;
    if (seconds < 120)
        return g_strdup_printf(_("%.*f s"), decimals, (double)tick / 1000);

    GString *text = g_string_new(NULL);
    guint minutes = seconds / 60, hours = minutes / 60, days = hours / 24;
    if (days)
        g_string_printf(text, _("%ud %02u:%02u"), days, hours % 24, minutes % 60);
    else if (hours)
        g_string_printf(text, "%u:%02u", hours, minutes % 60);
    else
        g_string_printf(text, "%u", minutes);
    g_string_append_printf(text, ":%02u", seconds % 60);
    if (decimals) {
        g_string_append_printf(text, "%s%03u", localeconv()->decimal_point, (guint)(tick % 1000));
        g_string_truncate(text, text->len - (3 - decimals));
    }
    return g_string_free(text, FALSE);
}

/* The length of a token such as "operator<<" or "->", whose angles are no brackets, or else 0. */
static gsize measure_operator(const char *text)
{
    static const char *const tokens[] = { "operator<=>", "operator<<", "operator>>",
                                          "operator<",   "operator>",  "->" };
    for (gsize i = 0; i < G_N_ELEMENTS(tokens); i++) {
        if (strncmp(text, tokens[i], strlen(tokens[i])) == 0)
            return strlen(tokens[i]);
    }
    return 0;
}

char *mv_shorten_function(const char *name)
{
    enum { SHORT_NAME_BYTES = 50 };
    g_autoptr(GString) out = g_string_new(NULL);
    int depth = 0, paths = 0;
    for (const char *next = name; *next && depth >= 0;) {
        gsize length = measure_operator(next);
        /* Rust's "<Type as Trait>::method" has brackets that hold no arguments. */
        gboolean opens_path = *next == '<' && (next == name || g_str_has_prefix(next, "<impl "));
        if (!length && !depth && (opens_path || (paths && *next == '>'))) {
            paths += opens_path ? 1 : -1;
            length = 1;
        }
        if (!length && *next == '<' && depth++ == 0)
            g_string_append(out, "<…");
        depth -= !length && *next == '>';
        if (depth == 0)
            g_string_append_len(out, next, (gssize)MAX(length, 1));
        next += MAX(length, 1);
    }
    return g_strdup(depth == 0 && strlen(name) > SHORT_NAME_BYTES ? out->str : name);
}

char *mv_format_duration(guint64 ticks)
{
    gulong seconds = (ticks + 500) / 1000, minutes = (seconds + 30) / 60;
    gulong hours = (minutes + 30) / 60, days = (hours + 12) / 24, years = (days + 182) / 365;
    if (seconds < 120)
        return g_strdup_printf(ngettext("%lu second", "%lu seconds", seconds), seconds);
    if (minutes < 120)
        return g_strdup_printf(ngettext("%lu minute", "%lu minutes", minutes), minutes);
    if (hours < 72)
        return g_strdup_printf(ngettext("%lu hour", "%lu hours", hours), hours);
    if (days < 1000)
        return g_strdup_printf(ngettext("%lu day", "%lu days", days), days);
    return g_strdup_printf(ngettext("%lu year", "%lu years", years), years);
}

char *mv_make_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        GUnicodeType type = g_unichar_type(character);
        if (type == G_UNICODE_CONTROL)
            g_string_append_printf(out, "\\x%02x", character);
        else if (type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR ||
                 type == G_UNICODE_PARAGRAPH_SEPARATOR)
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
    }
    return g_string_free(out, FALSE);
}

char *mv_escape_bytes(const guint8 *bytes, gsize size)
{
    GString *text = g_string_new(NULL);
    for (gsize i = 0; i < size; i++) {
        if (bytes[i] == '"' || bytes[i] == '\\')
            g_string_append_printf(text, "\\%c", bytes[i]);
        else
            g_string_append_printf(text, g_ascii_isprint(bytes[i]) ? "%c" : "\\x%02x", bytes[i]);
    }
    return g_string_free(text, FALSE);
}
