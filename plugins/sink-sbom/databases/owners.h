/* The paths whose packages are sought, and what the databases have said about them so far. */
#ifndef SBOM_OWNERS_H
#define SBOM_OWNERS_H

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

#include <stdio.h>

/* A package, as a database describes it. What it does not say is NULL. */
struct package_name {
    const char *type;  /* in its purl, such as "deb" */
    const char *group; /* the purl's namespace */
    const char *name, *version;
    const char *arch, *distro, *epoch;
    const char *source; /* the source package, which is what advisories name */
};

/* These numbers are all in `texts`. */
struct package {
    uint32_t purl, type, group, name, version, source;
};

struct claim {
    uint32_t package;      /* its place in `packages`, from 1; 0 if none has the path */
    uint32_t digest;       /* in hexadecimal; 0 if the database has none */
    const char *algorithm; /* libcrypto's name */
};

/* All zeros is empty. */
struct owners {
    struct tw_intern paths;
    TW_ARRAY(struct claim) claims; /* by path, less 1 */
    struct tw_intern names;        /* the last parts of the paths */
    struct tw_intern texts;
    TW_ARRAY(struct package) packages;
    struct tw_idmap by_purl;
    TW_ARRAY(uint32_t) damaged; /* the databases that could not be read in full */
    struct tw_buffer scratch;
    bool failed; /* memory ran out */
};

void owners_finish(struct owners *owners);

/* Asks for the owner of a path whose folder has no symbolic link. Returns its number; 0 on failure.
 */
uint32_t owners_want(struct owners *owners, const char *path);

/* The claim of a path that is wanted; otherwise NULL. The path is `folder`, a slash and `name`. */
struct claim *owners_find(struct owners *owners, const char *folder, const char *name);

/* Gives an unclaimed path to a package, and returns whether it did. `claim` may be NULL. */
bool owners_claim(struct owners *owners, struct claim *claim, const struct package_name *package);

/* The digest is in hexadecimal, or else in base64 of either alphabet. */
void owners_add_digest(struct owners *owners, struct claim *claim, const char *algorithm,
                       const char *digest, bool is_base64);

void owners_note_damage(struct owners *owners, const char *folder, const char *name);

static inline const char *owners_text(const struct owners *owners, uint32_t text)
{
    return tw_intern_get(&owners->texts, text, NULL);
}

/* Reading databases */

#define LONGEST_LINE 16384

/* A longer line is cut, which no path or name needs. */
struct lines {
    FILE *file;
    bool is_damaged; /* it has a NUL, ends within a line, or could not be read */
    char text[LONGEST_LINE];
};

/* Only a regular file opens. */
bool lines_open(struct lines *lines, const char *folder, const char *name);

/* The next line, without its end. At the end it closes the file and returns NULL. */
char *lines_next(struct lines *lines);

/* Keeps a copy for as long as the owners live. */
const char *owners_keep(struct owners *owners, const char *text);

/* What /etc/os-release says below a root: "debian" and "debian-12", or else `otherwise` and NULL.
 */
struct package_name owners_system(struct owners *owners, const char *root, const char *type,
                                  const char *otherwise);

/* Each reads a database, if the system below `root` has one. That is "" for this machine's own. */
void dpkg_read(struct owners *owners, const char *root);
void rpm_read(struct owners *owners, const char *root);
void apk_read(struct owners *owners, const char *root);

/* Reads the records of the packages that are installed in a folder such as site-packages. */
void pip_read(struct owners *owners, const char *folder);

/* For cargo, Go, npm and Maven, a path says it all. `go_modules` is $GOMODCACHE, or "". */
void layouts_claim(struct owners *owners, uint32_t path, const char *go_modules);

#endif
