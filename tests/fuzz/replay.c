/* Stands in for libFuzzer in `make check`: gives a target each of its seeds once. */
#include "fuzz.h"

#include <glob.h>

static void replay(const char *path)
{
    static uint8_t bytes[1 << 16];
    printf("%s\n", path);
    FILE *file = fopen(path, "rb");
    require(fflush(stdout) == 0 && file);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    require(feof(file) && !ferror(file));
    require(fclose(file) == 0);
    LLVMFuzzerTestOneInput(bytes, size);
}

int main(int argc, char **argv)
{
    const char *source = getenv("srcdir"); /* set by Automake */
    require(argc == 1 && (!source || chdir(source) == 0));
    const struct label pattern = label_format("tests/fuzz/seeds/%s/*", basename(argv[0]));
    glob_t seeds;
    require(glob(pattern.chars, 0, NULL, &seeds) == 0);
    for (size_t k = 0; k < seeds.gl_pathc; k++)
        replay(seeds.gl_pathv[k]);
    globfree(&seeds);
    return 0;
}
