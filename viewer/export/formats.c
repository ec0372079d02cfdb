#include "viewer/export/export.h"

#include <glib/gi18n.h>

const MvFormat mv_formats[] = {
    { "folded", N_("Folded stacks"), "folded", mv_write_folded },
    { "csv", N_("The timeline as CSV"), "csv", mv_write_csv },
    { 0 },
};
