/* A profile's entries as a ranked table. */
#pragma once

#include "viewer/analysis/profile/profile.h"
#include "viewer/report/json.h"

/* `limit` is the most rows to show, or 0 for all. */
void mv_write_table(const MvProfile *profile, MvGrouping grouping, guint limit, FILE *out);
void mv_json_set_table(JsonObject *report, const MvProfile *profile, MvGrouping grouping,
                       guint limit);

const char *mv_grouping_name(MvGrouping grouping);  /* As typed. */
const char *mv_grouping_title(MvGrouping grouping); /* Translated. */

/* Right-aligned in `columns`, however many bytes its characters take, and a space before it. */
void mv_write_cell(const char *text, int columns, FILE *out);
/* An entry's name, shortened, with its module if that tells more. Free it. */
char *mv_describe_entry(const MvEntry *entry, MvGrouping grouping);
