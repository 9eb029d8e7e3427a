/* A 32-bit x86 program, with no C library, that touches files, a socket and its error output. */
enum { EXIT = 1, OPEN = 5, RENAME = 38, SOCKETCALL = 102, WRITEV = 146, TRUNCATE64 = 193 };
enum { OPENAT = 295, CONNECT = 362, SOCKETCALL_SOCKET = 1, SOCKETCALL_CONNECT = 3 };

static long call(long number, long first, long second, long third)
{
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory");
    return number;
}

void _start(void);

void _start(void)
{
    static const struct {
        short family;
        char path[14];
    } old = {1, "w/old"}, new = {1, "w/new"};
    static const struct {
        const char *text;
        long length;
    } pieces[] = {{"from ", 5}, {"32 bits\n", 8}};

    call(OPEN, (long)"w/a", 0, 0);
    call(OPENAT, -100, (long)"w/none", 0);
    call(TRUNCATE64, (long)"w/b", 0, 0);
    call(RENAME, (long)"w/b", (long)"w/c", 0);
    long fd = call(SOCKETCALL, SOCKETCALL_SOCKET, (long)(long[]){1, 1, 0}, 0);
    call(SOCKETCALL, SOCKETCALL_CONNECT, (long)(long[]){fd, (long)&old, sizeof old}, 0);
    call(CONNECT, fd, (long)&new, sizeof new);
    call(WRITEV, 2, (long)pieces, 2);
    call(EXIT, 0, 0, 0);
}
