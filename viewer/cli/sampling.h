/* The options that start perf events, and the request that they become. */
#pragma once

#include "viewer/cli/options.h"

/* The group's data must be an MvOptions. */
void mv_sampling_options_add(GOptionGroup *group, MvOptionSets sets);

/* For a collector that this process is about to start. */
void mv_sampling_set_environment(const MvOptions *options);

typedef struct MvSampler MvSampler;

/* Asks for the options' events, or else for `fallback`, and returns NULL if there are neither. It
 * awaits the answer on the main loop. A refusal finishes the link if the events `are_needed`, and
 * is otherwise printed. */
MvSampler *mv_sampler_start(MvLink *link, const MvOptions *options, const char *fallback,
                            guint64 flags, gboolean are_needed);
void mv_sampler_free(MvSampler *self); /* Call it before the link is freed. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvSampler, mv_sampler_free)

/* Why the events do not run, or NULL. It is NULL too until the answer has come. */
const char *mv_sampler_refusal(MvSampler *self);
/* Their ids as guint32, or NULL until the answer has come. */
const GArray *mv_sampler_events(MvSampler *self);
