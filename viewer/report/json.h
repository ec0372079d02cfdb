/* Builds and prints JSON, with JSON-GLib. All of memview's JSON is printed by these calls. */
#pragma once

#include "viewer/analysis/frames/frame-filter.h"

#include <json-glib/json-glib.h>
#include <stdio.h>

void mv_json_set_number(JsonObject *object, const char *name, guint64 value);
void mv_json_set_number_or_null(JsonObject *object, const char *name, gboolean is_known,
                                guint64 value);
void mv_json_set_seconds(JsonObject *object, const char *name, guint64 ticks);
void mv_json_set_text_or_null(JsonObject *object, const char *name, const char *text);

/* Sets the member to mv_make_printable() of `text`. */
void mv_json_set_printable(JsonObject *object, const char *name, const char *text);
/* Sets "stack" to the frames of `node`, innermost first. A very deep one is cut. */
void mv_json_set_stack(JsonObject *object, guint32 node, const MvFrameFilter *frame_filter);

/* Each returns a new, empty value that its parent owns. */
JsonArray *mv_json_set_array(JsonObject *object, const char *name);
JsonObject *mv_json_set_object(JsonObject *object, const char *name);
JsonObject *mv_json_add_object(JsonArray *array);

void mv_json_write(JsonObject *document, FILE *out);

typedef enum { MV_JSON_INDENTED, MV_JSON_COMPACT } MvJsonLayout;

/* Prints an object that has one long array. The items are printed as they are added, so the array
 * is never all in memory. These calls only borrow the values that they are given. */
typedef struct {
    FILE *out;
    MvJsonLayout layout;
    gboolean has_items;
} MvJsonStream;

/* Prints the members of `head`, which has at least one, and then opens the array. */
MvJsonStream mv_json_stream_begin(JsonObject *head, const char *array_name, MvJsonLayout layout,
                                  FILE *out);
/* Begins an item that has a long array of its own. End it before adding more to `self`. */
MvJsonStream mv_json_stream_begin_item(MvJsonStream *self, JsonObject *head,
                                       const char *array_name);
void mv_json_stream_add_object(MvJsonStream *self, JsonObject *item);
void mv_json_stream_add_array(MvJsonStream *self, JsonArray *item);
/* Closes the array, and prints the members of `tail` after it. `tail` is NULL if there are none. */
void mv_json_stream_end(MvJsonStream *self, JsonObject *tail);
