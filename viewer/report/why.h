/* Who holds a function's blocks, as text and as JSON. */
#pragma once

#include "viewer/analysis/describe/function-holders.h"
#include "viewer/report/json.h"

/* `functions` has MvFunctionHolders. */
void mv_write_why(const GArray *functions, FILE *out);
void mv_write_why_json(const GArray *functions, FILE *out);

/* Each sets the member to null if it is given NULL. */
void mv_json_set_why(JsonObject *object, const char *name, const MvWhy *why);
void mv_json_set_cycle(JsonObject *object, const char *name, const MvCycle *cycle);

/* Sets "pins". */
void mv_json_set_pins(JsonObject *object, const MvHolders *holders);
