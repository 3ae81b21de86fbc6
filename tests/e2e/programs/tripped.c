/* tripped.c - stands in for a program, and shows that it was run by creating a
 * file with its own path and ".ran". */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    char self[PATH_MAX] = "";
    char mark[PATH_MAX + sizeof(".ran")];

    if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
        return 1;
    snprintf(mark, sizeof(mark), "%s.ran", self);
    return creat(mark, 0644) < 0;
}
