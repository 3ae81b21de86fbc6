/* jobpulse-worker - what `jobpulse-agent --worker` does, in a program that does
 * not load the libraries of the agent's network and service. */
#include <stdio.h>
#include <string.h>

#include "agent/worker/worker.h"

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--worker") == 0)
        return worker_main();
    fputs("jobpulse-worker is started by jobpulse-agent: see that one's "
          "manual page.\n",
          stderr);
    return 2;
}
