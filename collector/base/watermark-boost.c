#include "collector/base/watermark-boost.h"

#include "collector/base/autoclose.h"
#include "collector/base/notices.h"
#include "collector/base/procfs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { SHORT_BYTES = 24 << 20 };

static const char PATH[] = "/proc/sys/vm/watermark_boost_factor";
static const char OFF[] = "0\n";
static bool has_tried;
static char earlier[16]; /* Empty unless the collector has changed it. */

static bool set_factor(const char *text)
{
    mt_autoclose int fd = open(PATH, O_WRONLY | O_CLOEXEC);
    return write(fd, text, strlen(text)) > 0;
}

void mt_watermark_boost_tend(uint64_t room_bytes)
{
    if (has_tried || !room_bytes || room_bytes > SHORT_BYTES)
        return;
    has_tried = true;
    if (!mt_read_text_file(PATH, earlier, sizeof earlier) || !strcmp(earlier, OFF) ||
        !set_factor(OFF))
        *earlier = '\0';
    else
        mt_notice("memory is short, so vm.watermark_boost_factor is 0, not %.*s, until the "
                  "collector exits",
                  (int)strcspn(earlier, "\n"), earlier);
}

void mt_watermark_boost_restore(void)
{
    /* A value that someone has set since is theirs. */
    char now[sizeof earlier];
    if (*earlier && mt_read_text_file(PATH, now, sizeof now) && !strcmp(now, OFF))
        set_factor(earlier);
}
