/* A library that refers to MPI weakly, and whose constructor starts a thread
 * that loads plug-ins while the other constructors run. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

int MPI_Init(int *argc, char ***argv) __attribute__((weak));
int MPI_Barrier(int communicator) __attribute__((weak));

static pthread_t loader;
static atomic_bool running, done;

typedef int (*visit_fn)(struct dl_phdr_info *, size_t, void *);

static int (*iterate)(visit_fn, void *);
static visit_fn visit;

static int visit_slowly(struct dl_phdr_info *info, size_t size, void *data)
{
    usleep(2000);
    return visit(info, size, data);
}

/* Gives the thread time to meet whoever walks the loader's list. */
int dl_iterate_phdr(visit_fn callback, void *data)
{
    visit = callback;
    return iterate(visit_slowly, data);
}

static void *load(void *unused)
{
    while (!done) {
        running = 1;
        dlclose(dlopen("libresolv.so.2", RTLD_NOW));
        usleep(100);
    }
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    iterate = dlsym(RTLD_NEXT, "dl_iterate_phdr");
    pthread_create(&loader, NULL, load, NULL);
    while (!running)
        ;
}

int main(void)
{
    done = 1;
    pthread_join(loader, NULL);
    printf("weak %d %d\n", MPI_Init != NULL, MPI_Barrier != NULL);
    return 0;
}
