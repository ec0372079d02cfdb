/* The window's drawings under a title, as SVG or PNG. They need no display. */
#pragma once

#include "viewer/draw/canvas.h"
#include "viewer/export/common.h"

typedef enum { MV_PICTURE_SVG, MV_PICTURE_PNG } MvPictureKind;

typedef struct {
    const char *title; /* May be NULL. */
    int width;         /* 0: the usual one. */
    gconstpointer data;
    int (*measure_height)(gconstpointer data, const MvCanvas *canvas);
    /* `tips` is for mv_add_tip(), which only SVG shows. */
    void (*draw)(gconstpointer data, const MvCanvas *canvas, GString *tips);
} MvPicture;

/* Each returns the file's bytes, or NULL. */
GString *mv_picture_render(const MvPicture *self, MvPictureKind kind, GError **error);
GString *mv_render_flame(const MvWriteOptions *what, const char *title, MvPictureKind kind,
                         GError **error);
GString *mv_render_timeline(const MvWriteOptions *what, const char *title, MvPictureKind kind,
                            GError **error);

void mv_add_tip(GString *tips, cairo_rectangle_t place, const char *text);

/* Makes text safe in XML and HTML. Free the result. */
char *mv_escape_markup(const char *text);

/* "sensord (pid 412) on router" */
char *mv_describe_subject(const MvResult *result);
