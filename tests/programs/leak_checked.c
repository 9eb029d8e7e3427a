/* leak-checked clean|leak|exec: built with AddressSanitizer, and with a second thread to halt. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int __lsan_do_recoverable_leak_check(void);

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void *volatile last_block;

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc != 2 || pthread_create(&thread, NULL, idle, NULL) != 0)
        return 2;
    if (strcmp(argv[1], "leak") == 0)
        for (int i = 0; i < 10; i++)
            last_block = malloc(100);
    if (strcmp(argv[1], "exec") == 0 && __lsan_do_recoverable_leak_check() == 0)
        return execl("/bin/true", "checked", NULL);
    return 0;
}
