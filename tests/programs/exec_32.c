/* A 32-bit x86 program, with no C library, that calls execveat and then execve. */
enum { CALL_EXIT = 1, CALL_EXECVE = 11, CALL_EXECVEAT = 358, WORKING_DIRECTORY = -100 };

static void call(int number, long first, const void *second, const void *third, const void *fourth)
{
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(first), "c"(second), "d"(third), "S"(fourth), "D"(0)
                     : "memory");
}

void _start(void);

void _start(void)
{
    static const char *const argv[] = {"true", "from", "32 bits", 0};
    static const char *const env[] = {"A=32", "B=bits", 0};
    call(CALL_EXECVEAT, WORKING_DIRECTORY, "/no/such/file", argv, env);
    call(CALL_EXECVE, (long)"/bin/true", argv, env, 0);
    call(CALL_EXIT, 1, 0, 0, 0);
}
