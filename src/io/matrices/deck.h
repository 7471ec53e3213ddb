/* The lines of a Nastran deck: through its INCLUDE files, and up to ENDDATA. */
#ifndef RITZ_IO_MATRICES_DECK_H
#define RITZ_IO_MATRICES_DECK_H

#include "io/text.h"

/* It gets no comments and no empty lines. */
typedef ritz_status (*deck_visitor)(void *user, const text_reader *file, span line);

/* The source is a copy. If it is loaded whole, another walk starts at the top again. */
ritz_status deck_walk(source in, deck_visitor visit, void *user);

/* For the included files of any deck. The first refuses too many. The second looks beside the file that has
 * the name, beside the main file, and in the working directory; it gives null if the file is in none. */
ritz_status deck_count_include(int depth, int *count);
const char *deck_find_file(scope *s, const char *main_path, const char *includer, const char *name);

/* Whether only a deck has such a line. */
bool deck_recognizes(span line);

#endif
