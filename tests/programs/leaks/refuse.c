/* Usage: refuse CALL[,CALL...] COMMAND...
 *
 * Runs the command as on a kernel or in a container where these fail: ptrace, readv (that is,
 * process_vm_readv), and the requests that came after Linux 3.2: seize and regset. */
#include "tests/programs/program.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ANY = 0, GET_REGISTER_SET = 0x4204, SEIZE = 0x4206 };

static void refuse(unsigned call, unsigned request, unsigned error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, request, 0, request != ANY),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = { sizeof steps / sizeof *steps, steps };
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

int main(int argc, char **argv)
{
    require(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (strstr(argv[1], "ptrace"))
        refuse(SYS_ptrace, ANY, EPERM);
    if (strstr(argv[1], "readv"))
        refuse(SYS_process_vm_readv, ANY, ENOSYS);
    if (strstr(argv[1], "seize"))
        refuse(SYS_ptrace, SEIZE, EIO);
    if (strstr(argv[1], "regset"))
        refuse(SYS_ptrace, GET_REGISTER_SET, EIO);
    execv(argv[2], &argv[2]);
    return 127;
}
