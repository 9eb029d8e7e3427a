/* Draws the whole screen. */
#ifndef TUI_FRAME_H
#define TUI_FRAME_H

#include "state/tui.h"

void frame_draw(struct tui *tui);

#endif
