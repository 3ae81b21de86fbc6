/* file.h - walks a YAML file of settings, nested or dotted. */
#ifndef COMMON_CONFIG_FILE_H
#define COMMON_CONFIG_FILE_H

#include "common/base/error.h"

#define CONFIG_FILE_MAX_BYTES (1 << 20)

/* Takes one setting, by its dotted name. Returns 0, or -1 with the reason. */
typedef int config_file_visitor(void *owner, const char *name,
                                const char *value, size_t line,
                                struct error *err);

/* Reads path once, so it may be a pipe. Returns 0, or -1 with a reason that
 * names the file and, where there is one, the line. */
int config_file_read(const char *path, config_file_visitor *visit, void *owner,
                     struct error *err);

#endif
