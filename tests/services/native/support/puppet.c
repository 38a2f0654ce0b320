// A C service that obeys text requests, and describes every other message to ".observer".
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api.h"

typedef struct {
    Context* context;
    char* arguments;
    char* kept;
    size_t kept_size;
    char sender[32];
    pthread_t thread;
    int has_thread;
} Puppet;

static void tell(Puppet* puppet, const char* format, ...) {
    char line[512];
    va_list values;
    va_start(values, format);
    const int size = vsnprintf(line, sizeof line, format, values);
    va_end(values);
    skynet_sendname(puppet->context, 0, ".observer", TEXT, 0, line, size);
}

static void* work_on_own_thread(void* data) {
    Puppet* puppet = data;
    skynet_error(puppet->context, "on a thread of %s", "its own");
    tell(puppet, "thread %u", skynet_current_handle());
    skynet_timeout(skynet_context_handle(puppet->context), 1, 77);
    return NULL;
}

static void describe_event(Puppet* puppet, const Event* event, size_t size) {
    if (event->kind == DATAGRAM) {
        int length = 0;
        const char* address = skynet_socket_udp_address(event, &length);
        memcpy(puppet->sender, address, length);
    }
    const char* text = event->block ? event->block : (const char*)(event + 1);
    const int length = event->block ? event->number : (int)(size - sizeof *event);
    tell(puppet, "socket %d %d %d %.*s", event->kind, event->id, event->number, length, text);
    free(event->block);
}

// Returns a socket's id or a status.
static int use_socket(Puppet* puppet, const char* verb, int number, const char* text) {
    Context* context = puppet->context;
    Buffer lent = {number, LENT, text, strlen(text)};
    if (!strcmp(verb, "listen")) return skynet_socket_listen(context, text, number, 8);
    if (!strcmp(verb, "connect")) return skynet_socket_connect(context, text, number);
    if (!strcmp(verb, "udp")) return skynet_socket_udp(context, NULL, 0);
    if (!strcmp(verb, "udp_listen")) return skynet_socket_udp_listen(context, text, number);
    if (!strcmp(verb, "udp_dial")) return skynet_socket_udp_dial(context, text, number);
    if (!strcmp(verb, "udp_connect")) return skynet_socket_udp_connect(context, number, "127.0.0.1", atoi(text));
    if (!strcmp(verb, "udp_answer")) return skynet_socket_udp_sendbuffer(context, puppet->sender, &lent);
    if (!strcmp(verb, "write_low")) return skynet_socket_sendbuffer_lowpriority(context, &lent);
    if (!strcmp(verb, "write")) {
        Buffer given = {number, GIVEN, skynet_strdup(text), strlen(text)};
        return skynet_socket_sendbuffer(context, &given);
    }
    if (!strcmp(verb, "bind")) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || write(ends[1], text, strlen(text)) < 0) return -1;
        return skynet_socket_bind(context, ends[0]);
    }
    if (!strcmp(verb, "start")) skynet_socket_start(context, number), skynet_socket_nodelay(context, number);
    if (!strcmp(verb, "pause")) skynet_socket_pause(context, number);
    if (!strcmp(verb, "close")) skynet_socket_close(context, number);
    if (!strcmp(verb, "shutdown")) skynet_socket_shutdown(context, number);
    return 0;
}

// A request is a verb, one word and a text.
static void obey(Puppet* puppet, const char* request, char* answer) {
    char verb[32] = "", word[64] = "", text[256] = "";
    sscanf(request, "%31s %63s %255[^\n]", verb, word, text);
    if (!strcmp(verb, "arguments")) {
        strcpy(answer, puppet->arguments);
    } else if (!strcmp(verb, "command")) {
        const char* result = skynet_command(puppet->context, word, *text ? text : NULL);
        strcpy(answer, result ? result : "NULL");
    } else if (!strcmp(verb, "thread")) {
        puppet->has_thread = pthread_create(&puppet->thread, NULL, work_on_own_thread, puppet) == 0;
    } else if (!strcmp(verb, "forward")) {
        skynet_sendname(puppet->context, 0, ".observer", TEXT | GIVES_BLOCK, 0, puppet->kept, puppet->kept_size);
    } else if (!strcmp(verb, "info")) {
        Info* list = skynet_socket_info();
        for (const Info* each = list; each; each = each->next) {
            if (each->id != atoi(word)) continue;
            sprintf(answer, "%d %u %d %d %s", each->kind, (unsigned)each->owner, (int)each->bytes_read,
                    each->is_reading, each->address);
        }
        socket_info_release(list);
    } else {
        sprintf(answer, "%d", use_socket(puppet, verb, atoi(word), text));
    }
}

static int receive(Context* context, void* data, int type, int session, uint32_t source, const void* bytes,
                   size_t size) {
    Puppet* puppet = data;
    if (type == TEXT && session != 0) {
        char answer[512] = "";
        char* request = strndup(bytes, size);
        obey(puppet, request, answer);
        free(request);
        skynet_send(context, 0, source, RESPONSE, session, answer, strlen(answer));
    } else if (type == TEXT) {
        puppet->kept = (char*)bytes;
        puppet->kept_size = size;
        return 1;
    } else if (type == SOCKET) {
        describe_event(puppet, bytes, size);
    } else {
        tell(puppet, "message %d %d %u %.*s", type, session, source, bytes ? (int)size : 4, bytes ? bytes : "NULL");
    }
    return 0;
}

Puppet* puppet_create(void) { return calloc(1, sizeof(Puppet)); }

int puppet_init(Puppet* puppet, Context* context, const char* arguments) {
    puppet->context = context;
    puppet->arguments = skynet_strdup(arguments ? arguments : "NULL");
    if (!strcmp(puppet->arguments, "refuse")) return 7;
    if (*puppet->arguments == '.') skynet_command(context, "REG", arguments);
    if (!strcmp(puppet->arguments, "deaf")) return 0;
    skynet_callback(context, puppet, receive);
    // Skynet's launcher waits for this.
    skynet_sendname(context, 0, ".launcher", TEXT, 0, NULL, 0);
    return 0;
}

void puppet_signal(Puppet* puppet, int number) { tell(puppet, "signal %d", number); }

void puppet_release(Puppet* puppet) {
    if (puppet->has_thread) pthread_join(puppet->thread, NULL);
    tell(puppet, "released %s", puppet->arguments);
    free(puppet->arguments);
    free(puppet);
}

// For a module that is loaded later.
int puppet_secret(void) { return 42; }
