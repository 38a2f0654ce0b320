# A script: writes the C++ file OUTPUT, in which the std::string_view NAME from HEADER holds the bytes of INPUT.
file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE ".." "'\\\\x\\0'," bytes "${bytes}")
file(WRITE ${OUTPUT} "#include \"${HEADER}\"
static constexpr char bytes[] = {${bytes}};
constinit const std::string_view ${NAME}(bytes, sizeof bytes);
")
