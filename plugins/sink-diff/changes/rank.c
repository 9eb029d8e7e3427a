/* Puts the changes that most often break a build first, and those of a login session last. */
#include "changes/changes.h"

#include <tracewire/sdk/exec/exec_env.h>

#include <fnmatch.h>

#define BUILD_VARIABLES                                                                            \
    "*PATH *FLAGS *_OPTS *_OPTIONS *_ROOT *_PREFIX *_proxy *_PROXY AR AS CC CPP CXX FC LD LIBS "   \
    "LD_* CARGO* CCACHE_* CGO_* CMAKE_* CONFIG_* GCC_* GO* JAVA_* NODE_* npm_* "                   \
    "PIP_* PKG_CONFIG* PYTHON* RUST* SDKROOT VIRTUAL_ENV"
#define LOCALE_AND_TIME_VARIABLES "LANG LC_* SOURCE_DATE_EPOCH TZ"
#define SESSION_VARIABLES                                                                          \
    "ALACRITTY_* COLORTERM COLUMNS DBUS_* DESKTOP_* DISPLAY GDM* GNOME_* GPG_* HIST* HOSTNAME "    \
    "INVOCATION_ID ITERM_* JOURNAL_STREAM KDE_* KITTY_* KONSOLE_* LESS* LINES LS_COLORS MAIL "     \
    "MANAGERPID MOTD_SHOWN PS[0-4] SESSION_MANAGER SSH_* STY SYSTEMD_EXEC_PID TERM TERM_* TMUX* "  \
    "VSCODE_* VTE_* WAYLAND_* WINDOW* WT_* XAUTHORITY XDG_CURRENT_* XDG_RUNTIME_DIR XDG_SEAT* "    \
    "XDG_SESSION_* XDG_VTNR"

/* `patterns` has single spaces between them. */
static bool is_named_like(const char *entry, const char *patterns)
{
    char name[64] = "", pattern[32];

    if (tw_exec_env_name_length(entry) < sizeof(name))
        memcpy(name, entry, tw_exec_env_name_length(entry));
    for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
        length = strcspn(patterns, " ");
        *(char *)mempcpy(pattern, patterns, length) = '\0';
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

bool variable_steers_builds(const char *entry)
{
    return is_named_like(entry, BUILD_VARIABLES);
}

static enum rank rank_change(const struct changes *changes, const struct tw_exec_tree *tree,
                             const struct change *change)
{
    if (change->kind == CHANGE_OUTCOME || change->after_failure)
        return RANK_RESULT;
    if (change->kind == CHANGE_UNPAIRED)
        return RANK_OTHER;
    if (change->kind != CHANGE_VARIABLE)
        return RANK_LIKELY;

    const char *entry = tw_exec_tree_text(tree, changes->words.items[change->first_word]);
    if (is_named_like(entry, SESSION_VARIABLES))
        return RANK_SESSION;
    return change->next_effect || variable_steers_builds(entry) ||
                   is_named_like(entry, LOCALE_AND_TIME_VARIABLES)
               ? RANK_LIKELY
               : RANK_OTHER;
}

int changes_rank(struct changes *changes, const struct tw_exec_tree *tree)
{
    for (uint32_t i = 0; i < changes->list.count; i++)
        changes->list.items[i].rank = rank_change(changes, tree, &changes->list.items[i]);
    for (enum rank rank = 0; rank <= RANK_SESSION; rank++) {
        for (uint32_t i = 0; i < changes->list.count; i++) {
            const struct change *change = &changes->list.items[i];

            if (change->rank == rank && !change->cause && TW_ARRAY_ADD(&changes->ranked, i) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}
