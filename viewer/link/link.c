#include "common/noise.h"
#include "common/perf-format.h"
#include "viewer/link/keys.h"
#include "viewer/link/link-private.h"
#include "viewer/link/ssh.h"

#include <glib/gi18n.h>

enum { CONNECT_SECONDS = 10 };

MvLink *mv_link_new(const char *address, GError **error)
{
    MvAddress *parsed = mv_address_parse(address, error);
    if (!parsed)
        return NULL;
    MvLink *self = g_new0(MvLink, 1);
    self->address = parsed;
    self->finishing = g_cancellable_new();
    self->cancelled = g_cancellable_new();
    self->wakeup = g_cancellable_new();
    self->requests = mv_requests_new();
    self->device_files = mv_device_files_new();
    self->transfers = mv_transfers_new(self->wakeup);
    return self;
}

void mv_link_free(MvLink *self)
{
    mv_transfers_close(self->transfers);
    g_clear_pointer(&self->fetcher, mv_fetcher_free);
    mv_transfers_free(self->transfers);
    mv_device_files_free(self->device_files);
    mv_requests_free(self->requests);
    mv_address_free(self->address);
    g_free(self->key);
    g_clear_pointer(&self->connection, mv_connection_free);
    g_object_unref(self->finishing);
    g_object_unref(self->cancelled);
    g_object_unref(self->wakeup);
    g_free(self);
}

const MvAddress *mv_link_address(const MvLink *self)
{
    return self->address;
}

static guint add_request(MvLink *self, const void *record, gsize bytes, gboolean is_repeatable)
{
    guint ticket = mv_requests_add(self->requests, record, bytes, is_repeatable);
    g_cancellable_cancel(self->wakeup);
    return ticket;
}

guint mv_link_send(MvLink *self, const void *record, gsize bytes)
{
    return add_request(self, record, bytes, TRUE);
}

void mv_link_request_scan(MvLink *self, guint64 serial)
{
    guint8 bytes[MV_MAX_RECORD_BYTES];
    MtWriter record = mt_writer(bytes, sizeof bytes);
    mt_record_begin(&record, MT_RECORD_ASK_SCAN);
    if (serial)
        mt_record_number(&record, MT_ASK_SCAN_PROCESS, serial);
    mt_record_end(&record);
    add_request(self, bytes, record.size, FALSE);
}

void mv_link_request_mark(MvLink *self, const char *label)
{
    guint8 bytes[MV_MAX_RECORD_BYTES];
    MtWriter record = mt_writer(bytes, sizeof bytes);
    mt_record_begin(&record, MT_RECORD_ASK_MARK);
    mt_record_bytes(&record, MT_ASK_MARK_LABEL, label, strnlen(label, MT_MAX_LABEL_BYTES));
    mt_record_end(&record);
    add_request(self, bytes, record.size, FALSE);
}

guint mv_link_request_pause(MvLink *self, guint64 serial, gboolean is_paused)
{
    guint8 bytes[MV_MAX_RECORD_BYTES];
    MtWriter record = mt_writer(bytes, sizeof bytes);
    mt_record_begin(&record, MT_RECORD_ASK_PAUSE);
    mt_record_number(&record, MT_ASK_PAUSE_PROCESS, serial);
    mt_record_number(&record, MT_ASK_PAUSE_IS_PAUSED, is_paused != FALSE);
    mt_record_end(&record);
    return mv_link_send(self, bytes, record.size);
}

guint mv_link_request_sampling(MvLink *self, const MvSampling *sampling)
{
    guint8 bytes[MV_MAX_RECORD_BYTES];
    MtWriter record = mt_writer(bytes, sizeof bytes);
    mt_record_begin(&record, MT_RECORD_ASK_START);
    mt_record_bytes(&record, MT_ASK_START_EVENTS, sampling->events,
                    strnlen(sampling->events, MV_MAX_EVENTS_BYTES));
    mt_record_number(&record, MT_ASK_START_HZ, sampling->hz);
    mt_record_number(&record, MT_ASK_START_TARGET, sampling->target);
    mt_record_number(&record, MT_ASK_START_PID, sampling->pid);
    mt_record_number(&record, MT_ASK_START_FLAGS, sampling->flags);
    mt_record_end(&record);
    return mv_link_send(self, bytes, record.size);
}

guint mv_link_stop_sampling(MvLink *self, guint64 event)
{
    guint8 bytes[MV_MAX_RECORD_BYTES];
    MtWriter record = mt_writer(bytes, sizeof bytes);
    mt_record_begin(&record, MT_RECORD_ASK_STOP);
    mt_record_number(&record, MT_ASK_STOP_EVENT, event);
    mt_record_end(&record);
    return mv_link_send(self, bytes, record.size);
}

gboolean mv_link_is_served(MvLink *self, guint ticket)
{
    return mv_requests_is_served(self->requests, ticket);
}

MvReply *mv_link_take_reply(MvLink *self, guint ticket)
{
    return mv_requests_take_reply(self->requests, ticket);
}

void mv_link_scan_at_finish(MvLink *self, guint64 serial)
{
    self->scanned_at_finish = serial;
    self->scans_at_finish = TRUE;
}

void mv_link_fetch_modules(MvLink *self, const MvSymbolPaths *paths)
{
    if (!self->fetcher && !paths->forbids_fetching)
        self->fetcher = mv_fetcher_new(paths, self->transfers, self->wakeup);
}

char *mv_link_describe_fetch(MvLink *self)
{
    return mv_transfers_describe(self->transfers);
}

void mv_link_stop_fetching(MvLink *self)
{
    if (self->fetcher)
        mv_fetcher_cancel(self->fetcher);
}

gboolean mv_link_knows_snapshots(MvLink *self)
{
    return mv_device_files_is_complete(self->device_files);
}

GPtrArray *mv_link_list_snapshots(MvLink *self)
{
    return mv_device_files_list_snapshots(self->device_files);
}

void mv_link_finish(MvLink *self)
{
    g_cancellable_cancel(self->finishing);
    g_cancellable_cancel(self->wakeup);
}

void mv_link_cancel(MvLink *self)
{
    g_cancellable_cancel(self->cancelled);
    mv_link_finish(self);
}

/* The kernel vouches for a local socket, and the user's own command for `memtraced --stdio`. */
static gboolean greet(MvLink *self, MvChannel *channel, gboolean is_private, GError **error)
{
    const char *key = self->key && *self->key ? self->key : MT_NO_KEY;
    self->connection =
        mv_connection_open(channel, self->address, is_private ? NULL : key, self->cancelled, error);
    return self->connection != NULL;
}

gboolean mv_link_dial(MvLink *self, guint timeout_seconds, GError **error)
{
    g_clear_pointer(&self->connection, mv_connection_free);
    mv_requests_restart(self->requests);
    mv_transfers_restart(self->transfers);
    if (self->address->command) {
        MvChannel *channel = mv_channel_spawn(self->address->command, error);
        if (!channel)
            g_prefix_error(error, _("Could not connect to %s: "), self->address->name);
        return channel && greet(self, channel, self->address->is_stdio, error);
    }
    GSocketConnection *local = self->key ? NULL : mv_address_connect_locally(self->address);
    GSocketConnection *socket =
        local ? local : mv_address_connect(self->address, timeout_seconds, self->cancelled, error);
    return socket && greet(self, mv_channel_new(socket), local != NULL, error);
}

void mv_link_leave_no_trace(MvLink *self)
{
    self->leaves_no_trace = TRUE;
}

gboolean mv_link_connect(MvLink *self, const char *key, GError **error)
{
    if (self->address->is_stdio)
        key = NULL;
    if (key && strlen(key) > MT_MAX_KEY_BYTES) {
        g_set_error(error, MV_LINK_ERROR, MV_LINK_ERROR_KEY,
                    _("The key is wrong: none is longer than 128 bytes"));
        return FALSE;
    }
    g_free(self->key);
    self->key = g_strdup(key);
    GSocketConnection *local = key ? NULL : mv_address_connect_locally(self->address);
    if (!local || !greet(self, mv_channel_new(local), TRUE, NULL)) {
        if (!key)
            self->key = mv_keys_look_up(self->address);
        if (!mv_link_dial(self, CONNECT_SECONDS, error))
            return FALSE;
    }
    self->collector = mv_connection_collector(self->connection);
    self->abilities = mv_connection_abilities(self->connection);
    if (self->leaves_no_trace)
        return TRUE;
    if (key && *key && !g_str_equal(key, MT_NO_KEY))
        mv_keys_remember(self->address, key);
    else if (key)
        mv_keys_forget(self->address->name);
    mv_devices_remember(self->address);
    return TRUE;
}

const char *mv_link_ssh_destination(const MvLink *self)
{
    const char *name = self->address->name;
    return g_str_has_prefix(name, MV_SSH_PREFIX) ? &name[strlen(MV_SSH_PREFIX)] : NULL;
}

const char *mv_link_needs_deploying(const MvLink *self, const GError *error)
{
    return g_error_matches(error, MV_LINK_ERROR, MV_LINK_ERROR_ABSENT)
               ? mv_link_ssh_destination(self)
               : NULL;
}
