/* files.h - the sense of what a world reads and writes. */
#ifndef AGENT_FILES_H
#define AGENT_FILES_H

#include "agent/watch/sense.h"

extern const struct sense files_sense;

#endif
