/* What the collector keeps queued for a viewer whose link is slower than the events. */
#include "tests/unit/tap.h"

#include "collector/server/collector.h"
#include <fcntl.h>
#include <unistd.h>

enum { FLUSH_BYTES = 20 << 10, PIPE_BYTES = 4096, MOST_FLUSHES = 100 };

typedef struct {
    MtSink sink;
    int ends[2];
} Link;

static MtCollector collector;
static MtModel *const model = &collector.model;
static MtStream *const stream = &collector.stream;

static void flush_events_that_do_not_compress(uint64_t *seed)
{
    for (int i = 0; i < FLUSH_BYTES; i++)
        model->events.bytes[model->events.size++] = (uint8_t)tap_random(seed);
    mt_stream_flush(stream);
}

static void carry(Link *link, size_t bytes)
{
    uint8_t piece[PIPE_BYTES];
    for (size_t carried = 0; carried < bytes && read(link->ends[0], piece, sizeof piece) > 0;
         carried += sizeof piece)
        mt_sink_write(&link->sink);
}

/* The link stands still, but for once. */
static void check_link(Link *link, int flushes_before_it_moves, size_t carried_bytes)
{
    uint64_t seed = 1;
    CHECK(link->sink.is_live);
    for (int i = 0; i < MOST_FLUSHES && link->sink.is_live; i++) {
        if (i == flushes_before_it_moves)
            carry(link, carried_bytes);
        flush_events_that_do_not_compress(&seed);
    }
    CHECK(!link->sink.is_live && !link->sink.error);
    CHECK(mt_sink_backlog(&link->sink) < MT_REWIND_SPACING_BYTES + 2 * FLUSH_BYTES);
}

static void test_queued_events_make_way_for_totals(int flushes, size_t carried_bytes)
{
    Link link;
    CHECK(pipe2(link.ends, O_NONBLOCK) == 0);
    CHECK(fcntl(link.ends[1], F_SETPIPE_SZ, PIPE_BYTES) > 0);
    mt_sink_init(&link.sink, link.ends[1], false);
    mt_stream_attach(stream, &link.sink, 0);
    mt_stream_serve(stream, &link.sink);
    check_link(&link, flushes, carried_bytes);
    mt_stream_detach(stream, &link.sink);
    mt_sink_clear(&link.sink);
    close(link.ends[0]);
    close(link.ends[1]);
}

int main(void)
{
    mt_collector_init(&collector, NULL);
    RUN("slow-link/still", test_queued_events_make_way_for_totals(0, 0));
    RUN("slow-link/moves-early", test_queued_events_make_way_for_totals(2, 30 << 10));
    RUN("slow-link/moves-late", test_queued_events_make_way_for_totals(15, 30 << 10));
    RUN("slow-link/moves-far", test_queued_events_make_way_for_totals(15, 130 << 10));
    return tap_finish();
}
