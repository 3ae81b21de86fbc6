/* sanitizer.c - a program built with AddressSanitizer refuses to start if
 * anything is preloaded, lest that replace malloc(). The probe does not. */

__attribute__((visibility("default"))) const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
