#include "viewer/cli/duration.h"

static const struct {
    const char *names;
    double ms;
} units[] = {
    { " w week weeks ", 6.048e8 },          { " d day days ", 8.64e7 },
    { " h hr hrs hour hours ", 3.6e6 },     { " m min mins minute minutes ", 6e4 },
    { " s sec secs second seconds ", 1e3 }, { " ms msec millisecond milliseconds ", 1 },
};

enum { DAYS = 1, SIXTY = 60 };

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

static gboolean read_number(const char **text, double *out)
{
    char *end;
    *out = g_ascii_strtod(*text, &end);
    gboolean is_number = end != *text && *out >= 0;
    *text = end;
    return is_number;
}

/* Returns G_N_ELEMENTS(units) unless it is `first` or a later one. */
static gsize read_unit(const char **text, gsize first)
{
    gsize length = strspn(*text, G_CSET_a_2_z G_CSET_A_2_Z);
    g_autofree char *word = g_ascii_strdown(*text, (gssize)length);
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    *text = skip_spaces(*text + length);
    while (first < G_N_ELEMENTS(units) && !strstr(units[first].names, spaced))
        first++;
    return first;
}

/* The rest of "M:SS" or "H:MM:SS". */
static gboolean read_clock(const char *text, double *seconds)
{
    for (int fields = 1; fields < 3 && *text == ':'; fields++) {
        double part;
        text++;
        if (!read_number(&text, &part) || part >= SIXTY)
            return FALSE;
        *seconds = *seconds * SIXTY + part;
    }
    return !*skip_spaces(text);
}

gboolean mv_parse_duration(const char *text, guint64 limit_ms, guint64 *out_ms)
{
    double ms = 0;
    gsize unit = 0; /* The largest that may still come. */
    do {
        double number;
        if (!read_number(&text, &number))
            return FALSE;
        if ((!unit && !*skip_spaces(text)) || (unit <= DAYS + 1 && *text == ':')) {
            if (!read_clock(text, &number))
                return FALSE;
            ms += number * 1e3;
            break;
        }
        text = skip_spaces(text);
        unit = read_unit(&text, unit);
        if (unit == G_N_ELEMENTS(units))
            return FALSE;
        ms += number * units[unit++].ms;
    } while (*text);
    if (ms >= (double)limit_ms)
        return FALSE;
    *out_ms = (guint64)(ms + 0.5); // NOLINT(bugprone-incorrect-roundings)
    return TRUE;
}
