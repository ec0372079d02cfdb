/* Turns a capture's nodes into frames, on demand and once for each address.
 * Any thread may call these. What they return lives as long as the MvResolver. */
#pragma once

#include "viewer/capture/capture.h"

/* Strings are printable. Equal names, and equal modules, are the same pointer. */
typedef struct {
    const char *name;        /* The function, "module+0xOFFSET", "[cut]" or "[unknown]". */
    const char *module;      /* The file's base name; empty for the last two. */
    const char *module_path; /* NULL for those. */
    const char *file;        /* NULL if unknown. */
    guint line;
    gboolean is_inlined;
    gboolean has_symbol;
} MvFrame;

/* The frames of one node, innermost first. */
typedef struct {
    guint count;
    const MvFrame *frames;
} MvFrames;

typedef struct MvResolver MvResolver;

MvResolver *mv_resolver_new(MvCapture *capture, const MvSymbolPaths *paths);
MvResolver *mv_resolver_ref(MvResolver *self);
void mv_resolver_unref(MvResolver *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvResolver, mv_resolver_unref)

/* The entry marker has no frames, other markers have "[cut]", and node 0 has "[unknown]". */
MvFrames mv_resolver_frames(MvResolver *self, guint32 node);

typedef struct {
    const MvFrame *frame;
    gboolean is_guessed;
} MvStackFrame;

/* MvStackFrame for the whole stack that ends in `node`, innermost first. Free the array. */
GArray *mv_resolver_stack(MvResolver *self, guint32 node);

/* `node`, or 0 if its stack is all markers. */
guint32 mv_resolver_leaf(const MvResolver *self, guint32 node);

/* Lines about the modules that were needed so far and lack symbols. Free the array. */
GPtrArray *mv_resolver_list_warnings(MvResolver *self);

/* The printable path of a module, whether or not there are names. Free it. */
char *mv_describe_module(MvCapture *capture, guint32 module);
