/* An ELF library calls an imported function through a slot that a relocation names. */
#include "base/system/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): the dynamic linker's tables hold addresses as numbers */

static ElfW(Addr) dynamic_entry(const struct link_map *library, int tag)
{
    for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_ptr;
    return 0;
}

static void replace_in(const struct link_map *library, int table, int table_size, const char *name,
                       any_function replacement)
{
    const ElfW(Rela) *relocations = (const ElfW(Rela) *)dynamic_entry(library, table);
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)dynamic_entry(library, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(library, DT_STRTAB);
    const size_t count = dynamic_entry(library, table_size) / sizeof *relocations, page = getpagesize();
    for (size_t i = 0; relocations && symbols && names && i < count; i++) {
        const ElfW(Addr) slot = library->l_addr + relocations[i].r_offset;
        if (strcmp(names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name, name) == 0 &&
            mprotect((void *)(slot / page * page), page, PROT_READ | PROT_WRITE) == 0)
            *(any_function *)slot = replacement;
    }
}

/* NOLINTEND(performance-no-int-to-ptr) */

void imports_replace(any_function member, const char *name, any_function replacement)
{
    Dl_info about;
    struct link_map *library = NULL;
    if (!dladdr1((void *)member, &about, (void **)&library, RTLD_DL_LINKMAP))
        return;
    replace_in(library, DT_JMPREL, DT_PLTRELSZ, name, replacement);
    replace_in(library, DT_RELA, DT_RELASZ, name, replacement);
}
