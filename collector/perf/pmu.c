#include "collector/perf/pmu.h"

#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>

const char *mt_perf_pmu_folder = "/sys/bus/event_source/devices";

typedef struct {
    MtNameVisitor *visit;
    void *context;
    const char *pmu;
} Listing;

typedef struct {
    const char *event;
    char pmu[MT_SPEC_BYTES];
} Search;

/* In these a config is an address or a tracepoint, which would get around the rules for those. */
static bool is_off_limits(const char *pmu)
{
    static const char *const names[] = { "kprobe", "uprobe", "tracepoint", "breakpoint" };
    for (size_t i = 0; i < MT_COUNT(names); i++) {
        if (strcmp(pmu, names[i]) == 0)
            return true;
    }
    return false;
}

static uint64_t *find_config(const char *name, MtPerfAttr *attr)
{
    if (strcmp(name, "config") == 0)
        return &attr->config;
    if (strcmp(name, "config1") == 0)
        return &attr->config1;
    return strcmp(name, "config2") == 0 ? &attr->config2 : NULL;
}

/* `format` is like `config:0-7,32-35`: the bits that take the value, its lowest first. */
static bool scatter(char *format, uint64_t value, MtPerfAttr *attr)
{
    uint64_t *config = find_config(strsep(&format, ":"), attr);
    const char *ranges = format;
    for (uint64_t bit, last; config && ranges && mt_perf_read_range(&ranges, &bit, &last);) {
        for (; bit <= last && bit < 64; bit++, value >>= 1)
            *config = (*config & ~(1ULL << bit)) | (value & 1) << bit;
    }
    return config && !value;
}

static const char *apply_term(const char *pmu, char *term, MtPerfAttr *attr)
{
    const char *name = strsep(&term, "=");
    if (term && strcmp(term, "?") == 0) /* An event leaves this one to the user. */
        return NULL;
    uint64_t value = 1;
    if (term && !mt_perf_parse_number(term, &value))
        return mt_perf_problem("%s= needs a number", name);
    uint64_t *config = find_config(name, attr);
    char format[128];
    if (config)
        *config = value;
    else if (mt_perf_read_text(format, sizeof format, "%s/%s/format/%s", mt_perf_pmu_folder, pmu,
                               name) <= 0)
        return mt_perf_problem("the PMU %s has no event or term %s", pmu, name);
    else if (!scatter(format, value, attr))
        return mt_perf_problem("the value of %s does not fit", name);
    return NULL;
}

static bool read_event(const char *pmu, const char *event, const char *suffix, char *out,
                       size_t capacity)
{
    return mt_perf_read_text(out, capacity, "%s/%s/events/%s%s", mt_perf_pmu_folder, pmu, event,
                             suffix) > 0;
}

static const char *apply_term_or_event(const char *pmu, char *term, MtPerfSource *out)
{
    char terms[MT_SPEC_BYTES];
    if (!read_event(pmu, term, "", terms, sizeof terms))
        return apply_term(pmu, term, &out->attr);
    read_event(pmu, term, ".unit", out->unit, sizeof out->unit);
    /* A scale can have more digits than fit, with its exponent after them. */
    char scale[128];
    if (read_event(pmu, term, ".scale", scale, sizeof scale)) {
        const char *exponent = &scale[strcspn(scale, "eE")];
        int digits = (int)(exponent - scale);
        snprintf(out->scale, sizeof out->scale, "%.*s%.8s", digits < 30 ? digits : 30, scale,
                 exponent);
    }
    const char *problem = NULL;
    for (char *rest = terms; !problem && rest;)
        problem = apply_term(pmu, strsep(&rest, ","), &out->attr);
    return problem;
}

static void consider_pmu(void *context, const char *pmu)
{
    Search *search = context;
    char terms[8];
    if (!*search->pmu && read_event(pmu, search->event, "", terms, sizeof terms))
        mt_text_copy(search->pmu, sizeof search->pmu, pmu);
}

const char *mt_perf_pmu_find(const MtPerfSpec *spec, MtPerfSource *out)
{
    Search search = { .event = spec->base };
    if (!*spec->pmu_terms)
        mt_perf_list_folder(consider_pmu, &search, "%s", mt_perf_pmu_folder);
    const char *pmu = *search.pmu ? search.pmu : spec->base;
    char terms[MT_SPEC_BYTES];
    mt_text_copy(terms, sizeof terms, *search.pmu ? spec->base : spec->pmu_terms);

    char text[16];
    uint64_t type;
    mt_perf_read_text(text, sizeof text, "%s/%s/type", mt_perf_pmu_folder, pmu);
    if (!*terms || is_off_limits(pmu) || !mt_perf_parse_number(text, &type)) {
        if (*terms && !is_off_limits(pmu))
            return mt_perf_problem("there is no term %.*s, and no PMU named %s",
                                   (int)strcspn(terms, "=,"), terms, pmu);
        return "there is no such event; memview events lists those that there are";
    }
    out->attr.type = (uint32_t)type;
    out->attr.config = 0;
    mt_perf_read_text(out->cpus, sizeof out->cpus, "%s/%s/cpumask", mt_perf_pmu_folder, pmu);
    const char *problem = NULL;
    for (char *rest = terms; !problem && rest && *rest;)
        problem = apply_term_or_event(pmu, strsep(&rest, ","), out);
    return problem;
}

static void list_event(void *context, const char *event)
{
    const Listing *listing = context;
    char name[MT_SPEC_BYTES];
    MtWriter text = mt_writer(name, sizeof name);
    mt_text_join(&text, listing->pmu, "/", event, "/", NULL);
    if (!strchr(event, '.'))
        listing->visit(listing->context, name);
}

static void list_pmu(void *context, const char *pmu)
{
    Listing *listing = context;
    listing->pmu = pmu;
    mt_perf_list_folder(list_event, listing, "%s/%s/events", mt_perf_pmu_folder, pmu);
}

void mt_perf_pmu_list(MtNameVisitor *visit, void *context)
{
    mt_perf_list_folder(list_pmu, &(Listing){ .visit = visit, .context = context }, "%s",
                        mt_perf_pmu_folder);
}
