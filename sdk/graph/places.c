#include <tracewire/sdk/graph/places.h>

#include <tracewire/sdk/base/scan.h>
#include <tracewire/sdk/exec/exec_env.h>

#define MAX_STEPS_UP 2

static const char *variable(const struct tw_exec_tree *tree, uint32_t env, const char *name)
{
    return tw_exec_env_value(
        tw_exec_tree_text(tree, tw_exec_store_getenv(&tree->store, env, name)));
}

struct tw_places tw_places_of(const struct tw_exec_tree *tree, const struct tw_exec_source *source)
{
    if (!source)
        return (struct tw_places){"", "", "", "", "", ""};
    return (struct tw_places){
        .project = tw_exec_tree_text(tree, source->cwd),
        .home = variable(tree, source->env, "HOME"),
        .temp = variable(tree, source->env, "TMPDIR"),
        .linked_project = source->real_pwd == source->cwd && source->cwd
                              ? variable(tree, source->env, "PWD")
                              : "",
        .real_home = tw_exec_tree_text(tree, source->real_home),
        .real_temp = tw_exec_tree_text(tree, source->real_temp),
    };
}

const char *tw_place_below(const char *folder, const char *path)
{
    size_t length = strlen(folder);

    if (length == 0)
        return NULL;
    while (length > 0 && folder[length - 1] == '/')
        length--;
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}

enum tw_place tw_place_of(const struct tw_places *places, const char *path)
{
    const struct {
        const char *folder;
        enum tw_place place;
    } rows[] = {
        {places->project, TW_PLACE_PROJECT},
        {places->linked_project, TW_PLACE_PROJECT},
        {places->home, TW_PLACE_HOME},
        {places->real_home, TW_PLACE_HOME},
        {places->temp, TW_PLACE_TEMP},
        {places->real_temp, TW_PLACE_TEMP},
        {"/tmp", TW_PLACE_TEMP},
        {"/var/tmp", TW_PLACE_TEMP},
        {"/dev/shm", TW_PLACE_TEMP},
        {"/root", TW_PLACE_HOME},
        {"/home", TW_PLACE_HOME},
        {"/proc", TW_PLACE_KERNEL},
        {"/sys", TW_PLACE_KERNEL},
        {"/dev", TW_PLACE_KERNEL},
        {"/usr", TW_PLACE_SYSTEM},
        {"/bin", TW_PLACE_SYSTEM},
        {"/sbin", TW_PLACE_SYSTEM},
        {"/lib", TW_PLACE_SYSTEM},
        {"/lib32", TW_PLACE_SYSTEM},
        {"/lib64", TW_PLACE_SYSTEM},
        {"/etc", TW_PLACE_SYSTEM},
        {"/opt", TW_PLACE_SYSTEM},
        {"/var", TW_PLACE_SYSTEM},
        {"/run", TW_PLACE_SYSTEM},
        {"/boot", TW_PLACE_SYSTEM},
        {"/snap", TW_PLACE_SYSTEM},
        {"/nix", TW_PLACE_SYSTEM},
    };
    enum tw_place place = TW_PLACE_OTHER;
    const char *rest = NULL;

    for (size_t i = 0; i < TW_COUNT_OF(rows); i++) {
        const char *below = tw_place_below(rows[i].folder, path);

        /* A build in the home folder itself does not own the settings there. */
        if (below && (!rest || below > rest || (below == rest && *below == '.'))) {
            place = rows[i].place;
            rest = below;
        }
    }
    return place;
}

const char *tw_place_name(enum tw_place place)
{
    static const char *const names[TW_PLACE_COUNT] = {"project", "other",  "home",
                                                      "temp",    "system", "kernel"};

    return names[place];
}

/* Whether a path of that length is absolute and sure to have no empty part, "." or "..". */
static bool is_tidy(const char *path, size_t length)
{
    const uint64_t low_bits = TW_SCAN_ONES * 0x7f;
    uint64_t here, next, tidy = ~low_bits;

    if (length <= sizeof(here) || path[0] != '/' || path[length - 1] == '/')
        return false;
    /* A byte of `odd` is 0 where a slash has a slash or a dot after it: they differ in one bit. */
    for (size_t at = 0, last = length - 1 - sizeof(here); at < last + sizeof(here);
         at += sizeof(here)) {
        memcpy(&here, path + (at < last ? at : last), sizeof(here));
        memcpy(&next, path + (at < last ? at : last) + 1, sizeof(next));
        uint64_t odd = (here ^ TW_SCAN_ONES * '/') | ((next | TW_SCAN_ONES) ^ TW_SCAN_ONES * '/');
        tidy &= odd | ((odd & low_bits) + low_bits);
    }
    return tidy == ~low_bits;
}

static void add_parts(struct tw_buffer *out, size_t start, const char *path)
{
    size_t whole = strlen(path);

    if (is_tidy(path, whole)) {
        tw_buffer_add(out, path, whole);
        return;
    }
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = (size_t)(strchrnul(path, '/') - path);
        if (length == 2 && path[0] == '.' && path[1] == '.') {
            while (out->length > start && out->data[--out->length] != '/')
                continue;
        } else if (length > 1 || (length == 1 && *path != '.')) {
            tw_buffer_add_char(out, '/');
            tw_buffer_add(out, path, length);
        }
    }
}

void tw_place_add_absolute(struct tw_buffer *out, const char *folder, const char *path)
{
    size_t start = out->length;

    add_parts(out, start, *path == '/' ? "" : folder);
    add_parts(out, start, path);
    if (out->length == start)
        tw_buffer_add_char(out, '/');
}

void tw_place_add_relative(struct tw_buffer *out, const char *folder, const char *path)
{
    const char *end = folder + strlen(folder);

    for (int up = 0; end && end > folder + 1 && up <= MAX_STEPS_UP; up++) {
        size_t length = end - folder;

        /* Two paths that share only a folder such as /tmp have nothing to do with each other. */
        if (up > 0 && !memchr(folder + 1, '/', length - 1))
            break;
        if (strncmp(path, folder, length) == 0 && (path[length] == '/' || (!up && !path[length]))) {
            while (up-- > 0)
                tw_buffer_add_string(out, "../");
            tw_buffer_add_string(out, path[length] ? path + length + 1 : ".");
            return;
        }
        end = memrchr(folder, '/', length);
    }
    tw_buffer_add_string(out, path);
}
