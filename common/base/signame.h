/* signame.h - signals' names, which the C library lacks before glibc 2.32. */
#ifndef COMMON_SIGNAME_H
#define COMMON_SIGNAME_H

#define SIGNAME_SIZE 24

/* Writes a name such as "SIGFPE" or "SIGRTMIN+2". Returns text. */
char *signame_format(int number, char text[SIGNAME_SIZE]);

#endif
