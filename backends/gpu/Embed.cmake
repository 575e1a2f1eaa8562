# cmake -DINPUT=<file> -DNAME=<symbol> -DOUTPUT=<file.c> -P Embed.cmake: a text file as a C array.
# Not a string, since C promises only 4095 characters of one.
file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "const char ${NAME}[] = {${bytes}0};\n")
