// A log service in C, with only an init function.
#include <stdio.h>

#include "api.h"

static int receive(Context* context, void* data, int type, int session, uint32_t source, const void* line,
                   size_t size) {
    (void)context, (void)data, (void)session;
    if (type == TEXT) printf("scribe %u: %.*s\n", source, (int)size, (const char*)line);
    if (type == SYSTEM) puts("scribe reopens");
    fflush(stdout);
    return 0;
}

int scribe_init(void* instance, Context* context, const char* file) {
    printf("scribe writes to %s\n", file ? file : "NULL");
    skynet_callback(context, instance, receive);
    return 0;
}
