// Stands in for Windows's header. Keys come from the standard input.
#pragma once

#include <stdio.h>

static inline int getch(void) { return getchar(); }
static inline int _getch(void) { return getchar(); }
static inline int getche(void) { return getchar(); }
// Always, so that a loop that waits for a key ends.
static inline int kbhit(void) { return 1; }
static inline int _kbhit(void) { return 1; }
