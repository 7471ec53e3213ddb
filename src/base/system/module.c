#include "base/system/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char folder[PATH_MAX];

/* At once, since the name may be relative to a working directory that will change. */
__attribute__((constructor)) static void find_folder(void)
{
    Dl_info self;
    if (dladdr(folder, &self) && (realpath(self.dli_fname, folder) || realpath("/proc/self/exe", folder)))
        strrchr(folder, '/')[1] = '\0';
}

any_function module_function(const char *file, int flags, const char *name)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s%s", folder, file);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
    void *symbol = module ? dlsym(module, name) : NULL;
    any_function function = NULL;
    memcpy(&function, &symbol, sizeof function);
    return function;
}
