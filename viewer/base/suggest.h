/* Finds the word that someone meant to type. */
#pragma once

#include <glib.h>

/* Returns the one of `words` that is nearest to `typed`, or NULL if none is near. `words` are
 * separated by ", ". Free the result. */
char *mv_nearest_word(const char *typed, const char *words);

/* Adds "Did you mean…?" to an error that is set, if one of `words` is near. */
void mv_suggest(GError **error, const char *typed, const char *words);

/* The same for an unknown option, among those of `context`. */
void mv_suggest_option(GError **error, GOptionContext *context);
