/* Sentences about the device that a result comes from. All are printable; free each. */
#pragma once

#include "viewer/analysis/query/result.h"

/* "A snapshot taken on 2026-03-01 03:12:09 UTC, …, because memory ran low." NULL if it is none. */
char *mv_describe_snapshot(const MvResult *result);

/* "Linux 4.14.1, OpenWrt 23.05, 64.0 MiB of RAM", or NULL if the capture does not say. */
char *mv_describe_system(const MvDevice *device);

/* "The kernel killed sensord (pid 412) at 9d 03:12:00 …", or NULL if it runs or has exited. */
char *mv_describe_death(const MvProcessInfo *info);

/* "the RSS of dnsmasq (pid 88), which is not traced" */
char *mv_describe_device_grower(const MvDeviceGrower *grower);

const char *mv_describe_how_to_trace(void);

/* For a device on which nothing grows steadily: what rose most, or that nothing did. NULL if that
 * is unknown. */
char *mv_describe_level_device(const MvResult *result);

/* A sentence on which limit is reached first, and when, or NULL if that cannot be estimated. */
char *mv_describe_forecast(const MvResult *result);

/* ISO 8601 in UTC, or NULL if the time is unknown or absurd. */
char *mv_format_wall_time(guint64 wall_ms);
