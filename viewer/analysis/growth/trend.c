#include "viewer/analysis/growth/trend.h"

#include <math.h>
#include <stdlib.h>

enum {
    MIN_RISES = 4,
    MAX_RISES = 32,     /* Rises that are closer than this allows count as one. */
    SHORTEST_SHARE = 8, /* Growth lasts for at least an eighth of the series, */
    STALL_SHARE = 10,   /* and may falter for a tenth. */
    PAUSE_FACTOR = 4,   /* A pause this many times any other ends an episode. */
    ONE_OFF_FACTOR = 5, /* A rise this many times the third largest is a step, not the pace. */
};

/* A pace that falls by a factor of e over its episode is levelling off. */
static const double levelling_decay = 0.9;

typedef struct {
    guint count;
    double least[MV_TREND_MAX_POINTS]; /* The lower envelope. */
    double highest;
    double deepest_drop; /* The most that was ever given back, */
    guint longest_hold;  /* and the longest that anything was held first. */
} Envelope;

/* From one counted rise of the envelope to the next. */
typedef struct {
    double start;
    double length;
    double gain;
} Rise;

typedef struct {
    double slope;
    double certainty;   /* The slope, in standard errors. */
    double decay;       /* How fast the pace falls, as a share of itself per point. */
    double decay_error; /* Its standard error. */
} Pace;

static void find_envelope(const double *floors, guint count, Envelope *out)
{
    *out = (Envelope){ .count = count };
    double later_drop = 0; /* The deepest after the hold that is being walked. */
    guint held = 0;
    for (guint i = count; i--;) {
        out->least[i] = i + 1 < count ? MIN(floors[i], out->least[i + 1]) : floors[i];
        held = floors[i] > out->least[i] ? held + 1 : 0;
        out->longest_hold = MAX(out->longest_hold, held);
        out->deepest_drop = MAX(out->deepest_drop, floors[i] - out->least[i]);
        out->highest = MAX(out->highest, floors[i]);
        later_drop = held ? later_drop : out->deepest_drop;
    }
    /* The only tooth of the sawtooth that is in the series began before the series did, so its
     * length is unknown. */
    if (held && later_drop < out->deepest_drop / 2)
        out->longest_hold = count;
}

/* A level of the envelope is confirmed once it has lasted longer than memory was ever held and then
 * given back, or once the series has risen above it by more than it ever dropped. Until then it may
 * be the start of another tooth of a sawtooth. */
static gboolean is_confirmed(const Envelope *envelope, guint point)
{
    return envelope->count - point > envelope->longest_hold ||
           envelope->highest - envelope->least[point] > envelope->deepest_drop;
}

/* Rises that are no further apart than one swing of the noise count as a single rise. */
static gboolean is_new_rise(const Envelope *envelope, guint last, guint point)
{
    const double *least = envelope->least;
    if (!last)
        return least[point] > least[point - 1];
    return point - last >= envelope->count / MAX_RISES &&
           (least[point] - least[last] > envelope->deepest_drop ||
            (least[point] > least[point - 1] && 2 * (point - last) > envelope->longest_hold));
}

static guint list_rises(const Envelope *envelope, Rise *rises)
{
    guint count = 0;
    for (guint i = 1, last = 0; i < envelope->count && is_confirmed(envelope, i); i++) {
        if (!is_new_rise(envelope, last, i))
            continue;
        if (last)
            rises[count++] = (Rise){ last, i - last, envelope->least[i] - envelope->least[last] };
        last = i;
    }
    return count;
}

static int compare_descending(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left < right) - (left > right);
}

/* `rank` 0 is the largest. */
static double find_gain(const Rise *rises, guint count, guint rank)
{
    double gains[MV_TREND_MAX_POINTS];
    for (guint i = 0; i < count; i++)
        gains[i] = rises[i].gain;
    qsort(gains, count, sizeof *gains, compare_descending);
    return gains[rank];
}

/* Noise makes a level envelope creep upwards, which would hide that it is a pause. */
static guint join_creep(Rise *rises, guint count, double noise)
{
    double limit = MIN(noise, find_gain(rises, count, count / 2) / ONE_OFF_FACTOR);
    guint kept = 0;
    Rise joined = { .start = rises[0].start };
    for (guint i = 0; i < count; i++) {
        joined.length += rises[i].length;
        joined.gain += rises[i].gain;
        if (rises[i].gain >= limit) {
            rises[kept++] = joined;
            joined = (Rise){ .start = joined.start + joined.length };
        }
    }
    return kept;
}

/* Returns how many rises come before the last episode. */
static guint skip_earlier_episodes(const Rise *rises, guint count)
{
    guint longest = 0;
    double runner_up = 0;
    for (guint i = 1; i < count; i++) {
        runner_up = MAX(runner_up, MIN(rises[i].length, rises[longest].length));
        longest = rises[i].length > rises[longest].length ? i : longest;
    }
    if (count < 2 || rises[longest].length <= PAUSE_FACTOR * runner_up)
        return 0;
    return longest + 1;
}

static guint remove_one_offs(Rise *rises, guint count)
{
    double limit = ONE_OFF_FACTOR * find_gain(rises, count, 2);
    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        if (rises[i].gain <= limit)
            rises[kept++] = rises[i];
    }
    return kept;
}

static double span(const Rise *rises, guint count)
{
    return rises[count - 1].start + rises[count - 1].length - rises[0].start;
}

/* Fits a line to the rises' own slopes, weighted by their lengths. */
static Pace measure_pace(const Rise *rises, guint count)
{
    double length = 0, middle = 0, gain = 0, moment = 0, spread = 0, squares = 0;
    for (const Rise *rise = rises; rise < rises + count; rise++) {
        length += rise->length;
        middle += rise->length * (rise->start + rise->length / 2);
    }
    middle /= length;
    for (const Rise *rise = rises; rise < rises + count; rise++) {
        double offset = rise->start + rise->length / 2 - middle;
        gain += rise->gain;
        moment += rise->gain * offset;
        spread += rise->length * offset * offset;
    }
    double slope = gain / length, change = moment / spread;
    for (const Rise *rise = rises; rise < rises + count; rise++) {
        double offset = rise->start + rise->length / 2 - middle;
        squares += pow(rise->gain / rise->length - slope - change * offset, 2) * rise->length;
    }
    double variance = squares / (count - 2);
    return (Pace){
        .slope = slope,
        .certainty = slope / MAX(sqrt(variance / length), slope * 1e-6),
        .decay = -change / slope,
        .decay_error = sqrt(variance / spread) / slope,
    };
}

/* Finds the first rise of a steady pace, which may follow a faster start. */
static gboolean find_steady_part(const Rise *rises, guint count, guint *first, Pace *pace)
{
    static const double skipped_shares[] = { 0.3, 0.6 };
    double length = span(rises, count), limit = levelling_decay / length;
    *first = 0;
    *pace = measure_pace(rises, count);
    if (pace->decay <= limit || pace->decay <= 1.5 * pace->decay_error)
        return TRUE;

    for (gsize i = 0; i < G_N_ELEMENTS(skipped_shares); i++) {
        double early_gain = 0;
        for (*first = 0;
             *first < count && rises[*first].start < rises[0].start + skipped_shares[i] * length;)
            early_gain += rises[(*first)++].gain;
        if (count - *first < MIN_RISES)
            return FALSE;
        *pace = measure_pace(rises + *first, count - *first);
        /* If the pace had been falling all along, it would be falling this fast. */
        double explaining = log(early_gain / span(rises, *first) / pace->slope) / (length / 2);
        if (pace->decay <= limit + pace->decay_error &&
            pace->decay + 2 * pace->decay_error <= MAX(limit, explaining / 2))
            return TRUE;
    }
    return FALSE;
}

/* The unconfirmed end of the envelope can only be too high. So it is safe to use as evidence that
 * growth has stopped. */
static gboolean has_stalled(const Envelope *envelope, const Rise *rises, guint count, double slope)
{
    double longest = 0;
    for (guint i = 0; i < count; i++)
        longest = MAX(longest, rises[i].length);
    guint last = envelope->count - 1;
    guint points = MAX(envelope->count / STALL_SHARE, 2 * (guint)longest + 1);
    for (; points <= last - (guint)rises[0].start; points++) {
        if (envelope->least[last] - envelope->least[last - points] < slope * points / 3)
            return TRUE;
    }
    return FALSE;
}

static MvConfidence judge(const MvTrend *trend, const Pace *pace, guint count)
{
    guint length = count - trend->start;
    if (trend->rises >= 16 && pace->certainty >= 8 && length >= count / 2 &&
        pace->decay * length <= levelling_decay / 2)
        return MV_CONFIDENCE_HIGH;
    return trend->rises >= 8 && pace->certainty >= 5 && length >= count / 4 ? MV_CONFIDENCE_MEDIUM
                                                                            : MV_CONFIDENCE_LOW;
}

gboolean mv_trend_find(const double *floors, guint count, MvTrend *out)
{
    Envelope envelope;
    Rise all[MV_TREND_MAX_POINTS];
    find_envelope(floors, count, &envelope);
    guint rise_count = list_rises(&envelope, all);
    if (rise_count < MIN_RISES)
        return FALSE;
    rise_count = join_creep(all, rise_count, envelope.deepest_drop);
    guint first = skip_earlier_episodes(all, rise_count);
    Rise *rises = all + first;
    rise_count -= first;
    if (rise_count >= MIN_RISES)
        rise_count = remove_one_offs(rises, rise_count);
    if (rise_count < MIN_RISES || span(rises, rise_count) * SHORTEST_SHARE < count)
        return FALSE;

    Pace pace;
    if (!find_steady_part(rises, rise_count, &first, &pace))
        return FALSE;
    rises += first;
    rise_count -= first;
    /* A small number of rises can look regular by chance, so the test is stricter for them. */
    if (pace.certainty < 3 + 16.0 / rise_count ||
        has_stalled(&envelope, rises, rise_count, pace.slope))
        return FALSE;
    *out =
        (MvTrend){ .slope = pace.slope, .start = (guint)rises[0].start, .rises = rise_count + 1 };
    out->confidence = judge(out, &pace, count);
    return TRUE;
}
