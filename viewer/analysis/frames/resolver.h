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
    gboolean is_group; /* It is no code, but a size or a class; see group-names.h. */
    guint32 module_id;
    /* Where a function with no symbol starts (the OFFSET in `name`), or 0. */
    guint64 unnamed_start;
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

/* The markers of an entry and of an inspection have no frames. Those of other groups have one that
 * says so, the rest have "[cut]", and node 0 has "[unknown]". */
MvFrames mv_resolver_frames(MvResolver *self, guint32 node);

/* `module` is 0 or one of the capture's. */
MvFrames mv_resolver_frames_at(MvResolver *self, guint32 module, guint64 address,
                               gboolean is_return_address);

typedef struct {
    const MvFrame *frame;
    gboolean is_guessed;
    guint32 node; /* The frames that were inlined in one call share it. */
} MvStackFrame;

/* MvStackFrame for the whole stack that ends in `node`, innermost first. Free the array. */
GArray *mv_resolver_stack(MvResolver *self, guint32 node);

/* What the innermost frame of the stack called. */
MtAllocator mv_resolver_allocator(const MvResolver *self, guint32 node);

/* `node`, or 0 if its stack is all markers. */
guint32 mv_resolver_leaf(const MvResolver *self, guint32 node);

/* Lines about the modules that were needed so far and lack symbols. Free the array. */
GPtrArray *mv_resolver_list_warnings(MvResolver *self);

/* MvModuleStatus for each module, by id. Those in no stack are not looked for. Blocks. */
GPtrArray *mv_resolver_list_modules(MvResolver *self);

/* These block. The first returns the path of the frame's source file, to free, or NULL. */
char *mv_resolver_find_source(MvResolver *self, const MvFrame *frame);
gboolean mv_resolver_find_code(MvResolver *self, guint32 module, guint64 address, MvCode *out);

/* Copies `paths`. Names change at the next refresh. */
void mv_resolver_set_paths(MvResolver *self, const MvSymbolPaths *paths);

/* Call these between queries, on the thread that updates the capture. mv_resolver_refresh() applies
 * new paths and fetched modules, and returns whether names may have changed. Earlier frames stay
 * valid. mv_resolver_prepare() resolves all nodes in advance, so that its progress can be shown. */
gboolean mv_resolver_refresh(MvResolver *self);
void mv_resolver_prepare(MvResolver *self, GCancellable *cancellable);

/* A printable line to free, or NULL when it is idle. `fraction` is below 0 if it is unknown. */
char *mv_resolver_describe_progress(MvResolver *self, double *fraction);

/* Stops scans and downloads, for good. */
void mv_resolver_cancel(MvResolver *self);

/* The printable path of a module, whether or not there are names. Free it. */
char *mv_describe_module(MvCapture *capture, guint32 module);
