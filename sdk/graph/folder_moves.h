/* What the trace wrote in a folder moves with it. */
#ifndef TRACEWIRE_SDK_FOLDER_MOVES_H
#define TRACEWIRE_SDK_FOLDER_MOVES_H

#include "ledger.h"

/* Call it once the rename of the folder itself is entered. */
int tw_folder_move(struct arrival *arrival, uint32_t old_folder, uint32_t new_folder);

/* Enters what renames have brought to a file, or with `wholly` to any folder above it. */
int tw_folder_settle(struct arrival *arrival, uint32_t file, bool wholly);
int tw_folder_settle_all(struct arrival *arrival);

void tw_folder_moves_finish(struct tw_accesses *accesses);

#endif
