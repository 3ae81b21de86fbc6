#include "probe/scope.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe/weak.h"

enum {
    PAGE = 4096
};

struct scope scope_global;
bool scope_is_global;

static struct scope *newest;
static bool started;

/* A loaded object, sought by an address in it or else by its place. */
struct object {
    word address;
    int place;
    word start, end;
    const char *path;
};

static int match_object(struct dl_phdr_info *info, size_t size, void *data)
{
    struct object *object = data;
    word start = UINTPTR_MAX, end = 0;

    (void)size;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];

        if (segment->p_type != PT_LOAD)
            continue;
        if (!end)
            start = info->dlpi_addr + segment->p_vaddr;
        end = info->dlpi_addr + segment->p_vaddr + segment->p_memsz;
    }
    if (object->address ? object->address < start || object->address >= end
                        : object->place-- > 0)
        return 0;
    object->start = start;
    object->end = end;
    object->path = info->dlpi_name;
    return 1;
}

static struct object own_object(void)
{
    struct object own = {.address = (word)&scope_global};

    dl_iterate_phdr(match_object, &own);
    return own;
}

static void *find(void *handle, const char *name)
{
    void *symbol = dlsym(handle, name);
    struct object own;

    if (!symbol) {
        dlerror(); /* The program must not find our failure there. */
        return NULL;
    }
    own = own_object();
    return (word)symbol >= own.start && (word)symbol < own.end ? NULL : symbol;
}

/* Returns a handle that keeps the object loaded, if it reaches the symbol. */
static void *open_with(const char *path, const char *name)
{
    void *handle = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    if (!handle) {
        dlerror();
    } else if (!find(handle, name)) {
        dlclose(handle);
        handle = NULL;
    }
    return handle;
}

static void *find_anywhere(const char *name)
{
    for (int place = 0;; place++) {
        struct object object = {.place = place};
        void *handle;

        if (!dl_iterate_phdr(match_object, &object))
            return NULL;
        handle = open_with(object.path, name);
        if (handle)
            return find(handle, name);
    }
}

void *scope_symbol(const struct scope *scope, const char *name)
{
    int saved = errno;
    void *symbol = NULL;

    /* A whole MPI that became global after the caller was bound to its own must
     * not take its calls. A tool that wraps a few of them must. */
    if (scope->handle && find(RTLD_NEXT, "MPI_Init"))
        symbol = find(scope->handle, name);
    if (!symbol)
        symbol = find(RTLD_NEXT, name);
    if (!symbol && scope->handle)
        symbol = find(scope->handle, name);
    if (!symbol)
        symbol = find_anywhere(name);
    errno = saved;
    return symbol;
}

mpi_function scope_resolve(struct scope *scope, unsigned id, unsigned form)
{
    char name[BOARD_CALL_NAME + sizeof("PX_c")];
    mpi_function next;

    snprintf(name, sizeof(name), "%sMPI%s%s%s",
             form & FORM_PROFILING ? "P" : "", form & FORM_EARLY ? "X" : "",
             calls_described[id].name + strlen("MPI"),
             form & FORM_LARGE ? "_c" : "");
    next = (mpi_function)scope_symbol(scope, name);
    __atomic_store_n(&scope->next[form][id], next, __ATOMIC_RELAXED);
    return next;
}

/* Another library's constructor may call MPI before this has run. */
__attribute__((constructor)) static void start(void)
{
    int saved = errno;

    if (__atomic_exchange_n(&started, true, __ATOMIC_RELAXED))
        return;
    if (find(RTLD_NEXT, "MPI_Init")) {
        scope_global.library = &scope_global;
        scope_is_global = true;
    }
    struct object own = own_object();
    weak_unbind(own.start, own.end);
    errno = saved;
}

static enum scope_role role_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    bool of_mpi = strncmp(file, "libmpi", strlen("libmpi")) == 0;

    if (of_mpi && (strstr(file, "fort") || strstr(file, "mpifh") ||
                   strstr(file, "usempi")))
        return SCOPE_FORTRAN;
    if (strstr(file, "libmpi.") || strstr(file, "libmpich.") ||
        strstr(file, "mca_"))
        return SCOPE_MPI;
    return SCOPE_OTHER;
}

static struct scope *add_scope(word address)
{
    /* Generated code lies in no object. */
    struct object object = {.address = address,
                            .start = address / PAGE * PAGE,
                            .end = address / PAGE * PAGE + PAGE,
                            .path = ""};
    struct scope *scope = calloc(1, sizeof(*scope));

    if (!scope)
        return &scope_global;
    dl_iterate_phdr(match_object, &object);
    scope->start = object.start;
    scope->end = object.end;
    scope->role = role_of(object.path);
    if (scope_is_global) {
        scope->library = scope_global.library;
    } else {
        scope->handle = open_with(object.path, "MPI_Init");
        scope->library = scope->handle ? find(scope->handle, "PMPI_Init")
                                       : scope_symbol(scope, "PMPI_Init");
    }
    scope->older = __atomic_load_n(&newest, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&newest, &scope->older, scope, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    return scope;
}

struct scope *scope_of_object(word address)
{
    struct scope *scope = __atomic_load_n(&newest, __ATOMIC_ACQUIRE);
    int saved;

    for (; scope; scope = scope->older) {
        if (address >= scope->start && address < scope->end)
            return scope;
    }
    saved = errno;
    start();
    scope = add_scope(address);
    errno = saved;
    return scope;
}
