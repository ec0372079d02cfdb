/* A daemon with two threads and one leak. Usage: sensord [SECONDS]
 *
 * It polls sensors and answers requests. Most of its memory comes and goes, and its cache levels
 * off, but reject_reading() loses a block each time it runs. */
#include "tests/programs/program.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SENSORS = 16, CACHE_SLOTS = 256, BATCH_ROUNDS = 100, ROUNDS_PER_SECOND = 50 };

typedef struct Reading {
    struct Reading *next;
    char *text;
} Reading;

static Reading *batch;

OWN_FRAME static char *format_reading(int sensor, int value)
{
    char *text = NULL;
    require(asprintf(&text, "sensor %d reads %d", sensor, value) > 0);
    return text;
}

OWN_FRAME static void reject_reading(char *text)
{
    char *complaint = malloc(512);
    snprintf(complaint, 512, "out of range: %s", text);
    keep(complaint);
    free(text);
}

OWN_FRAME static void queue_reading(char *text)
{
    Reading *reading = malloc(sizeof *reading);
    *reading = (Reading){ batch, text };
    batch = reading;
}

OWN_FRAME static void poll_sensors(void)
{
    for (int sensor = 0; sensor < SENSORS; sensor++) {
        int value = (int)(random() % 1000);
        char *text = format_reading(sensor, value);
        if (value >= 950)
            reject_reading(text);
        else
            queue_reading(text);
    }
}

OWN_FRAME static void upload_batch(void)
{
    while (batch) {
        Reading *sent = batch;
        batch = sent->next;
        free(sent->text);
        free(sent);
    }
}

OWN_FRAME static void cache_page(unsigned request)
{
    static void *cache[CACHE_SLOTS];
    free(cache[request % CACHE_SLOTS]);
    cache[request % CACHE_SLOTS] = keep(calloc(1, 400));
}

OWN_FRAME static void *serve_requests(void *unused)
{
    pthread_setname_np(pthread_self(), "http");
    for (unsigned request = 0;; request++) {
        cache_page(request);
        usleep(10000);
    }
    return unused;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? atol(argv[1]) * ROUNDS_PER_SECOND : -1;
    pthread_t server;
    require(pthread_create(&server, NULL, serve_requests, NULL) == 0);
    for (long round = 1; rounds < 0 || round <= rounds; round++) {
        poll_sensors();
        if (round % BATCH_ROUNDS == 0)
            upload_batch();
        usleep(1000000 / ROUNDS_PER_SECOND);
    }
    return 0;
}
