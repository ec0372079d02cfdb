#include "viewer/cli/screen.h"

#include <glib-unix.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>

#define HOME "\033[H"
#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"

struct MvScreen {
    MvKeyHandler handler;
    gpointer data;
    gboolean reads_keys;
    struct termios saved;
};

static gboolean read_key(int fd, G_GNUC_UNUSED GIOCondition condition, gpointer data)
{
    MvScreen *self = data;
    char key;
    if (read(fd, &key, 1) != 1)
        return G_SOURCE_REMOVE;
    self->handler(key, self->data);
    return G_SOURCE_CONTINUE;
}

MvScreen *mv_screen_new(MvKeyHandler handler, gpointer data)
{
    if (!isatty(STDOUT_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return NULL;
    MvScreen *self = g_new(MvScreen, 1);
    *self = (MvScreen){ handler, .data = data };
    self->reads_keys = tcgetattr(STDIN_FILENO, &self->saved) == 0;
    if (self->reads_keys) {
        struct termios raw = self->saved;
        raw.c_lflag &= ~(ICANON | ECHO);
        raw.c_cc[VMIN] = 1;
        /* Either would leave the terminal as it is now. */
        raw.c_cc[VSUSP] = raw.c_cc[VQUIT] = _POSIX_VDISABLE;
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
        g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, read_key, self);
    }
    return self;
}

void mv_screen_free(MvScreen *self)
{
    if (self->reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &self->saved);
    g_source_remove_by_user_data(self);
    g_free(self);
}

static struct winsize measure(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_row || !size.ws_col)
        size = (struct winsize){ .ws_row = 24, .ws_col = 80 };
    return size;
}

guint mv_screen_rows(void)
{
    return measure().ws_row;
}

void mv_screen_draw(const char *text)
{
    struct winsize size = measure();
    fputs(HOME, stdout);
    for (guint row = 1, column = 0; *text && row < size.ws_row; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        column += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
        if (character == '\n') {
            fputs(ERASE_LINE "\n", stdout);
            column = 0;
            row++;
        } else if (column < size.ws_col) {
            fwrite(text, 1, g_utf8_next_char(text) - text, stdout);
        }
    }
    fputs(ERASE_BELOW, stdout);
    fflush(stdout);
}
