/*
 * The workload of x64-7.3-threads. One process runs two programs. In the first a thread
 * ends, another forks and a third execs. In the second the leader ends before its thread.
 */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *thread_return(void *unused)
{
    return unused;
}

static void *thread_run_child(void *unused)
{
    if (fork() == 0) {
        execl("/bin/true", "true", NULL);
        _exit(127);
    }
    wait(NULL);
    return unused;
}

static void *thread_exec(void *unused)
{
    execl("/proc/self/exe", "threads", "again", NULL);
    return unused;
}

static void *thread_outlive(void *unused)
{
    usleep(50000);
    return unused;
}

static pthread_t thread_start(void *(*routine)(void *))
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, routine, NULL) != 0)
        _exit(1);
    return thread;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        thread_start(thread_outlive);
        pthread_exit(NULL);
    }
    pthread_join(thread_start(thread_return), NULL);
    pthread_join(thread_start(thread_run_child), NULL);
    pthread_join(thread_start(thread_exec), NULL);
    return 1;
}
