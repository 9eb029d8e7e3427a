/* The answer, for people and as JSON. */
#ifndef FILES_PRINT_H
#define FILES_PRINT_H

#include "gate.h"

void print_text(struct tw_file_report *report, const struct footprint *footprint,
                const struct gate *gate, enum tw_verdict verdict);
void print_json(struct tw_file_report *report, const struct footprint *footprint,
                const struct gate *gate, enum tw_verdict verdict);

#endif
