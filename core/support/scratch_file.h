/* A file with no name, for what must wait and does not fit in memory. */
#ifndef TW_SCRATCH_FILE_H
#define TW_SCRATCH_FILE_H

/* Makes one in TMPDIR. Returns its descriptor, or a negative errno. */
int scratch_file_create(void);

#endif
