/* Shorthands for building JSON, shared by this folder's writers. */
#pragma once

#include "viewer/analysis/frames/frame-filter.h"

#include <json-glib/json-glib.h>
#include <stdio.h>

void mv_json_set_number(JsonObject *object, const char *name, guint64 value);
void mv_json_set_number_or_null(JsonObject *object, const char *name, gboolean is_known,
                                guint64 value);
void mv_json_set_seconds(JsonObject *object, const char *name, guint64 ticks);
void mv_json_set_text_or_null(JsonObject *object, const char *name, const char *text);

/* Sets "stack" to the frames of `node`, innermost first. A very deep one is cut. */
void mv_json_set_stack(JsonObject *object, guint32 node, const MvFrameFilter *frame_filter);

/* Each returns a new, empty value that its parent owns. */
JsonArray *mv_json_set_array(JsonObject *object, const char *name);
JsonObject *mv_json_set_object(JsonObject *object, const char *name);
JsonObject *mv_json_add_object(JsonArray *array);

void mv_json_write(JsonObject *document, FILE *out);

/* A long document is the members of `head`, which has some, and then one array. That is written
 * item by item, so that it is never all in memory. */
void mv_json_write_head(JsonObject *head, const char *array_name, FILE *out);
void mv_json_write_item(JsonObject *item, guint index, FILE *out);
void mv_json_write_tail(FILE *out);
