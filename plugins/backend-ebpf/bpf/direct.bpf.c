/* The programs of touches.bpf.c, for a kernel that lets them load from its memory. */
#define DIRECT_READS
#include "touches.bpf.c"
