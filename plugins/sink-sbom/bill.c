#include "bill.h"

#include "hashes/digest.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>

#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_CHAIN 8 /* of symbolic links */

/* What is known of a path that the owners were asked for. */
struct wanted {
    uint32_t file;
    enum role role;
    bool is_alias; /* a link on the way to the file, or the source of a .pyc file */
};

struct making {
    struct bill *bill;
    struct owners *owners;
    struct tw_file_report *files;
    const struct tw_accesses *accesses;
    struct digest *digest;
    TW_ARRAY(struct wanted) wanted; /* by path, less 1 */
    struct tw_idmap searched;       /* folders */
    struct tw_idmap replaced;       /* files */
    uint32_t prebuilt, unhashed;
    const char *first_prebuilt;
};

static const char *path_of(const struct making *making, uint32_t file)
{
    return tw_exec_tree_text(&making->files->report.tree, making->accesses->files.items[file].path);
}

static void want(struct making *making, const char *path, struct wanted wanted)
{
    uint32_t id = owners_want(making->owners, path);

    if (id > making->wanted.count) {
        making->owners->failed |= TW_ARRAY_ADD(&making->wanted, wanted) < 0;
    } else if (id) {
        struct wanted *known = &making->wanted.items[id - 1];

        wanted.role = MAX(wanted.role, known->role);
        known->role = wanted.role;
        *known = wanted.is_alias ? *known : wanted;
    }
}

/* /usr/bin/cc leads through links of the packages gcc and gcc-12, and libz.so is zlib1g-dev's. */
static void want_links(struct making *making, const struct use *use)
{
    struct wanted alias = {use->file, use->role == ROLE_INPUT ? ROLE_INPUT : ROLE_TOOL,
                           .is_alias = true};
    char path[3 * PATH_MAX], folder[PATH_MAX], link[2 * PATH_MAX], target[PATH_MAX];

    snprintf(path, sizeof(path), "%s", tw_exec_tree_text(&making->files->report.tree, use->path));
    for (int i = 0; i < LONGEST_CHAIN && strrchr(path, '/'); i++) {
        char *name = strrchr(path, '/');

        *name++ = '\0';
        if (!realpath(path, folder))
            return;
        snprintf(link, sizeof(link), "%s/%.*s", folder, NAME_MAX, name);

        ssize_t length = readlink(link, target, sizeof(target) - 1);
        if (length <= 0)
            return;
        target[length] = '\0';
        want(making, link, alias);
        snprintf(path, sizeof(path), "%s/%s", *target == '/' ? "" : folder, target);
    }
}

static void want_use(struct making *making, const struct use *use)
{
    const char *path = path_of(making, use->file), *cache = strstr(path, "/__pycache__/");
    char source[PATH_MAX];

    want(making, path, (struct wanted){use->file, .role = use->role});
    if (use->path != making->accesses->files.items[use->file].path)
        want_links(making, use);
    if (cache) {
        const char *name = tw_word_basename(path);

        snprintf(source, sizeof(source), "%.*s/%.*s.py", (int)(cache - path), path,
                 (int)strcspn(name, "."), name);
        want(making, source, (struct wanted){use->file, use->role, .is_alias = true});
    }
}

/* Any folder above a file may be the root of a system, as in a chroot, or hold Python packages. */
static void search_above(struct making *making, uint32_t file, bool is_python)
{
    const struct tw_file *files = making->accesses->files.items;

    for (uint32_t at = files[file].folder; at; at = files[at].folder) {
        const char *folder = path_of(making, at);

        if (tw_idmap_get(&making->searched, tw_idmap_key(is_python, at)))
            return;
        making->owners->failed |=
            tw_idmap_put(&making->searched, tw_idmap_key(is_python, at), 1) < 0;
        if (is_python) {
            pip_read(making->owners, folder);
        } else if (tw_word_is_in(tw_word_basename(folder), "usr lib bin") && files[at].folder &&
                   !tw_idmap_get(&making->searched, tw_idmap_key(2, files[at].folder))) {
            making->owners->failed |=
                tw_idmap_put(&making->searched, tw_idmap_key(2, files[at].folder), 1) < 0;
            dpkg_read(making->owners, path_of(making, files[at].folder));
            rpm_read(making->owners, path_of(making, files[at].folder));
            apk_read(making->owners, path_of(making, files[at].folder));
        }
    }
}

static const char *go_modules_of(const struct tw_exec_tree *tree)
{
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        const struct tw_exec_node *node = tw_exec_tree_node(tree, i);

        if (i == 1 || tw_word_is(tw_exec_tree_text(tree, node->program), "go")) {
            uint32_t entry = tw_exec_store_getenv(&tree->store, node->env, "GOMODCACHE");

            if (entry)
                return tw_exec_env_value(tw_exec_tree_text(tree, entry));
        }
    }
    return "";
}

/* The system's packages come first, since they also hold libraries for Python and Node.js. */
static void find_owners(struct making *making)
{
    struct owners *owners = making->owners;
    const char *go_modules = go_modules_of(&making->files->report.tree);

    dpkg_read(owners, "");
    rpm_read(owners, "");
    apk_read(owners, "");
    for (uint32_t i = 0; !owners->failed && i < making->wanted.count; i++) {
        const char *path = tw_intern_get(&owners->paths, i + 1, NULL);
        uint32_t file = making->wanted.items[i].file;

        if (!owners->claims.items[i].package)
            search_above(making, file, false);
        if (!owners->claims.items[i].package &&
            (strstr(path, "-packages/") || tw_word_is_in(tw_word_extension(path), "py pyc so")))
            search_above(making, file, true);
        layouts_claim(owners, i + 1, go_modules);
    }
}

static const char *digest_of(struct making *making, const char *path, const char *algorithm)
{
    char text[DIGEST_TEXT_SIZE] = "";
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                 : -1;

    if (fd >= 0) {
        digest_file(making->digest, algorithm, fd, -1, status.st_size, text);
        close(fd);
    }
    return owners_keep(making->owners, text);
}

/* A package's record is about the file that is there now, so that must be the one that was read. */
static enum origin check_file(struct making *making, struct bill_file *entry,
                              const struct tw_file *file, const struct claim *claim)
{
    const char *recorded = owners_text(making->owners, claim->digest);
    const char *type = entry->package ? owners_text(making->owners, entry->package->type) : "";
    bool in_project = tw_place_of(&making->files->places, entry->path) == TW_PLACE_PROJECT;
    struct stat status;
    bool is_there = stat(entry->path, &status) == 0;

    if (!*entry->sha256 && is_there && tw_clock_from_timespec(status.st_mtim) == file->mtime_ns)
        entry->sha256 = digest_of(making, entry->path, "SHA256");
    if (!entry->package)
        return in_project ? ORIGIN_SOURCE
               : !is_there && !file->version && !file->is_gone &&
                       tw_place_of(&making->files->places, entry->path) == TW_PLACE_SYSTEM
                   ? ORIGIN_REPLACED
                   : ORIGIN_UNOWNED;
    /* These have their version in their path. */
    if (tw_word_is_in(type, "cargo maven") || strstr(entry->path, "@v") ||
        (*recorded && strcmp(entry->sha256, recorded) == 0))
        return ORIGIN_PACKAGE;
    if (!*entry->sha256 || strcmp(entry->sha256, digest_of(making, entry->path, "SHA256")) != 0)
        return ORIGIN_REPLACED;
    return *recorded && strcmp(recorded, digest_of(making, entry->path, claim->algorithm)) != 0
               ? ORIGIN_MODIFIED
               : ORIGIN_PACKAGE;
}

/* Returns whether a file without a package belongs in the bill. */
static bool note_unowned(struct making *making, const struct wanted *wanted, const char *path)
{
    enum tw_file_kind kind = tw_accesses_kind(making->accesses, wanted->file);
    enum tw_place place = tw_place_of(&making->files->places, path);
    const char *extension = tw_word_extension(path);

    if (wanted->role == ROLE_INPUT && strcmp(extension, "pyc") != 0 &&
        (kind == TW_FILE_CACHE || (place != TW_PLACE_SYSTEM && !strstr(path, "/rustlib/") &&
                                   tw_word_is_in(extension, "o lo a rlib rmeta gch pch"))) &&
        !making->prebuilt++)
        making->first_prebuilt = path;
    if (place == TW_PLACE_KERNEL || tw_file_kind_is_private(kind))
        return false;
    return wanted->role != ROLE_TOOL ||
           (kind != TW_FILE_NOTE && !tw_word_starts_with(path, "/etc/") &&
            !tw_word_starts_with(path, "/run/"));
}

static void add_file(struct making *making, uint32_t index)
{
    const struct wanted *wanted = &making->wanted.items[index];
    const struct claim *claim = &making->owners->claims.items[index];
    const struct tw_file *file = &making->accesses->files.items[wanted->file];
    struct bill_file entry = {
        .path = tw_intern_get(&making->owners->paths, index + 1, NULL),
        .sha256 =
            tw_exec_tree_text(&making->files->report.tree, wanted->is_alias ? 0 : file->first_hash),
        .package = claim->package ? &making->owners->packages.items[claim->package - 1] : NULL,
        .role = wanted->role,
    };

    if (wanted->is_alias ? !entry.package || tw_idmap_get(&making->replaced, wanted->file)
                         : !entry.package && !note_unowned(making, wanted, entry.path))
        return;
    entry.origin = wanted->is_alias ? ORIGIN_PACKAGE : check_file(making, &entry, file, claim);
    if (entry.origin == ORIGIN_REPLACED) {
        entry.package = NULL;
        making->owners->failed |= tw_idmap_put(&making->replaced, wanted->file, 1) < 0;
    }
    entry.purl = entry.package ? owners_text(making->owners, entry.package->purl) : "";
    making->unhashed += !wanted->is_alias && !*entry.sha256;
    making->owners->failed |= TW_ARRAY_ADD(&making->bill->files, entry) < 0;
}

static int by_purl_and_path(const void *a, const void *b)
{
    const struct bill_file *one = a, *other = b;
    int order = strcmp(one->purl, other->purl);

    return order ? order : strcmp(one->path, other->path);
}

static void list_packages(struct bill *bill)
{
    TW_ARRAY_SORT(&bill->files, by_purl_and_path);
    for (uint32_t i = 0; !bill->owners.failed && i < bill->files.count; i++) {
        const struct bill_file *file = &bill->files.items[i];

        if (!file->package)
            continue;
        if ((i == 0 || file[-1].package != file->package) &&
            TW_ARRAY_ADD(&bill->packages, (struct bill_package){file->package, .files = file}) <
                0) {
            bill->owners.failed = true;
            return;
        }

        struct bill_package *package = &bill->packages.items[bill->packages.count - 1];
        package->file_count++;
        package->role = MAX(package->role, file->role);
    }
}

static void add_caveats(struct making *making, const struct uses *uses)
{
    struct tw_report *report = &making->files->report;
    const struct owners *owners = making->owners;

    tw_report_caveat(report, uses->cache_hits, "output",
                     "taken from a compiler cache, which hides the sources");
    tw_report_caveat(report, making->prebuilt, "input",
                     "from a cache or an earlier build, which hides the sources");
    if (making->prebuilt)
        tw_report_caveat_about(report, "one such input is ", making->first_prebuilt, "");
    tw_report_caveat(report, making->replaced.count, "file",
                     "that this machine does not have as recorded: the recording is from a machine "
                     "with other packages, or they have changed since");
    tw_report_caveat(report, making->unhashed, "file", "without a hash (record with --hashes)");
    tw_report_caveat(report, owners->damaged.count, "part",
                     "of a package database damaged or unreadable");
    if (owners->damaged.count)
        tw_report_caveat_about(report, "one such part is ",
                               owners_text(owners, owners->damaged.items[0]), "");
}

int bill_make(struct bill *bill, struct tw_file_report *files, uint32_t artifact)
{
    struct making making = {bill, &bill->owners, files, &files->accesses,
                            .digest = digest_create()};
    struct uses uses = {0};

    if (!making.digest)
        return tw_host_fail(files->report.host, -ENOENT, "%s could not be loaded", DIGEST_LIBRARY);
    bill->artifact = artifact ? path_of(&making, artifact) : NULL;
    bill->artifact_sha256 = tw_exec_tree_text(
        &files->report.tree,
        tw_accesses_hash(making.accesses, making.accesses->files.items[artifact].version));
    bill->owners.failed = uses_find(&uses, files, artifact) < 0;
    for (uint32_t i = 0; !bill->owners.failed && i < uses.list.count; i++)
        want_use(&making, &uses.list.items[i]);
    find_owners(&making);
    /* An alias counts only if its file turns out to be the one that is there now. */
    for (int is_alias = 0; is_alias < 2; is_alias++) {
        for (uint32_t i = 0; !bill->owners.failed && i < making.wanted.count; i++) {
            if (making.wanted.items[i].is_alias == is_alias)
                add_file(&making, i);
        }
    }
    list_packages(bill);
    add_caveats(&making, &uses);
    digest_destroy(making.digest);
    TW_ARRAY_FINISH(&uses.list);
    TW_ARRAY_FINISH(&making.wanted);
    tw_idmap_finish(&making.searched);
    tw_idmap_finish(&making.replaced);
    return bill->owners.failed ? -ENOMEM : 0;
}

void bill_finish(struct bill *bill)
{
    owners_finish(&bill->owners);
    TW_ARRAY_FINISH(&bill->files);
    TW_ARRAY_FINISH(&bill->packages);
}
