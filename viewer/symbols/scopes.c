#include "viewer/symbols/scopes.h"

#include "viewer/symbols/die-names.h"

#include <dwarf.h>

struct MvScopes {
    GArray *scopes; /* A caller comes before what was inlined into it. */
    MvRangeMap ranges;
};

gboolean mv_die_add_ranges(Dwarf_Die *die, MvRangeMap *code, guint value, MvRangeMap *out)
{
    gboolean added = FALSE;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (start < end && mv_range_map_first(code, start)) {
            mv_range_map_add(out, start, end, value);
            added = TRUE;
        }
    }
    return added;
}

/* Returns the link to the new scope, or 0 if it has no code. */
static guint add_scope(MvScopes *self, Dwarf_Die *die, MvRangeMap *code, guint caller)
{
    if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return 0;
    if (!mv_die_add_ranges(die, code, self->scopes->len, &self->ranges))
        return 0;
    MvScope scope = { *die, caller };
    g_array_append_val(self->scopes, scope);
    return self->scopes->len;
}

static void add_children(MvScopes *self, Dwarf_Die *parent, MvRangeMap *code, guint caller,
                         int depth)
{
    Dwarf_Die die;
    if (depth > MV_MAX_DIE_DEPTH || dwarf_child(parent, &die) != 0)
        return;
    do {
        guint inner = caller;
        switch (dwarf_tag(&die)) {
        case DW_TAG_subprogram:
            if (dwarf_hasattr(&die, DW_AT_declaration))
                continue;
            inner = add_scope(self, &die, code, 0);
            break;
        case DW_TAG_inlined_subroutine:
            /* In a dropped function, its offset from 0 can land on real code. */
            if (!caller)
                continue;
            inner = add_scope(self, &die, code, caller);
            inner = inner ? inner : caller;
            break;
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
            break;
        default:
            continue;
        }
        add_children(self, &die, code, inner, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

MvScopes *mv_scopes_new(Dwarf_Die *unit, MvRangeMap *code)
{
    MvScopes *self = g_new0(MvScopes, 1);
    self->scopes = g_array_new(FALSE, FALSE, sizeof(MvScope));
    add_children(self, unit, code, 0, 0);
    return self;
}

void mv_scopes_free(MvScopes *self)
{
    if (!self)
        return;
    mv_range_map_clear(&self->ranges);
    g_array_unref(self->scopes);
    g_free(self);
}

static MvScope *linked(MvScopes *self, guint link)
{
    return link ? &g_array_index(self->scopes, MvScope, link - 1) : NULL;
}

MvScope *mv_scopes_innermost(MvScopes *self, guint64 address)
{
    guint link = 0;
    for (const MvAddressRange *range = mv_range_map_first(&self->ranges, address); range;
         range = mv_range_map_next(&self->ranges, range, address))
        link = MAX(link, range->value + 1);
    return linked(self, link);
}

MvScope *mv_scopes_caller(MvScopes *self, const MvScope *scope)
{
    return linked(self, scope->caller);
}
