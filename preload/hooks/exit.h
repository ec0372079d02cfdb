/* Records the end of the process, and holds it for the leak scan. A signal handler may call any of
 * this, even one that has interrupted a hook. */
#pragma once

/* Arranges for exit() to be recorded, after the destructors of all other libraries. */
void mt_exit_register_handler(void);

/* Makes that wait for one more call of the second function. */
void mt_exit_add_stage(void);
void mt_exit_pass_stage(void);

/* For the ways to exit that run no handler. Waits until the exit has reached the output file, if
 * there is one. `status` is -1 if unknown. */
void mt_exit_record(int status);

/* These hold the process for a scan, and leave it traced in case it lives on. They fill in mt_next,
 * and do nothing more in a child of vfork. The second is for a signal that it sends to itself. */
void mt_exit_before_exec(void);
void mt_exit_before_signal(int signal_number);

/* For a shim that has neither a handler nor a destructor. Call it from another destructor. */
void mt_exit_begin_late(void);
