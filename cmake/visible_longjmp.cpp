// Linked only under ThreadSanitizer. Debian's Lua yields and raises with __longjmp_chk, which GCC's sanitizer does not
// see, so its record of the stack would grow with every yield. It does see longjmp.
#undef _FORTIFY_SOURCE
#include <csetjmp>

extern "C" [[noreturn]] void __longjmp_chk(std::jmp_buf target, int value) { std::longjmp(target, value); }
