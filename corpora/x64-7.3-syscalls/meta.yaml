origin: "own capture, host, private tracefs instance"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "raw_syscalls and syscalls of /bin/cat and a failing open"
tracer: "nop"
clock: "local"
events: 641
by_event: {"sys_enter": 161, "sys_enter_access": 3, "sys_enter_arch_prctl": 3, "sys_enter_brk": 9, "sys_enter_close": 19, "sys_enter_dup2": 4, "sys_enter_execve": 3, "sys_enter_exit_group": 3, "sys_enter_fadvise64": 1, "sys_enter_fcntl": 4, "sys_enter_getrandom": 3, "sys_enter_mmap": 25, "sys_enter_mprotect": 9, "sys_enter_munmap": 4, "sys_enter_newfstatat": 10, "sys_enter_openat": 10, "sys_enter_pread64": 6, "sys_enter_prlimit64": 3, "sys_enter_read": 5, "sys_enter_rseq": 3, "sys_enter_rt_sigprocmask": 9, "sys_enter_rt_sigreturn": 3, "sys_enter_set_robust_list": 3, "sys_enter_set_tid_address": 3, "sys_enter_vfork": 3, "sys_enter_wait4": 6, "sys_enter_write": 7, "sys_exit": 161, "sys_exit_access": 3, "sys_exit_arch_prctl": 3, "sys_exit_brk": 9, "sys_exit_close": 19, "sys_exit_dup2": 4, "sys_exit_execve": 3, "sys_exit_fadvise64": 1, "sys_exit_fcntl": 4, "sys_exit_getrandom": 3, "sys_exit_mmap": 25, "sys_exit_mprotect": 9, "sys_exit_munmap": 4, "sys_exit_newfstatat": 10, "sys_exit_openat": 10, "sys_exit_pread64": 6, "sys_exit_prlimit64": 3, "sys_exit_read": 5, "sys_exit_rseq": 3, "sys_exit_rt_sigprocmask": 9, "sys_exit_set_robust_list": 3, "sys_exit_set_tid_address": 3, "sys_exit_vfork": 6, "sys_exit_wait4": 6, "sys_exit_write": 7}
has: ["syscalls"]
