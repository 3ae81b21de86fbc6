/* admins.h - who may see every job. Names are looked up once, since the name
 * service may be slow. */
#ifndef DAEMON_ADMINS_H
#define DAEMON_ADMINS_H

#include <stdbool.h>
#include <stdint.h>

struct admins;

/* list has user names, uids and @groups with commas between them, or is NULL.
 * A name that is not known gets a warning and no rights: a directory server
 * that is down must not keep jobs from being watched. */
struct admins *admins_resolve(const char *list);

/* Accepts NULL. */
void admins_destroy(struct admins *admins);

/* Root always is one. */
bool admins_include(const struct admins *admins, uint32_t uid);

#endif
