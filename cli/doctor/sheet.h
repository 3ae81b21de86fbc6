/* sheet.h - the doctor's findings, for a person. */
#ifndef CLI_DOCTOR_SHEET_H
#define CLI_DOCTOR_SHEET_H

#include <jansson.h>
#include <stdio.h>

/* checkup is from chart_gather(). */
void sheet_print(const json_t *checkup, FILE *out);

#endif
