/* Parts of the library that are opened when they are first needed. They lie beside it. */
#ifndef RITZ_BASE_MODULE_H
#define RITZ_BASE_MODULE_H

#include "base/system/imports.h"

/* A function of the module with that file name, or null, and then dlerror() has the cause. The module stays
 * loaded, and its symbols stay out of the program's sight. `flags` are further ones for dlopen. */
any_function module_function(const char *file, int flags, const char *name);

#endif
