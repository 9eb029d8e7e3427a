#include <tracewire/sdk/exec/tools.h>

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/words.h>

#define HAVE_A_TARGET (TW_TOOL_COMPILER | TW_TOOL_LINKER | TW_TOOL_ARCHIVER)
#define RUNS_RULES    (TW_TOOL_BUILD | TW_TOOL_RULES)

static const struct {
    unsigned roles;
    const char *names;
} tools[] = {
    {TW_TOOL_SHELL | TW_TOOL_INTERPRETER, "sh bash dash ash ksh mksh zsh"},
    {TW_TOOL_PYTHON | TW_TOOL_INTERPRETER, "python pypy"},
    {TW_TOOL_INTERPRETER, "node nodejs perl ruby php lua tclsh"},
    {RUNS_RULES | TW_TOOL_MAKE | TW_TOOL_GNU_MAKE, "make gmake gnumake remake"},
    {RUNS_RULES | TW_TOOL_MAKE, "bmake pmake"},
    {RUNS_RULES | TW_TOOL_NINJA, "ninja ninja-build samu"},
    {TW_TOOL_BUILD | TW_TOOL_SUBCOMMAND, "cargo go"},
    {TW_TOOL_BUILD, "scons b2 waf"},
    {TW_TOOL_GENERATOR | TW_TOOL_SUBCOMMAND, "cmake meson"},
    {TW_TOOL_GENERATOR, "configure config.status gn qmake"},
    {TW_TOOL_SUBCOMMAND, "git pip yarn pnpm mvn gradle"},
    {TW_TOOL_SUBCOMMAND | TW_TOOL_WRAPPER, "npm npx"},
    {TW_TOOL_WRAPPER, "env time timeout nice ionice nohup setsid stdbuf taskset chrt flock sudo "
                      "doas setpriv fakeroot fakeroot-sysv fakeroot-tcp eatmydata"},
    {TW_TOOL_LAUNCHER, "ccache sccache distcc icecc buildcache"},
    {TW_TOOL_HELPER, "libtool ltmain.sh ar-lib compile config.guess config.sub depcomp install-sh "
                     "missing mkinstalldirs test-driver ylwrap"},
    {TW_TOOL_COMPILER, "cc c++ gcc g++ clang clang++ gfortran cc1 cc1plus f951 as nasm yasm nvcc "
                       "rustc javac"},
    {TW_TOOL_LINKER, "ld ld.bfd ld.gold ld.lld ld.mold lld mold collect2"},
    {TW_TOOL_ARCHIVER, "ar"},
    {TW_TOOL_ANALYZER, "clang-tidy cppcheck cscope ctags sparse"},
    {TW_TOOL_UTILITY, "awk gawk mawk basename bzip2 cat chmod cmp cp cut date diff dirname echo "
                      "expr false find grep egrep fgrep gzip head hostname install ln ls md5sum "
                      "mkdir mktemp mv od printf pwd readlink realpath rm rmdir sed sha256sum sort "
                      "stat tail tar tee test touch tr true uname uniq wc xz zstd"},
};

static bool is_listed(const char *name, unsigned roles)
{
    for (size_t i = 0; roles && i < TW_COUNT_OF(tools); i++) {
        if (tools[i].roles & roles && tw_word_is_in(name, tools[i].names))
            return true;
    }
    return false;
}

static bool is_listed_for_any_target(const char *name, unsigned roles)
{
    const char *dash = roles & HAVE_A_TARGET ? strrchr(name, '-') : NULL;

    return is_listed(name, roles) || (dash && is_listed(dash + 1, roles & HAVE_A_TARGET));
}

bool tw_tool_is(const char *program, unsigned roles)
{
    char name[64];
    size_t whole = strlen(program), length = whole;

    if (is_listed_for_any_target(program, roles))
        return true;
    while (length > 0 && strchr("0123456789.-", program[length - 1]))
        length--;
    if (length == whole || length >= sizeof(name))
        return false;
    *(char *)mempcpy(name, program, length) = '\0';
    return is_listed_for_any_target(name, roles);
}
