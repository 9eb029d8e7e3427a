#include <tracewire/sdk/graph/file_kind.h>

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <fnmatch.h>
#include <limits.h>
#include <sys/param.h>

/* Each list is of words, which are held against the name of a file or of a folder above it. */
static const struct {
    enum tw_file_kind kind;
    const char *names;
    const char *stems; /* what comes before the first dot or dash */
} rows[] = {
    {TW_FILE_CACHE,
     ".cache .ccache .sccache __pycache__ _cacache autom4te.cache .mypy_cache .pytest_cache "
     ".ruff_cache go-build",
     ""},
    {TW_FILE_STATE,
     ".git .hg .svn .ninja_log .ninja_deps .ninja_lock meson-info meson-logs config.log "
     ".fingerprint .rustc_info.json .cargo-lock .package-cache .global-cache",
     ""},
    {TW_FILE_TRIAL,
     "meson-private CMakeTmp CMakeScratch CompilerIdC CompilerIdCXX "
     "CompilerIdASM CompilerIdCUDA CompilerIdFortran",
     "conftest _CMakeLTOTest"},
    {TW_FILE_HELPER,
     "Makefile build.ninja config.status CMakeCache.txt cmake_clean_target.cmake cmake_clean.cmake "
     "DependInfo.cmake CMakeDirectoryInformation.cmake cmake.check_cache link.txt progress.marks "
     "compiler_depend.ts .dirstamp",
     ""},
    {TW_FILE_NOTE, "depend.make depend.internal compiler_depend.make compiler_depend.internal", ""},
    {TW_FILE_PACKAGE, "node_modules site-packages dist-packages", ""},
};

/* These say nothing of a folder, such as conf.d. */
#define NOTE_EXTENSIONS "d Po Plo Tpo cmd log lock"

/* A program that uses a path of this shape keeps a cache, so many folders up. */
static const struct cache_sign {
    const char *name;
    const char *shape;
    const char *exe;
    unsigned unless; /* the program has one of these roles */
    int levels;
} cache_signs[] = {
    /* cargo and Meson tag the folder of their outputs too, and cp may only be copying one. */
    {"CACHEDIR.TAG", "*", "*", TW_TOOL_BUILD | TW_TOOL_GENERATOR | TW_TOOL_UTILITY, 1},
    {"stats", "*/?/?/stats", "ccache", 0, 3},
    {"stats", "*/?/stats", "ccache", 0, 2},
    {"count.txt", "*/CMakeFiles/Progress/count.txt", "*", 0, 1},
    {"dep-graph.part.bin", "*/incremental/*", "rustc", 0, 3},
    {"trim.txt", "*", "go", 0, 1},
    {"weekends", "*/go/telemetry/local/weekends", "*", 0, 2},
};

static enum tw_file_kind kind_of_name(const char *text, size_t length, bool is_last)
{
    char name[NAME_MAX + 1], stem[NAME_MAX + 1];

    if (length > NAME_MAX)
        return TW_FILE_ORDINARY;
    *(char *)mempcpy(name, text, length) = '\0';
    *(char *)mempcpy(stem, name, strcspn(name, ".-")) = '\0';

    const char *extension = tw_word_extension(name);
    /* conftest.py is pytest's. */
    bool has_stem = !tw_word_is(extension, "py") && !tw_word_is(extension, "pyc");
    for (size_t i = 0; i < TW_COUNT_OF(rows); i++) {
        if (tw_word_is_in(name, rows[i].names) || (has_stem && tw_word_is_in(stem, rows[i].stems)))
            return rows[i].kind;
    }
    if (is_last && tw_tool_is(name, TW_TOOL_HELPER))
        return TW_FILE_HELPER;
    return is_last && tw_word_is_in(extension, NOTE_EXTENSIONS) ? TW_FILE_NOTE : TW_FILE_ORDINARY;
}

/* The last of the kinds in a path, up to `limit`. */
static enum tw_file_kind find_kind(const char *path, enum tw_file_kind limit)
{
    enum tw_file_kind kind = TW_FILE_ORDINARY;

    for (size_t length; (length = strcspn(path += strspn(path, "/"), "/")); path += length) {
        enum tw_file_kind part = kind_of_name(path, length, !path[length]);

        kind = part <= limit ? MAX(kind, part) : kind;
    }
    return kind;
}

enum tw_file_kind tw_file_kind_by_name(const char *path)
{
    return find_kind(path, TW_FILE_CACHE);
}

bool tw_file_is_trial(const char *path)
{
    return find_kind(path, TW_FILE_TRIAL) == TW_FILE_TRIAL;
}

int tw_file_kind_find_cache(const char *program, const char *exe, const char *path)
{
    const char *name = tw_word_basename(path);

    for (size_t i = 0; i < TW_COUNT_OF(cache_signs); i++) {
        const struct cache_sign *sign = &cache_signs[i];

        if (tw_word_is(name, sign->name) && fnmatch(sign->shape, path, 0) == 0 &&
            fnmatch(sign->exe, tw_word_basename(exe), 0) == 0 && !tw_tool_is(program, sign->unless))
            return sign->levels;
    }
    return 0;
}
