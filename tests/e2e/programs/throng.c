/* throng.c - many sleepers: throng threads N, or throng processes N [NAME].
 * Each process has its number in the last five characters of variable NAME. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *doze(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static int add_thread(void)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    return pthread_create(&thread, &small, doze, NULL) == 0 ? 0 : -1;
}

/* In place, since /proc shows only the environment that exec has made. */
static int add_process(char *value, int number)
{
    pid_t child;

    if (value)
        snprintf(value + strlen(value) - 5, 6, "%05d", number % 100000);
    child = fork();
    if (child == 0)
        doze(NULL);
    return child < 0 ? -1 : 0;
}

int main(int argc, char **argv)
{
    char *value = argc > 3 ? getenv(argv[3]) : NULL;
    long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

    for (int i = 1; i < count; i++) {
        if ((strcmp(argv[1], "threads") ? add_process(value, i) : add_thread()))
            return 1;
    }
    puts("gathered");
    fflush(stdout);
    doze(NULL);
}
