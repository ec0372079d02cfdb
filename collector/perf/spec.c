#include "collector/perf/spec.h"

#include "collector/perf/support.h"
#include "common/text.h"

enum { MIN_STACK_BYTES = 256, MAX_STACK_BYTES = 60 << 10 };

static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                      "0123456789_-.:*?";
static const char place_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                       "0123456789_.$+";
static const char modifiers[] = "ukp";

/* Returns the length of its prefix, or 0 if the event is no probe. */
static size_t classify(const char *text, MtPerfSpec *spec)
{
    size_t length = strncmp(text + !!*text, "probe:", 6) == 0      ? sizeof "kprobe"
                    : strncmp(text + !!*text, "retprobe:", 9) == 0 ? sizeof "kretprobe"
                                                                   : 0;
    if (!length || (*text != 'k' && *text != 'u'))
        return 0;
    spec->probe = *text == 'k' ? MT_PROBE_KERNEL : MT_PROBE_USER;
    spec->is_return = text[1] == 'r';
    return length;
}

/* Returns the length up to the colon that ends it, or to the end of the text. */
static size_t read_file(const char *text, MtPerfSpec *spec)
{
    MtWriter file = mt_writer(spec->file, sizeof spec->file - 1);
    size_t length = 0;
    for (; text[length] && text[length] != ':'; length++) {
        length += text[length] == '\\' && text[length + 1];
        mt_writer_bytes(&file, &text[length], 1);
    }
    return length;
}

/* The length up to the first comma from `length` on that is outside parentheses and slashes. */
static size_t measure_event(const char *list, size_t length)
{
    unsigned depth = 0;
    bool in_terms = false;
    for (; list[length] && (list[length] != ',' || depth || in_terms); length++) {
        if (list[length] == '(')
            depth++;
        else if (list[length] == ')' && depth)
            depth--;
        else if (list[length] == '/' && !depth)
            in_terms = !in_terms;
    }
    return length;
}

static const char *read_amount(const char *term, const char *value, uint64_t least, uint64_t most,
                               uint64_t *out)
{
    bool is_number = mt_perf_parse_number(value, out) || mt_text_parse_size(value, out);
    if (is_number && *out >= least && *out <= most)
        return NULL;
    return mt_perf_problem("%s must be from %llu to %llu", term, (unsigned long long)least,
                           (unsigned long long)most);
}

static const char *set_field(const char *term, const char *value, MtPerfSpec *spec)
{
    if (*spec->field)
        return "an event can have only one by= or hist=";
    if (!*value || strlen(value) >= sizeof spec->field)
        return mt_perf_problem("%s= needs the name of a field", term);
    mt_text_copy(spec->field, sizeof spec->field, value);
    spec->is_histogram = *term == 'h';
    return NULL;
}

static const char *apply_term(char *term, MtPerfSpec *spec, MtWriter *others)
{
    char *value = &term[strcspn(term, "=")];
    bool has_value = *value;
    if (has_value)
        *value++ = '\0';
    const char *problem = NULL;
    uint64_t amount = 0;
    if (strcmp(term, "period") == 0) {
        problem = read_amount(term, value, 1, INT64_MAX, &spec->period);
    } else if (strcmp(term, "freq") == 0) {
        problem = read_amount(term, value, 1, MT_MAX_HZ, &amount);
        spec->hz = (uint32_t)amount;
    } else if (strcmp(term, "stack-size") == 0) {
        problem = read_amount(term, value, MIN_STACK_BYTES, MAX_STACK_BYTES, &amount);
        spec->stack_bytes = (uint32_t)amount & ~7U;
    } else if (strcmp(term, "call-graph") == 0) {
        spec->stacks = strcmp(value, "no") == 0 ? MT_STACKS_OFF : MT_STACKS_ON;
        if (spec->stacks == MT_STACKS_ON && strcmp(value, "yes") != 0 &&
            strcmp(value, "dwarf") != 0)
            problem = "call-graph must be yes or no";
    } else if (strcmp(term, "by") == 0 || strcmp(term, "hist") == 0) {
        problem = set_field(term, value, spec);
    } else if (strcmp(term, "name") == 0) {
        mt_text_copy(spec->name, sizeof spec->name, value);
        problem = *value ? NULL : "name= needs a name";
    } else if (strcmp(term, "count") == 0 && !has_value) {
        spec->only_counts = true;
    } else if (*term) {
        mt_text_join(others, term, has_value ? "=" : "", value, ",", NULL);
    }
    return problem;
}

static const char *apply_terms(char *terms, MtPerfSpec *spec)
{
    MtWriter others = mt_writer(spec->pmu_terms, sizeof spec->pmu_terms);
    const char *problem = NULL;
    for (char *term; !problem && (term = strsep(&terms, ","));)
        problem = apply_term(term, spec, &others);
    if (!problem && spec->period && spec->hz)
        problem = "give period= or freq=, not both";
    if (!problem && spec->only_counts && *spec->field)
        problem = "an event with a field needs samples, so it cannot have the term count";
    return problem;
}

static bool apply_modifiers(const char *letters, MtPerfSpec *spec)
{
    if (!*letters || letters[strspn(letters, modifiers)])
        return false;
    for (; *letters; letters++) {
        spec->wants_user |= *letters == 'u';
        spec->wants_kernel |= *letters == 'k';
        spec->precision += *letters == 'p' && spec->precision < 3;
    }
    return true;
}

const char *mt_perf_spec_probed_function(const MtPerfSpec *spec)
{
    return strchr(spec->base, ':') + 1;
}

/* Continues `spec->base`, which has a probe's prefix by now. */
static const char *read_name(char **rest, MtPerfSpec *spec)
{
    bool is_uprobe = spec->probe == MT_PROBE_USER;
    if (is_uprobe && (!*spec->file || *(*rest)++ != ':' || !strspn(*rest, place_characters)))
        return "a uprobe is written uprobe:FILE:FUNCTION or uprobe:FILE:OFFSET";
    size_t length = strspn(*rest, is_uprobe ? place_characters : name_characters);
    if (!spec->probe && (!length || **rest == '.'))
        return "expected the name of an event";
    memcpy(&spec->base[strlen(spec->base)], *rest, length);
    *rest += length;
    if (is_uprobe && strncmp(*rest, "::", 2) == 0)
        return "a C++ function needs its mangled name, as nm prints it";
    char *colon = strrchr(spec->base, ':');
    if (colon && !spec->probe && apply_modifiers(colon + 1, spec))
        *colon = '\0';
    return NULL;
}

static const char *parse(char *rest, MtPerfSpec *spec)
{
    const char *problem = read_name(&rest, spec);
    if (problem)
        return problem;
    if (*rest == '(') {
        char *end = strrchr(rest, ')');
        if (!end || !spec->probe)
            return spec->probe ? "a ) is missing" : "only a kprobe or uprobe has arguments";
        memcpy(spec->arguments, rest + 1, (size_t)(end - rest - 1));
        rest = end + 1;
    }
    if (*rest == '/') {
        char *end = strchr(rest + 1, '/');
        if (!end)
            return "its terms must end with a /";
        *end = '\0';
        if ((problem = apply_terms(rest + 1, spec)))
            return problem;
        rest = end + 1;
    }
    if (*rest && !apply_modifiers(rest + (*rest == ':'), spec))
        return mt_perf_problem("\"%s\" is not expected; events are separated by commas", rest);
    return NULL;
}

static const char *read_event(const char **list, MtPerfSpec *out)
{
    *out = (MtPerfSpec){ 0 };
    const char *start = *list + strspn(*list, " ");
    size_t head = classify(start, out);
    memcpy(out->base, start, head);
    if (out->probe == MT_PROBE_USER)
        head += read_file(start + head, out);
    size_t length = measure_event(start, head);
    *list = start + length + (start[length] == ',');
    *list += strspn(*list, " ");
    while (length > head && start[length - 1] == ' ')
        length--;
    bool is_too_long = length >= sizeof out->text;
    memcpy(out->text, start, is_too_long ? 32 : length);
    memcpy(out->name, out->text, sizeof out->name);
    if (is_too_long)
        return "an event can have 255 bytes at most";
    char copy[sizeof out->text];
    memcpy(copy, out->text, sizeof copy);
    return parse(&copy[head], out);
}

const char *mt_perf_spec_read(const char **list, MtPerfSpec *out)
{
    const char *problem = read_event(list, out);
    MtPerfSpec later;
    for (const char *rest = *list; !problem && out->probe == MT_PROBE_USER && *rest;) {
        out->has_return_later |=
            !read_event(&rest, &later) && later.probe == MT_PROBE_USER && later.is_return &&
            strcmp(later.file, out->file) == 0 &&
            strcmp(mt_perf_spec_probed_function(&later), mt_perf_spec_probed_function(out)) == 0;
    }
    return problem;
}
