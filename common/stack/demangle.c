#include "common/stack/demangle.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

/* From the C++ run-time, which has no header for C. */
char *cxa_demangle(const char *symbol, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

static bool is_clone_suffix(const char *suffix)
{
    static const char *const kinds[] = {
        "part", "isra",   "constprop", "cold",       "lto_priv",
        "llvm", "__uniq", "_omp_fn",   "localalias", "specialized",
    };
    size_t length = strcspn(suffix, ".");

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strlen(kinds[i]) == length && text_starts_with(suffix, kinds[i]))
            return true;
    }
    return length > 0 && strspn(suffix, "0123456789") == length;
}

static void cut_suffixes(char *name)
{
    name[strcspn(name, "@")] = '\0';
    for (char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (dot > name && is_clone_suffix(dot + 1)) {
            *dot = '\0';
            return;
        }
    }
}

static void erase(char *from, const char *to)
{
    memmove(from, to, strlen(to) + 1);
}

static void cut_parameters(char *name)
{
    char *at = strrchr(name, ')');
    int depth = 0;

    for (size_t i = at ? (size_t)(at - name) : 0; i > 0; i--) {
        depth += (name[i] == ')') - (name[i] == '(');
        if (depth == 0) {
            name[i] = '\0';
            return;
        }
    }
}

/* Only a template's name holds a return type. */
static void cut_return_type(char *name)
{
    const char *start = name;
    int depth = 0;

    if (!*name || name[strlen(name) - 1] != '>')
        return;
    for (const char *at = name; *at; at++) {
        if (depth == 0 && text_starts_with(at, "operator"))
            break;
        if (strchr("<({[", *at))
            depth++;
        else if (strchr(">)}]", *at))
            depth--;
        else if (*at == ' ' && depth == 0 && !text_starts_with(at, " const::"))
            start = at + 1;
    }
    erase(name, start);
}

static void cut_tags(char *name)
{
    while ((name = strstr(name, "[abi:")) && strchr(name, ']'))
        erase(name, strchr(name, ']') + 1);
}

static char *demangle_cxx(const char *symbol)
{
    char *name = cxa_demangle(symbol, NULL, NULL, NULL);

    if (!name)
        return NULL;
    cut_tags(name);
    cut_parameters(name);
    cut_return_type(name);
    return name;
}

/* "mod::name", if symbol is "mod", separator, "name". */
static char *qualify(const char *symbol, const char *separator)
{
    const char *at = strstr(symbol, separator);

    if (!at || at == symbol || !at[strlen(separator)])
        return NULL;
    return xasprintf("%.*s::%s", (int)(at - symbol), symbol,
                     at + strlen(separator));
}

/* Fortran compilers write names in lower case, and append an underscore. */
static bool cut_underscore(char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");

    if (!islower((unsigned char)*name) || name[length] ||
        name[length - 1] != '_')
        return false;
    name[length - 1] = '\0';
    return true;
}

char *demangle(const char *symbol, bool fortran)
{
    char *plain = xstrdup(symbol);
    char *name = NULL;

    cut_suffixes(plain);
    if (text_starts_with(plain, "_Z"))
        name = demangle_cxx(plain);
    else if (text_starts_with(plain, "__"))
        name = qualify(plain + 2, "_MOD_"); /* GNU */
    else if (text_starts_with(plain, "_QM"))
        name = qualify(plain + 3, "P"); /* LLVM */
    else if (text_starts_with(plain, "_QP"))
        name = xstrdup(plain + 3);
    else if (fortran && cut_underscore(plain))
        name = qualify(plain, "_mp_"); /* Intel */
    if (!name)
        return plain;
    free(plain);
    return name;
}

static bool ends_in_parameters(const char *name)
{
    const char *close = strrchr(name, ')');
    const char *open = strrchr(name, '(');
    size_t length = strlen("operator");

    if (!close || !open || strpbrk(close, ":>}"))
        return false;
    return (size_t)(open - name) < length ||
           !text_starts_with(open - length, "operator()");
}

char *demangle_printed(const char *name, bool fortran)
{
    char *plain = demangle(name, fortran);
    char *clone = strstr(plain, " [clone");

    if (text_starts_with(name, "_Z"))
        return plain;
    if (clone)
        *clone = '\0';
    cut_tags(plain);
    if (ends_in_parameters(plain))
        cut_parameters(plain);
    cut_return_type(plain);
    return plain;
}
