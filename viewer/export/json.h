/* Shorthands for building JSON, shared by this folder's writers. */
#pragma once

#include "viewer/analysis/resolver.h"

#include <json-glib/json-glib.h>
#include <stdio.h>

void mv_json_set_number(JsonObject *object, const char *name, guint64 value);
void mv_json_set_number_or_null(JsonObject *object, const char *name, gboolean is_known,
                                guint64 value);
void mv_json_set_seconds(JsonObject *object, const char *name, guint64 ticks);
void mv_json_set_text_or_null(JsonObject *object, const char *name, const char *text);

/* Sets "stack" to the frames of `node`, innermost first. */
void mv_json_set_stack(JsonObject *object, guint32 node, MvResolver *resolver);

/* Each returns a new, empty value that its parent owns. */
JsonArray *mv_json_set_array(JsonObject *object, const char *name);
JsonObject *mv_json_set_object(JsonObject *object, const char *name);
JsonObject *mv_json_add_object(JsonArray *array);

void mv_json_write(JsonObject *object, FILE *out);
