/* The stub of stub.h. Here it is only data, which the tracer copies into a tracee. */
#include "sys/stub.h"

#include <sys/syscall.h>

#define AT_FDCWD        -100
#define CLOCK_MONOTONIC 1
#define ENOENT          2
#define SLASH           47
#define SAVED(index)    (LOG_SAVED + 8 * (index))

        .section .rodata
        .globl  stub_code, stub_layout
        .hidden stub_code, stub_layout
        .balign 16
stub_code:
log_address:
        .quad   0

#if defined(__x86_64__)

/* %rbx is the log, %r8 the entry and %r10 the end of its text. */

/* Adds the path of descriptor %rdi to the text, and leaves its length in %rax. */
.macro  read_link
        shl     $LOG_LINK_SHIFT, %edi
        lea     LOG_LINKS(%rbx, %rdi), %rdi
        mov     %r10, %rsi
        mov     $LOG_PATH_MAX, %edx
        mov     $SYS_readlink, %eax
        syscall
        cmp     $LOG_PATH_MAX, %rax
        jae     ask_tracer
.endm

stand_aside:
        mov     $SYS_openat, %eax
jump_to_call:
        .skip   5
entry:
        .skip   5
        mov     log_address(%rip), %r11
        cmpl    $LOG_ON, LOG_SWITCH(%r11)
        jne     stand_aside
        test    $STUB_WRITE_FLAGS, %edx
        jnz     stand_aside
        cmpq    $1 << LOG_FULL_SHIFT, LOG_USED(%r11)
        jae     stand_aside
        mov     %rdi, SAVED(0)(%r11)
        mov     %rsi, SAVED(1)(%r11)
        mov     %rdx, SAVED(2)(%r11)
        mov     %r10, SAVED(3)(%r11)
        mov     %r8, SAVED(4)(%r11)
        mov     %r9, SAVED(5)(%r11)
        mov     %rbx, SAVED(6)(%r11)
saved:
        mov     %r11, %rbx
        movl    $1, LOG_CALLING(%rbx)
        movabs  $STUB_COOKIE, %r9
        mov     $SYS_openat, %eax
call:
        syscall
returned:
        mov     %rax, LOG_RESULT(%rbx)
kept:
        cmp     $LOG_LINK_COUNT, %rax
        jb      1f
        cmp     $-ENOENT, %rax
        je      1f
ask_tracer: /* An openat without the cookie stops, and the tracer does the rest. */
        xor     %r9d, %r9d
        xor     %esi, %esi
        mov     $SYS_openat, %eax
        syscall
        jmp     logged

1:      mov     LOG_USED(%rbx), %r8
        lea     LOG_ENTRIES(%rbx, %r8), %r8
        mov     %edx, ENTRY_FLAGS(%r8)
        mov     %rax, ENTRY_RESULT(%r8)
        lea     ENTRY_TEXT(%r8), %r10
2:      movzbl  (%rsi), %eax
        mov     %al, (%r10)
        inc     %rsi
        inc     %r10
        test    %eax, %eax
        jnz     2b
        cmpb    $SLASH, ENTRY_TEXT(%r8)
        je      4f
        cmp     $AT_FDCWD, %edi
        jne     3f
        mov     %r10, %rdi
        mov     $LOG_PATH_MAX, %esi
        mov     $SYS_getcwd, %eax
        syscall
        dec     %rax
        jle     ask_tracer
        cmpb    $SLASH, (%r10)
        jne     ask_tracer
        jmp     4f
3:      cmp     $LOG_LINK_COUNT, %edi
        jae     ask_tracer
        read_link
4:      lea     1(%r10, %rax), %r10
        movb    $0, -1(%r10)

        mov     $CLOCK_MONOTONIC, %edi
        lea     ENTRY_TIME(%r8), %rsi
        mov     $SYS_clock_gettime, %eax
        syscall
        test    %rax, %rax
        jnz     ask_tracer
        mov     LOG_RESULT(%rbx), %rdi
        test    %rdi, %rdi
        js      5f
        lea     ENTRY_STATUS(%r8), %rsi
        mov     $SYS_fstat, %eax
        syscall
        test    %rax, %rax
        jnz     ask_tracer
        mov     ENTRY_CTIME(%r8), %rax
        cmp     LOG_TOO_NEW(%rbx), %rax
        jge     ask_tracer
        read_link
5:      movb    $0, (%r10, %rax)
        lea     8(%r10, %rax), %rax
        and     $-8, %rax
        sub     %r8, %rax
        mov     %eax, ENTRY_SIZE(%r8)
        add     %rax, LOG_USED(%rbx)
logged:
        movl    $0, LOG_CALLING(%rbx)
        mov     LOG_RESULT(%rbx), %rax
        mov     SAVED(0)(%rbx), %rdi
        mov     SAVED(1)(%rbx), %rsi
        mov     SAVED(2)(%rbx), %rdx
        mov     SAVED(3)(%rbx), %r10
        mov     SAVED(4)(%rbx), %r8
        mov     SAVED(5)(%rbx), %r9
        mov     SAVED(6)(%rbx), %rbx
jump_past_call:
        .skip   5

#elif defined(__aarch64__)

/*
 * x4 is the log, x6 the entry and x2 the end of its text. A system call keeps the condition flags,
 * so no instruction here sets them.
 */

.macro  system_call number
        mov     x8, \number
        svc     0
.endm

/* Adds the path of descriptor x1 to the text, and leaves its length in x0. */
.macro  read_link
        add     x1, x4, x1, lsl LOG_LINK_SHIFT
        add     x1, x1, LOG_LINKS
        mov     x0, AT_FDCWD
        mov     x3, LOG_PATH_MAX
        system_call SYS_readlinkat
        and     x3, x0, -LOG_PATH_MAX
        cbnz    x3, ask_tracer
.endm

cookie:
        .quad   STUB_COOKIE
stand_aside:
        mov     x8, SYS_openat
jump_to_call:
        .skip   4
entry:
        .skip   4
        ldr     x8, log_address
        ldr     w8, [x8, LOG_SWITCH]
        eor     w8, w8, LOG_ON
        cbnz    w8, stand_aside
        mov     w8, STUB_WRITE_FLAGS
        and     w8, w8, w2
        cbnz    w8, stand_aside
        ldr     x8, log_address
        ldr     x8, [x8, LOG_USED]
        lsr     x8, x8, LOG_FULL_SHIFT
        cbnz    x8, stand_aside
        ldr     x8, log_address
        stp     x0, x1, [x8, SAVED(0)]
        stp     x2, x3, [x8, SAVED(2)]
        stp     x4, x5, [x8, SAVED(4)]
        str     x6, [x8, SAVED(6)]
saved:
        mov     x4, x8
        mov     w8, 1
        str     w8, [x4, LOG_CALLING]
        ldr     x5, cookie
        mov     x8, SYS_openat
call:
        svc     0
returned:
        str     x0, [x4, LOG_RESULT]
kept:
        add     x3, x0, ENOENT
        cbz     x3, 1f
        sub     x3, x0, LOG_LINK_COUNT
        bic     x3, x3, x0
        tbnz    x3, 63, 1f
ask_tracer: /* An openat without the cookie stops, and the tracer does the rest. */
        mov     x5, 0
        mov     x1, 0
        system_call SYS_openat
        b       logged

1:      ldr     x6, [x4, LOG_USED]
        add     x6, x6, x4
        add     x6, x6, LOG_ENTRIES
        str     w2, [x6, ENTRY_FLAGS]
        str     x0, [x6, ENTRY_RESULT]
        add     x2, x6, ENTRY_TEXT
2:      ldrb    w0, [x1], 1
        strb    w0, [x2], 1
        cbnz    w0, 2b
        ldrb    w3, [x6, ENTRY_TEXT]
        sub     w3, w3, SLASH
        cbz     w3, 4f
        ldr     w1, [x4, SAVED(0)]
        sub     w3, w1, AT_FDCWD
        cbnz    w3, 3f
        mov     x0, x2
        mov     x1, LOG_PATH_MAX
        system_call SYS_getcwd
        sub     x0, x0, 1
        tbnz    x0, 63, ask_tracer
        ldrb    w3, [x2]
        sub     w3, w3, SLASH
        cbnz    w3, ask_tracer
        b       4f
3:      sub     x3, x1, LOG_LINK_COUNT
        tbz     x3, 63, ask_tracer
        read_link
4:      add     x2, x2, x0
        strb    wzr, [x2], 1

        mov     x0, CLOCK_MONOTONIC
        add     x1, x6, ENTRY_TIME
        system_call SYS_clock_gettime
        cbnz    x0, ask_tracer
        ldr     x3, [x4, LOG_RESULT]
        tbnz    x3, 63, 5f
        mov     x0, x3
        add     x1, x6, ENTRY_STATUS
        system_call SYS_fstat
        cbnz    x0, ask_tracer
        ldr     x0, [x6, ENTRY_CTIME]
        ldr     x1, [x4, LOG_TOO_NEW]
        sub     x0, x0, x1
        tbz     x0, 63, ask_tracer
        mov     x1, x3
        read_link
5:      strb    wzr, [x2, x0]
        add     x0, x0, x2
        add     x0, x0, 8
        and     x0, x0, -8
        sub     x0, x0, x6
        str     w0, [x6, ENTRY_SIZE]
        add     x1, x4, LOG_USED
        ldr     x2, [x1]
        add     x0, x0, x2
        stlr    x0, [x1]
logged:
        str     wzr, [x4, LOG_CALLING]
        mov     x8, SYS_openat
        ldr     x0, [x4, LOG_RESULT]
        ldp     x1, x2, [x4, SAVED(1)]
        ldp     x5, x6, [x4, SAVED(5)]
        ldp     x3, x4, [x4, SAVED(3)]
jump_past_call:
        .skip   4

#endif

        .org    stub_code + STUB_SIZE
stub_layout:
        .irp    label, log_address, jump_to_call, jump_past_call, entry, saved, call, returned, kept, logged
        .short  \label - stub_code
        .endr

        .section .note.GNU-stack, "", %progbits
