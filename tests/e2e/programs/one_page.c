/* A library that reports a step and a phase. It is both C99 and C++. */
#include <jobpulse.h>

#ifdef __cplusplus
extern "C" void report(void);
#endif

void report(void)
{
    jobpulse_phase_begin("c", 2.5);
    jobpulse_step(41);
}
