/* Each module's symbols and where they were looked for, above the places to look.
 *
 * Signal: "applied", with an MvPlaces pointer. */
#pragma once

#include "viewer/ui/model/session.h"
#include "viewer/ui/model/settings.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvSymbolsDialog, mv_symbols_dialog, MV, SYMBOLS_DIALOG, GtkDialog)

GtkWidget *mv_symbols_dialog_new(GtkWindow *parent, MvSession *session, const MvPlaces *places);
