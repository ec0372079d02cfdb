/* Writes to syslog without libc's syslog(), which allocates, takes locks, keeps a descriptor open
 * and can block. */
#pragma once

/* Sends one line as a warning, unless standard error is a terminal or systemd's journal. */
void mt_system_log(const char *line);
