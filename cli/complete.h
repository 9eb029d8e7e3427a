/* tracewire __complete WORD...: what the shells' completion scripts ask. */
#ifndef CLI_COMPLETE_H
#define CLI_COMPLETE_H

#include <tracewire/pipeline.h>

/*
 * `words` is the command line with the word to complete last, and is changed. Prints lines of
 * "candidate<TAB>help", or one of :files, :dirs, :users and :command.
 */
void complete_print(struct tw_pipeline *pipeline, int count, char **words);

#endif
