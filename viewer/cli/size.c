#include "viewer/cli/size.h"

#include <string.h>

/* A comma stands only between groups of three digits, so "1,5M" is refused and not misread. */
#define SIZE_PATTERN                                                          \
    "^\\s*([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{3})+)\\s*" \
    "(?:([kmgt])i?)?(?:b|bytes?)?\\s*"
#define PERIOD_PATTERN "(?:(?:/|per\\s)\\s*(s|sec|second|m|min|minute|h|hr|hour|d|day|w|week)\\s*)?"

static double hours_in(char period)
{
    switch (period) {
    case 's':
        return 1.0 / 3600;
    case 'm':
        return 1.0 / 60;
    case 'd':
        return 24;
    case 'w':
        return 7 * 24;
    default:
        return 1;
    }
}

static char fetch_letter(const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    return g_ascii_tolower(text ? *text : '\0');
}

static gboolean parse(const char *pattern, const char *text, guint64 *out)
{
    static const char units[] = "kmgt";
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return FALSE;
    g_autofree char *number = g_match_info_fetch(match, 1);
    g_auto(GStrv) groups = g_strsplit(number, ",", -1);
    g_autofree char *digits = g_strjoinv("", groups);
    double value = g_ascii_strtod(digits, NULL);
    char unit = fetch_letter(match, 2);
    if (unit)
        value *= (double)(G_GUINT64_CONSTANT(1) << 10 * (strchr(units, unit) - units + 1));
    value = value / hours_in(fetch_letter(match, 3)) + 1e-6;
    if (value >= 0x1p63)
        return FALSE;
    *out = (guint64)value;
    return TRUE;
}

gboolean mv_parse_size(const char *text, guint64 *bytes)
{
    return parse(SIZE_PATTERN "$", text, bytes);
}

gboolean mv_parse_rate(const char *text, guint64 *bytes_per_hour)
{
    return parse(SIZE_PATTERN PERIOD_PATTERN "$", text, bytes_per_hour);
}
