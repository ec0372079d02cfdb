/* The parsers of sizes, rates and durations in text.h. They use no floating point, which a device
 * may lack. */
#include "common/divide.h"
#include "common/text.h"

typedef enum { WEEKS, DAYS, HOURS, MINUTES, SECONDS, MILLISECONDS, NO_UNIT } TimeUnit;

static const struct {
    uint32_t ms;
    char names[36];
} time_units[] = {
    [WEEKS] = { 604800000, "w week weeks" },
    [DAYS] = { 86400000, "d day days" },
    [HOURS] = { 3600000, "h hr hrs hour hours" },
    [MINUTES] = { 60000, "m min mins minute minutes" },
    [SECONDS] = { 1000, "s sec secs second seconds" },
    [MILLISECONDS] = { 1, "ms msec millisecond milliseconds" },
};

enum { US_PER_MS = 1000, US_PER_SECOND = 1000000, SIXTY = 60, MAX_EXPONENT = 999 };

/* The number `digits` / 10^`places`. */
typedef struct {
    uint64_t digits;
    int places;
} Decimal;

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_space(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static void skip_spaces(const char **text)
{
    while (is_space(**text))
        ++*text;
}

/* Skips `word` in either case, if it comes next. It is in lower case, and a space ends it. */
static bool skip_word(const char **text, const char *word)
{
    const char *next = *text;
    for (; *word && *word != ' '; word++) {
        if ((*next++ | 0x20) != *word)
            return false;
    }
    *text = next;
    return true;
}

/* Sets `*total` to `*total` * `factor` + `addend`. Returns false if that does not fit. */
static __attribute__((noinline)) bool multiply_add(uint64_t *total, uint64_t factor,
                                                   uint64_t addend)
{
    return !__builtin_mul_overflow(*total, factor, total) &&
           !__builtin_add_overflow(*total, addend, total);
}

/* Reads "12", "12.", "1.5" or ".5". */
static bool read_decimal(const char **text, Decimal *out)
{
    *out = (Decimal){ 0 };
    bool lacks_whole_part = **text == '.' && is_digit((*text)[1]);
    if (!lacks_whole_part && !mt_text_read_number(text, 10, &out->digits))
        return false;
    if (**text != '.')
        return true;
    while (is_digit(*++*text)) {
        /* Digits beyond the eighteenth are too small to matter. */
        if (out->digits < UINT64_MAX / 100 && out->places < MAX_EXPONENT) {
            multiply_add(&out->digits, 10, (unsigned)(**text - '0'));
            out->places++;
        }
    }
    return true;
}

/* Multiplies by a `unit` of up to 2^60, and rounds down. Uses `number` up. */
static bool scale(Decimal *number, uint64_t unit, uint64_t *out)
{
    uint64_t fraction = 0;
    for (; number->places > 0; number->places--) {
        fraction += mt_divide(&number->digits, 10) * unit;
        mt_divide(&fraction, 10);
    }
    for (; number->places < 0; number->places++) {
        if (!multiply_add(&number->digits, 10, 0))
            return false;
    }
    *out = number->digits;
    return multiply_add(out, unit, fraction);
}

/* A comma stands only between groups of three digits, so "1,5M" is refused and not misread. */
static bool read_grouped_decimal(const char **text, Decimal *out)
{
    const char *start = *text;
    if (!read_decimal(text, out))
        return false;
    if (**text != ',')
        return true;
    if (*start == '0' || *text - start > 3 || out->places || (*text)[-1] == '.')
        return false;
    while (**text == ',') {
        uint64_t group;
        start = ++*text;
        if (!mt_text_read_number(text, 10, &group) || *text - start != 3 ||
            !multiply_add(&out->digits, 1000, group))
            return false;
    }
    return true;
}

/* In "1.500" and "1,500", languages disagree on whether the separator marks thousands or a
 * fraction. Returns that separator, or 0 for a number of another shape. */
static char find_doubtful_separator(const char *start, const char *end)
{
    const char *separator = start;
    while (is_digit(*separator))
        separator++;
    bool has_shape = *start > '0' && separator - start <= 3 && end - separator == 4;
    return has_shape ? *separator : '\0';
}

static bool read_size(const char **text, Decimal *number, uint64_t *unit_bytes)
{
    skip_spaces(text);
    const char *start = *text;
    if (!read_grouped_decimal(text, number))
        return false;
    char separator = find_doubtful_separator(start, *text);
    skip_spaces(text);
    const char *prefixes = "kmgt";
    const char *prefix = strchr(prefixes, **text | 0x20);
    *unit_bytes = 1;
    if (prefix) {
        while (prefixes++ <= prefix)
            *unit_bytes *= 1024;
        ++*text;
        skip_word(text, "i");
    }
    if (skip_word(text, "b") && skip_word(text, "yte"))
        skip_word(text, "s");
    skip_spaces(text);
    /* It is refused unless English means by it what is likely: "1,500" bytes, or "1.500M". */
    return separator != (prefix ? ',' : '.');
}

static bool is_whole(Decimal number)
{
    while (number.places > 0 && mt_divide(&number.digits, 10) == 0)
        number.places--;
    return number.places <= 0;
}

bool mt_text_parse_size(const char *text, uint64_t *out)
{
    Decimal number;
    uint64_t unit;
    return read_size(&text, &number, &unit) && !*text && (unit > 1 || is_whole(number)) &&
           scale(&number, unit, out) && *out <= INT64_MAX;
}

/* Returns NO_UNIT unless it is `largest` or a smaller one. */
static TimeUnit read_time_unit(const char **text, TimeUnit largest)
{
    skip_spaces(text);
    for (TimeUnit unit = largest; unit < NO_UNIT; unit++) {
        for (const char *name = time_units[unit].names; name; name = strchr(name, ' ')) {
            const char *end = *text;
            name += *name == ' ';
            if (skip_word(&end, name) && (unsigned)((*end | 0x20) - 'a') > 'z' - 'a') {
                *text = end;
                skip_spaces(text);
                return unit;
            }
        }
    }
    return NO_UNIT;
}

bool mt_text_parse_rate(const char *text, uint64_t *out_per_hour)
{
    Decimal number;
    uint64_t unit;
    if (!read_size(&text, &number, &unit))
        return false;
    TimeUnit period = HOURS;
    if (*text) {
        /* Either a slash, or "per" and a space. */
        if (!(*text == '/' || (skip_word(&text, "per") && is_space(*text))))
            return false;
        text++;
        period = read_time_unit(&text, WEEKS);
    }
    if (period > SECONDS || *text)
        return false;

    uint32_t period_ms = time_units[period].ms, hour_ms = time_units[HOURS].ms;
    if (!scale(&number, period > HOURS ? unit * (hour_ms / period_ms) : unit, out_per_hour))
        return false;
    if (period < HOURS)
        mt_divide(out_per_hour, (uint16_t)(period_ms / hour_ms));
    return *out_per_hour <= INT64_MAX;
}

/* A decimal as scripts print times, which may have a plus sign and an exponent: "1e-05". */
static bool read_time_number(const char **text, Decimal *out)
{
    skip_spaces(text);
    *text += **text == '+';
    if (!read_decimal(text, out))
        return false;
    if (!skip_word(text, "e"))
        return true;
    bool is_negative = **text == '-';
    *text += is_negative || **text == '+';
    uint64_t exponent;
    if (!mt_text_read_number(text, 10, &exponent) || exponent > MAX_EXPONENT)
        return false;
    out->places += is_negative ? (int)exponent : -(int)exponent;
    return true;
}

/* Reads the rest of "S", "M:SS" or "H:MM:SS", whose first field is in `number`. */
static bool read_clock(const char **text, Decimal *number, uint64_t *out_us)
{
    if (!scale(number, US_PER_SECOND, out_us))
        return false;
    for (unsigned fields = 1; fields < 3 && **text == ':'; fields++) {
        uint64_t field_us;
        ++*text;
        if (!read_time_number(text, number) || !scale(number, US_PER_SECOND, &field_us) ||
            field_us >= (uint64_t)SIXTY * US_PER_SECOND || !multiply_add(out_us, SIXTY, field_us))
            return false;
    }
    skip_spaces(text);
    return !**text;
}

bool mt_text_parse_duration(const char *text, uint64_t *out_ms)
{
    uint64_t total_us = US_PER_MS / 2; /* So that dividing rounds to the nearest. */
    TimeUnit largest = WEEKS;          /* Of those that may still come. */
    do {
        Decimal number;
        if (!read_time_number(&text, &number))
            return false;
        /* A number with no unit must stand alone, and a clock may follow only weeks or days. */
        bool may_lack_unit = largest == WEEKS || (largest <= HOURS && *text == ':');
        const char *after_number = text;
        TimeUnit unit = read_time_unit(&text, largest);
        uint64_t part_us;
        if (unit != NO_UNIT) {
            if (!scale(&number, (uint64_t)time_units[unit].ms * US_PER_MS, &part_us))
                return false;
        } else {
            text = after_number;
            if (!may_lack_unit || !read_clock(&text, &number, &part_us))
                return false;
        }
        if (!multiply_add(&total_us, 1, part_us))
            return false;
        largest = unit + 1;
    } while (*text);
    mt_divide(&total_us, US_PER_MS);
    *out_ms = total_us;
    return true;
}
