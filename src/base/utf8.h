#ifndef RITZ_BASE_UTF8_H
#define RITZ_BASE_UTF8_H

/* The length of the first character; 0 if it is a zero byte or not UTF-8. */
static inline int utf8_character_bytes(const char *at, const char *end)
{
    const unsigned char *b = (const unsigned char *)at;
    if (b[0] < 0x80)
        return b[0] != 0;
    const int bytes = b[0] < 0xc2 ? 0 : b[0] < 0xe0 ? 2 : b[0] < 0xf0 ? 3 : b[0] < 0xf5 ? 4 : 0;
    if (bytes == 0 || end - at < bytes)
        return 0;
    for (int i = 1; i < bytes; i++)
        if ((b[i] & 0xc0) != 0x80)
            return 0;
    const int lowest = b[0] == 0xe0 ? 0xa0 : b[0] == 0xf0 ? 0x90 : 0x80;
    const int highest = b[0] == 0xed ? 0x9f : b[0] == 0xf4 ? 0x8f : 0xbf;
    return b[1] >= lowest && b[1] <= highest ? bytes : 0;
}

#endif
