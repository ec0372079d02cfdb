/* What users type, and what the kernel prints. */
#include "collector/ingest/resources-listing.h"
#include "common/divide.h"
#include "common/format.h"
#include "common/maps.h"
#include "common/session.h"
#include "common/text.h"
#include "tests/unit/tap.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define REFUSED UINT64_MAX

typedef struct {
    const char *text;
    bool (*parse)(const char *, uint64_t *);
    uint64_t value;
} AmountCase;

static const AmountCase amounts[] = {
    { "4096", mt_text_parse_size, 4096 },
    { "64k", mt_text_parse_size, 65536 },
    { "1.5M", mt_text_parse_size, 1572864 },
    { "2 MiB", mt_text_parse_size, 2097152 },
    { "3gb", mt_text_parse_size, 3221225472 },
    { "1,5M", mt_text_parse_size, REFUSED },
    { "-1", mt_text_parse_size, REFUSED },
    { "99999999999999999999", mt_text_parse_size, REFUSED },
    { "999999999999G", mt_text_parse_size, REFUSED },
    { "0", mt_text_parse_size, 0 },
    { ".5k", mt_text_parse_size, 512 },
    { "1.9", mt_text_parse_size, REFUSED },
    { "4096.0", mt_text_parse_size, 4096 },
    { "1.000", mt_text_parse_size, REFUSED },
    { "1.500 B", mt_text_parse_size, REFUSED },
    { "1.500k", mt_text_parse_size, 1536 },
    { "1,500", mt_text_parse_size, 1500 },
    { "1,500k", mt_text_parse_size, REFUSED },
    { "1.500/h", mt_text_parse_rate, REFUSED },
    { "0.500/s", mt_text_parse_rate, 1800 },
    { "1.0005M", mt_text_parse_size, 1049100 },
    { "0.33333333333333333333333G", mt_text_parse_size, 357913941 },
    { " 2 Kbytes ", mt_text_parse_size, 2048 },
    { "1 byte", mt_text_parse_size, 1 },
    { "1,048,576 bytes", mt_text_parse_size, 1048576 },
    { "2TiB", mt_text_parse_size, 2199023255552 },
    { "8388607T", mt_text_parse_size, 9223370937343148032 },
    { "8388608T", mt_text_parse_size, REFUSED },
    { ".", mt_text_parse_size, REFUSED },
    { "k", mt_text_parse_size, REFUSED },
    { "1e3", mt_text_parse_size, REFUSED },
    { "1ib", mt_text_parse_size, REFUSED },
    { "1 k b", mt_text_parse_size, REFUSED },
    { "1k/h", mt_text_parse_size, REFUSED },
    { "0,123", mt_text_parse_size, REFUSED },
    { "1234,567", mt_text_parse_size, REFUSED },
    { "1.5,000", mt_text_parse_size, REFUSED },
    { "1,000.5", mt_text_parse_size, REFUSED },
    { "1,0000", mt_text_parse_size, REFUSED },
    { "3k", mt_text_parse_rate, 3072 },
    { "64 B/s", mt_text_parse_rate, 230400 },
    { "0.5/sec", mt_text_parse_rate, 1800 },
    { "1 / min", mt_text_parse_rate, 60 },
    { "1M/day", mt_text_parse_rate, 43690 },
    { "5.2 MiB per day", mt_text_parse_rate, 227191 },
    { "168/week", mt_text_parse_rate, 1 },
    { "1/", mt_text_parse_rate, REFUSED },
    { "1 perday", mt_text_parse_rate, REFUSED },
    { "1/ms", mt_text_parse_rate, REFUSED },
    { "1/2h", mt_text_parse_rate, REFUSED },
    { "8388607T/s", mt_text_parse_rate, REFUSED },
    { "250ms", mt_text_parse_duration, 250 },
    { "90", mt_text_parse_duration, 90000 },
    { "1.5 min", mt_text_parse_duration, 90000 },
    { "2h", mt_text_parse_duration, 7200000 },
    { "soon", mt_text_parse_duration, REFUSED },
    { "5x", mt_text_parse_duration, REFUSED },
    { "1h30m", mt_text_parse_duration, 5400000 },
    { " 2 Days 3 hours ", mt_text_parse_duration, 183600000 },
    { "1w", mt_text_parse_duration, 604800000 },
    { "1m1s1ms", mt_text_parse_duration, 61001 },
    { "1.4ms", mt_text_parse_duration, 1 },
    { "1.5ms", mt_text_parse_duration, 2 },
    { "5 ", mt_text_parse_duration, 5000 },
    { "+2.5e-1", mt_text_parse_duration, 250 },
    { "1e2m", mt_text_parse_duration, 6000000 },
    { "3:07.5", mt_text_parse_duration, 187500 },
    { "2d 04:10:00", mt_text_parse_duration, 187800000 },
    { "s", mt_text_parse_duration, REFUSED },
    { "+ 1s", mt_text_parse_duration, REFUSED },
    { "-1s", mt_text_parse_duration, REFUSED },
    { "1,000s", mt_text_parse_duration, REFUSED },
    { "1h30", mt_text_parse_duration, REFUSED },
    { "1s1h", mt_text_parse_duration, REFUSED },
    { "1s1s", mt_text_parse_duration, REFUSED },
    { "1ms1ms", mt_text_parse_duration, REFUSED },
    { "1h 3:07", mt_text_parse_duration, REFUSED },
    { "3 :07", mt_text_parse_duration, REFUSED },
    { "1:60", mt_text_parse_duration, REFUSED },
    { "1:2:3:4", mt_text_parse_duration, REFUSED },
    { "3:07s", mt_text_parse_duration, REFUSED },
    { "1e99", mt_text_parse_duration, REFUSED },
    { "1e", mt_text_parse_duration, REFUSED },
    { "nan", mt_text_parse_duration, REFUSED },
    { "99999999999w", mt_text_parse_duration, REFUSED },
};

static void test_amount(const AmountCase *row)
{
    uint64_t value;
    CHECK((row->parse(row->text, &value) ? value : REFUSED) == row->value);
}

static void test_divide(uint64_t value, uint16_t divisor)
{
    uint64_t quotient = value;
    CHECK(mt_divide(&quotient, divisor) == value % divisor && quotient == value / divisor);
}

typedef struct {
    const char *text;
    const char *host; /* NULL: refused. */
    uint16_t port;
} ListenCase;

static const ListenCase addresses[] = {
    { ":80", "", 80 },
    { "8000", "", 8000 },
    { "192.168.1.1", "192.168.1.1", MT_DEFAULT_PORT },
    { "localhost:1", "127.0.0.1", 1 },
    { "::1", "::1", MT_DEFAULT_PORT },
    { "[::1]:9", "::1", 9 },
    { .text = "[::1" },
    { .text = ":65536" },
    { .text = "127.0.0.1:" },
    { .text = "router.lan" },
};

static void test_address(const ListenCase *row)
{
    MtListen listen;
    CHECK(mt_listen_parse(row->text, true, &listen) == (row->host != NULL));
    CHECK(!row->host ||
          (!listen.off && !strcmp(listen.host, row->host) && listen.port == row->port));
}

static void test_default_address(void)
{
    MtListen usual;
    MtListen spelled;
    CHECK(mt_listen_parse(NULL, true, &usual) && usual.off);
    CHECK(mt_listen_parse(NULL, false, &usual) && mt_listen_parse(":7734", false, &spelled));
    CHECK(!usual.off && mt_session_name("", &usual) == mt_session_name("", &spelled));
    CHECK(mt_session_name("", &usual) != mt_session_name("/file", &usual));
}

static const char maps[] = "1000-2000 r--p 00000000 08:01 77    /lib/a b.so (deleted)\n"
                           "2000-4000 r-xp 00001000 08:01 77    /lib/a b.so (deleted)\n"
                           "not a line\n"
                           "6000-7000 rw-p 00000000 00:00 0 \n"
                           "7000-8000 r-xp 00000000 00:00 0     [sigpage]\n";

static void test_maps(uint64_t address, uint64_t start, uint64_t header_start, const char *path)
{
    static MtMapsSearch search;
    mt_maps_search_start(&search, address);
    for (const char *next = maps; *next; next++)
        mt_maps_search_feed(&search, next, 1);
    CHECK(search.done && search.found.start == start && strcmp(search.found.path, path) == 0);
    CHECK(!start || search.found.header_start == header_start);
}

static const struct {
    const char *link;
    MtSiteKind kind;
} descriptors[] = {
    { "socket:[1234]", MT_SITE_SOCKET },
    { "pipe:[1234]", MT_SITE_PIPE },
    { "/dmabuf:frame", MT_SITE_DMA_BUF },
    { "anon_inode:dmabuf", MT_SITE_DMA_BUF },
    { "anon_inode:[eventpoll]", MT_SITE_EVENT_SOURCE },
    { "anon_inode:sync_file", MT_SITE_OTHER_DESCRIPTOR },
    { "/memfd:pool (deleted)", MT_SITE_MEMORY_FILE },
    { "/dev/shm/queue", MT_SITE_MEMORY_FILE },
    { "/dev/video0", MT_SITE_DEVICE },
    { "/devices.txt", MT_SITE_FILE },
};

static void test_descriptor(const char *link, MtSiteKind kind)
{
    CHECK(mt_descriptor_kind_of_link(link) == kind);
}

int main(void)
{
    for (size_t i = 0; i < COUNT(amounts); i++)
        RUN(amounts[i].text, test_amount(&amounts[i]));
    RUN("divide/by-ten", test_divide(UINT64_MAX, 10));
    RUN("divide/by-the-largest", test_divide(UINT64_MAX - 1, UINT16_MAX));
    for (size_t i = 0; i < COUNT(addresses); i++)
        RUN(addresses[i].text, test_address(&addresses[i]));
    RUN("listen/default", test_default_address());
    RUN("maps/library", test_maps(0x3fff, 0x2000, 0x1000, "/lib/a b.so"));
    RUN("maps/gap", test_maps(0x4000, 0, 0, ""));
    RUN("maps/data", test_maps(0x6800, 0, 0, ""));
    RUN("maps/anonymous-code", test_maps(0x7000, 0x7000, 0, "[sigpage]"));
    for (size_t i = 0; i < COUNT(descriptors); i++)
        RUN(descriptors[i].link, test_descriptor(descriptors[i].link, descriptors[i].kind));
    return tap_finish();
}
