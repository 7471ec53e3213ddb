/* The lines of a Nastran deck: through its INCLUDE files, and up to ENDDATA. */
#ifndef RITZ_IO_MATRICES_DECK_H
#define RITZ_IO_MATRICES_DECK_H

#include "io/text.h"

/* It gets no comments and no empty lines. */
typedef ritz_status (*deck_visitor)(void *user, span line);

/* The source must be loaded whole. It is a copy, so that another walk starts at the top again. */
ritz_status deck_walk(source in, deck_visitor visit, void *user);

/* Whether only a deck has such a line. */
bool deck_recognizes(span line);

#endif
