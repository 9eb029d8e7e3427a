/* threads COUNT: starts and joins that many threads, four at a time, each making a few calls. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define AT_A_TIME 4

static void *work(void *result)
{
    for (int i = 0; i < 50; i++)
        *(pid_t *)result = getppid();
    return NULL;
}

int main(int argc, char **argv)
{
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left -= AT_A_TIME) {
        pthread_t threads[AT_A_TIME];
        pid_t results[AT_A_TIME];

        for (int i = 0; i < AT_A_TIME; i++) {
            if (pthread_create(&threads[i], NULL, work, &results[i]) != 0)
                return 1;
        }
        for (int i = 0; i < AT_A_TIME; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
