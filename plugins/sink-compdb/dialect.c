#include "dialect.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_name.h>

#include <ctype.h>
#include <fnmatch.h>

#define GNU_VALUED                                                                                 \
    "-A -B -D -F -G -I -J -L -T -U -e -l -u -z -arch -aux-info -cxx-isystem -dependency-dot "      \
    "-dependency-file -dumpbase -dumpbase-ext -dumpdir -fdebug-compilation-dir "                   \
    "-fintrinsic-modules-path -fmodules-user-build-path -framework -gcc-toolchain -idirafter "     \
    "-iframework -iframeworkwithsysroot -imacros -imultiarch -imultilib -include -include-pch "    \
    "-index-store-path -iprefix -iquote -isysroot -isystem -isystem-after -ivfsoverlay "           \
    "-iwithprefix -iwithprefixbefore -iwithsysroot -mllvm -module -module-dir -mthread-model "     \
    "-resource-dir -rpath -serialize-diagnostics -specs -stdlib++-isystem -target "                \
    "-working-directory -wrapper -Xanalyzer -Xarch_device -Xarch_host -Xassembler -Xclang "        \
    "-Xcompiler -Xcuda-fatbinary -Xcuda-ptxas -Xflang -Xlinker -Xopenmp-target -Xpreprocessor "    \
    "--config --define-macro --imacros --include --include-directory --library-directory "         \
    "--param --preinclude --serialize-diagnostics --std --sysroot --undefine-macro"
#define GNU_NOTHING                                                                                \
    "-E -M -MM -### -cc1 -cc1as -fc1 -dumpmachine -dumpversion --dependencies --help "             \
    "--preprocess --user-dependencies --version"

const struct dialect dialect_gnu = {
    .programs = "cc c++ CC gcc g++ clang clang++ c89 c99 c11 c17 tcc pcc icc icpc icx icpx dpcpp "
                "nvc nvc++ pgcc pgc++ hipcc amdclang amdclang++ emcc em++ armclang tiarmclang "
                "armcc iccarm iccavr iccriscv qcc q++ xlc xlC xlc++ xgcc xg++ craycc crayCC "
                "gfortran flang amdflang ifort ifx nvfortran pgfortran crayftn xlf f77 f95",
    .valued = GNU_VALUED,
    .output = "-o --output",
    .modes = (const struct mode[]){{GNU_NOTHING, STAGE_NONE, NULL},
                                   {"-fsyntax-only", STAGE_CHECK, NULL},
                                   {"--analyze", STAGE_ASSEMBLY, ".plist"},
                                   {"--precompile", STAGE_ASSEMBLY, ".pcm"},
                                   {"-emit-ast", STAGE_ASSEMBLY, ".ast"},
                                   {"-S --assemble", STAGE_ASSEMBLY, ".s"},
                                   {"-c --compile", STAGE_OBJECT, ".o"},
                                   {0}},
    .usual = {"a.out", STAGE_LINK, NULL},
    .is_gnu = true,
};

static const struct dialect nvcc = {
    .programs = "nvcc",
    .valued = GNU_VALUED " -ccbin -code -gencode -maxrregcount -optf -std -t -Werror -Xarchive "
                         "-Xcudafe -Xfatbin -Xnvlink -Xptxas -cudart -default-stream -keep-dir "
                         "-rdc --compiler-bindir --compiler-options --cudart --default-stream "
                         "--dependency-output --generate-code --gpu-architecture --gpu-code "
                         "--include-path --keep-dir --linker-options --options-file "
                         "--pre-include --ptxas-options --system-include --threads",
    .output = "-o --output-file",
    .folder = "-odir --output-directory",
    .modes =
        (const struct mode[]){{GNU_NOTHING " -dryrun --dryrun --generate-dependencies "
                                           "--generate-nonsystem-dependencies",
                               STAGE_NONE, NULL},
                              {"-ptx --ptx", STAGE_ASSEMBLY, ".ptx"},
                              {"-cubin --cubin", STAGE_ASSEMBLY, ".cubin"},
                              {"-fatbin --fatbin", STAGE_ASSEMBLY, ".fatbin"},
                              {"-c --compile -dc --device-c -dw --device-w", STAGE_OBJECT, ".o"},
                              {0}},
    .usual = {"a.out", STAGE_LINK, NULL},
    .is_gnu = true,
};

/* These are listed with a dash, and match with a slash too. */
const struct dialect dialect_msvc = {
    .programs = "cl cl.exe icl",
    .valued = "-D -FI -I -U -external:I -imsvc -mllvm -resource-dir -target -vctoolsdir "
              "-winsdkdir -winsysroot -Xclang",
    .output = "-Fo: -Fo -Fe: -Fe -o",
    .modes = (const struct mode[]){{"-E -EP -P -? -help -### -cc1 --version", STAGE_NONE, NULL},
                                   {"-Zs -fsyntax-only", STAGE_CHECK, NULL},
                                   {"-c", STAGE_OBJECT, ".obj"},
                                   {0}},
    .usual = {NULL, STAGE_LINK, ".exe"},
    .is_msvc = true,
};

static const struct dialect texas_instruments = {
    .programs = "armcl cl2000 cl430 cl55 cl6x cl7x clpru",
    .valued = "-D -I -U -l --define --include_path --preinclude",
    .output = "--output_file -fe -o",
    .folder = "--obj_directory -fr",
    .extensions = "asm sa cla",
    .modes = (const struct mode[]){{"--preproc_only -ppo --help -version", STAGE_NONE, NULL},
                                   {"--skip_assembler -n", STAGE_ASSEMBLY, ".asm"},
                                   {0}},
    .usual = {NULL, STAGE_OBJECT, ".obj"},
};

static const struct dialect sdcc = {
    .programs = "sdcc",
    .valued = "-D -I -L -U -l --code-loc --codeseg --data-loc --include --xram-loc",
    .output = "-o",
    .modes = (const struct mode[]){{"-E -M -MM --version --help", STAGE_NONE, NULL},
                                   {"--syntax-only", STAGE_CHECK, NULL},
                                   {"-S", STAGE_ASSEMBLY, ".asm"},
                                   {"-c --compile-only", STAGE_OBJECT, ".rel"},
                                   {0}},
    .usual = {NULL, STAGE_LINK, ".ihx"},
};

const struct dialect dialect_nasm = {
    .programs = "nasm yasm",
    .valued = "-D -F -I -MD -MF -MQ -MT -P -U -X -Z -a -d -f -i -l -m -p -u --before --include "
              "--postfix --pragma --prefix",
    .output = "-o --objfile",
    .extensions = "*",
    .modes = (const struct mode[]){{"-E -e -M -MG -h -v --version", STAGE_NONE, NULL}, {0}},
    .usual = {NULL, STAGE_OBJECT, ""},
};

static const struct dialect gnu_assembler = {
    .programs = "as",
    .valued = "-I --MD --debug-prefix-map --defsym",
    .output = "-o",
    .extensions = "asm",
    .modes = (const struct mode[]){{"--version --help", STAGE_NONE, NULL}, {0}},
    .usual = {"a.out", STAGE_OBJECT, NULL},
};

static const struct dialect *find_dialect(const char *name)
{
    static const struct dialect *const dialects[] = {
        &dialect_gnu, &nvcc,         &dialect_msvc,  &texas_instruments,
        &sdcc,        &dialect_nasm, &gnu_assembler,
    };

    for (size_t i = 0; i < TW_COUNT_OF(dialects); i++) {
        if (tw_word_is_in(name, dialects[i]->programs))
            return dialects[i];
    }
    return NULL;
}

/* Takes off a target and a version: "aarch64-linux-gnu-gcc-12" is "gcc", "ld.gold" is "ld". */
static enum tool identify_name(const char *base, const struct dialect **dialect)
{
    char name[128];
    size_t length = strlen(base);

    if (length >= sizeof(name))
        return TOOL_NONE;
    memcpy(name, base, length + 1);
    for (char *dash;; *dash = '\0') {
        dash = strrchr(name, '-');
        char *last = dash ? dash + 1 : name;

        if ((*dialect = find_dialect(last)))
            return TOOL_COMPILER;
        if (tw_word_is_in(last, "ld ld.bfd ld.gold ld.lld ld.mold mold"))
            return TOOL_LINKER;
        if (strcmp(last, "ar") == 0)
            return TOOL_ARCHIVER;
        if (dash && (isdigit((unsigned char)*last) || tw_word_is_in(last, "posix win32 new")))
            continue;

        /* The BSDs write "gcc12". */
        char *digits = last + strcspn(last, "0123456789");
        if (digits[strspn(digits, "0123456789.")] != '\0')
            return TOOL_NONE;
        *digits = '\0';
        *dialect = &dialect_gnu;
        return tw_word_is_in(last, "gcc g++ clang clang++ gfortran") ? TOOL_COMPILER : TOOL_NONE;
    }
}

enum tool dialect_identify(const char *path, const struct tw_value *compilers,
                           const struct dialect **dialect)
{
    enum tool tool = identify_name(tw_word_basename(path), dialect);
    const char *pattern;

    for (const struct tw_value *item = tw_value_first(compilers); item && tool == TOOL_NONE;
         item = tw_value_next(item)) {
        *dialect = &dialect_gnu;
        if (tw_value_bytes(item, &pattern, NULL) == TW_OK &&
            fnmatch(pattern, strchr(pattern, '/') ? path : tw_word_basename(path), 0) == 0)
            tool = TOOL_COMPILER;
    }
    return tool;
}

bool dialect_is_source(const char *path)
{
    return tw_exec_name_is_source(path) ||
           tw_word_is_in(tw_word_extension(path), "CC CXX C++ cppm ccm cxxm c++m ixx mi mii cl "
                                                  "clcpp ll cuf ftn fpp f77 FOR FTN FPP F77");
}

bool dialect_is_header(const char *path)
{
    return tw_word_is_in(tw_word_extension(path), "h hh H hp hpp HPP hxx h++ tcc");
}
