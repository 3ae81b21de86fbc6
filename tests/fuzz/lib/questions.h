/* questions.h - a command's questions about the history. */
#ifndef FUZZ_QUESTIONS_H
#define FUZZ_QUESTIONS_H

#include <jansson.h>

/* Asks each kind, with the JSON text arguments, of a store that holds report.
 */
void questions_ask(const json_t *report, const char *arguments);

#endif
