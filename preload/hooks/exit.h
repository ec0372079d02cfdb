/* Records the end of the process, and holds it for the leak scan. */
#pragma once

/* Arranges for exit() to be recorded, after the destructors of all other libraries. */
void mt_exit_register_handler(void);

/* For the ways to exit that run no handler. Waits until the exit has reached the output file, if
 * there is one. `status` is -1 if unknown. */
void mt_exit_record(int status);

/* The same for the parent in daemon(), whose heap lives on in the child and needs no scan. */
void mt_exit_record_detach(void);
