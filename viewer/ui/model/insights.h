/* The sentences on the Overview page that sum up a view, the most serious first. */
#pragma once

#include "viewer/ui/model/view.h"

typedef enum { MV_TONE_PLAIN, MV_TONE_GOOD, MV_TONE_WARNING, MV_TONE_GRAVE } MvTone;

typedef struct {
    MvTone tone;
    char *markup;
    char *place; /* "sensord.c:30", or NULL. */
    gboolean has_link;
    MvRequest link;
    MvSelection *selection; /* What to select there; may be NULL. */
} MvInsight;

/* `view` has its findings. */
GPtrArray *mv_list_insights(const MvView *view);
