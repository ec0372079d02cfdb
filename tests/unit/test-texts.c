/* What users type, and what the kernel prints. */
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
    { "250ms", mt_text_parse_duration, 250 },
    { "90", mt_text_parse_duration, 90000 },
    { "1.5 min", mt_text_parse_duration, 90000 },
    { "2h", mt_text_parse_duration, 7200000 },
    { "soon", mt_text_parse_duration, REFUSED },
    { "5x", mt_text_parse_duration, REFUSED },
};

static void test_amount(const AmountCase *row)
{
    uint64_t value;
    CHECK((row->parse(row->text, &value) ? value : REFUSED) == row->value);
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

int main(void)
{
    for (size_t i = 0; i < COUNT(amounts); i++)
        RUN(amounts[i].text, test_amount(&amounts[i]));
    for (size_t i = 0; i < COUNT(addresses); i++)
        RUN(addresses[i].text, test_address(&addresses[i]));
    RUN("listen/default", test_default_address());
    RUN("maps/library", test_maps(0x3fff, 0x2000, 0x1000, "/lib/a b.so"));
    RUN("maps/gap", test_maps(0x4000, 0, 0, ""));
    RUN("maps/data", test_maps(0x6800, 0, 0, ""));
    RUN("maps/anonymous-code", test_maps(0x7000, 0x7000, 0, "[sigpage]"));
    return tap_finish();
}
