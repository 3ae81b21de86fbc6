/* jobpulse - the command line. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/complete/offer.h"
#include "cli/run/slurm/outpost.h"
#include "common/base/log.h"

/* Keeps our own files off standard descriptors that the caller closed. A
 * command that we start finds them closed, and writing a result still fails. */
static void reserve_standard_descriptors(void)
{
    int fd;

    do
        fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

int main(int argc, char **argv)
{
    int status;

    reserve_standard_descriptors();
    setlocale(LC_CTYPE, "");
    log_init("jobpulse", LOG_LEVEL_WARNING);
    if (argc > 1 && strcmp(argv[1], OUTPOST_OPTION) == 0)
        return outpost_main(argc - 2, argv + 2);
    if (argc > 1 && strcmp(argv[1], OFFER_OPTION) == 0)
        return offer_main(argc - 2, argv + 2);
    status = command_dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_error("writing to standard output: %s", strerror(errno));
        return STATUS_FAILED;
    }
    return status;
}
