#include "viewer/variables/variables.h"

#include "viewer/base/order.h"

#include <dwarf.h>

enum { MAX_SCOPE_DEPTH = 32, MAX_MEMBER_DEPTH = 16 };

typedef struct {
    guint64 address;
    Dwarf_Die die;
} Variable;

struct MvVariables {
    GArray *all;
    gboolean is_sorted;
};

MvVariables *mv_variables_new(void)
{
    MvVariables *self = g_new0(MvVariables, 1);
    self->all = g_array_new(FALSE, FALSE, sizeof(Variable));
    return self;
}

void mv_variables_free(MvVariables *self)
{
    if (self)
        g_array_unref(self->all);
    g_free(self);
}

/* Returns 0 if it has no fixed address. On ARM, variables are placed relative to an anchor. */
static guint64 find_address(Dwarf_Die *variable)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &count) != 0 || !count || count > 2 ||
        (count == 2 && operations[1].atom != DW_OP_plus_uconst))
        return 0;
    Dwarf_Addr address = operations->number;
    gboolean is_indexed =
        operations->atom == DW_OP_addrx || operations->atom == DW_OP_GNU_addr_index;
    if (is_indexed ? dwarf_getlocation_attr(&location, operations, &indexed) != 0 ||
                         dwarf_formaddr(&indexed, &address) != 0
                   : operations->atom != DW_OP_addr)
        return 0;
    return address + (count == 2 ? operations[1].number : 0);
}

/* In damaged DWARF, a sibling can lead backwards. */
static gboolean go_to_sibling(Dwarf_Die *die)
{
    const void *before = die->addr;
    return dwarf_siblingof(die, die) == 0 && die->addr > before;
}

/* Returns the last entry that it has looked at, so that none is looked at twice. */
static const void *add_scope(MvVariables *self, Dwarf_Die *scope, guint depth)
{
    const void *passed = scope->addr;
    Dwarf_Die child;
    for (gboolean has_more = depth < MAX_SCOPE_DEPTH && dwarf_child(scope, &child) == 0;
         has_more && child.addr > passed; has_more = go_to_sibling(&child)) {
        int tag = dwarf_tag(&child);
        Variable variable = { tag == DW_TAG_variable ? find_address(&child) : 0, child };
        if (variable.address)
            g_array_append_val(self->all, variable);
        passed = tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block
                     ? add_scope(self, &child, depth + 1)
                     : child.addr;
    }
    return passed;
}

void mv_variables_add_unit(MvVariables *self, Dwarf_Die *unit)
{
    add_scope(self, unit, 0);
    self->is_sorted = FALSE;
}

static gboolean find_type(Dwarf_Die *die, Dwarf_Die *out)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), out) &&
           dwarf_peel_type(out, out) == 0;
}

/* The member or base class that starts last at or before `*offset`, which it makes relative. */
static gboolean find_member(Dwarf_Die *type, guint64 *offset, Dwarf_Die *out)
{
    guint64 best = 0;
    gboolean is_found = FALSE;
    Dwarf_Die child;
    for (gboolean has_more = dwarf_child(type, &child) == 0; has_more;
         has_more = go_to_sibling(&child)) {
        Dwarf_Attribute attribute;
        Dwarf_Word start;
        if (dwarf_formudata(dwarf_attr(&child, DW_AT_data_member_location, &attribute), &start) ==
                0 &&
            start <= *offset && start >= best) {
            best = start;
            *out = child;
            is_found = TRUE;
        }
    }
    *offset -= best;
    return is_found;
}

static char *describe_members(Dwarf_Die type, guint64 offset)
{
    GString *text = g_string_new(NULL);
    for (guint depth = 0; depth < MAX_MEMBER_DEPTH; depth++) {
        int tag = dwarf_tag(&type);
        Dwarf_Die part = type;
        Dwarf_Word bytes;
        if (tag == DW_TAG_array_type) {
            g_string_append(text, "[]");
            if (!find_type(&part, &type) || dwarf_aggregate_size(&type, &bytes) != 0 || !bytes)
                break;
            offset %= bytes;
            continue;
        }
        if ((tag != DW_TAG_structure_type && tag != DW_TAG_class_type) ||
            !find_member(&type, &offset, &part))
            break;
        const char *name = dwarf_diename(&part);
        if (name && (g_str_has_prefix(name, "_M_") || g_str_has_prefix(name, "__")))
            break;
        if (name)
            g_string_append_printf(text, ".%s", name);
        if (!find_type(&part, &type))
            break;
    }
    return g_string_free(text, FALSE);
}

static int compare_addresses(gconstpointer a, gconstpointer b)
{
    return mv_ascending(((const Variable *)a)->address, ((const Variable *)b)->address);
}

char *mv_variables_find(MvVariables *self, guint64 address, Dwarf_Die *variable)
{
    if (!self->is_sorted)
        g_array_sort(self->all, compare_addresses);
    self->is_sorted = TRUE;
    guint low = 0;
    for (guint high = self->all->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(self->all, Variable, middle).address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return NULL;
    Variable *found = &g_array_index(self->all, Variable, low - 1);
    guint64 offset = address - found->address;
    Dwarf_Die type;
    Dwarf_Word bytes;
    *variable = found->die;
    if (!find_type(variable, &type) || dwarf_aggregate_size(&type, &bytes) != 0)
        return offset ? NULL : g_strdup("");
    return offset < bytes ? describe_members(type, offset) : NULL;
}
