/* Loads libraries as Python loads modules, and calls each one's main in turn.
 */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *module = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);

        if (!module) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        if (((int (*)(int, char **))dlsym(module, "main"))(1, argv) != 0)
            return 1;
    }
    return 0;
}
