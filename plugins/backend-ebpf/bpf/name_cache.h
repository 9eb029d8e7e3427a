/*
 * Finds a name among the children of a folder in the kernel's cache. The kernel's own hash of names
 * differs between versions, so this goes through the folder's list, and remembers what it found.
 */
#ifndef EBPF_BPF_NAME_CACHE_H
#define EBPF_BPF_NAME_CACHE_H

#include "paths.h"

#define NAME_SIZE  256 /* NAME_MAX bytes and a NUL */
#define NAME_WORDS (NAME_SIZE / 8)

/*
 * A list can have millions of entries, so searches share an allowance of steps on each CPU. It
 * grows at a rate that keeps them to a few hundredths of the time. The newest entries come first.
 */
#define FREE_STEPS      64
#define NS_PER_STEP     2048
#define SAVED_STEPS     250000
#define LAST_NAME_STEPS 16384 /* which leaves enough for the folders on the way */

struct child_search {
    __u64 name[NAME_WORDS]; /* padded with zeros */
    __u64 other_name[NAME_WORDS];
    __u64 length;
    __u64 folder;
    __u64 child;
    __u64 cursor;    /* 0 once the whole list has been searched */
    __u64 link;      /* LINK_NEXT or LINK_PREVIOUS */
    __u64 earned_ns; /* the steps of the time up to this have been spent */
};

/*
 * Children by a hash of their folder and name. By a folder alone, a bookmark: the node of the last
 * child that was found far down its list. An entry may be stale, so a child is always checked.
 */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 16384);
    __uint(key_size, sizeof(__u64));
    __uint(value_size, sizeof(__u64));
} found_children SEC(".maps");

static __always_inline __u64 hash_add(__u64 hash, __u64 word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
    return hash ^ hash >> 29;
}

__noinline int child_matches(struct child_search *search, __u64 address)
{
    struct dentry *dentry = (struct dentry *)address;
    __u64 difference = 0;

    if (!search || KERNEL_READ(dentry, d_name.len) != search->length)
        return false;
    search->other_name[search->length / 8 % NAME_WORDS] = 0;
    bpf_probe_read_kernel(search->other_name, search->length % NAME_SIZE,
                          KERNEL_READ(dentry, d_name.name));
    for (__u32 i = 0; i < NAME_WORDS && i * 8 < search->length; i++)
        difference |= search->name[i] ^ search->other_name[i];
    return !difference && (__u64)KERNEL_READ(dentry, d_parent) == search->folder &&
           KERNEL_READ(dentry, d_hash.pprev);
}

/* In both forms of the list, these are where a node has the addresses of its neighbours. */
enum { LINK_NEXT = 0, LINK_PREVIOUS = 8 };

static __always_inline __u64 children_head(__u64 folder)
{
    if (bpf_core_field_exists(struct dentry, d_children))
        return folder + bpf_core_field_offset(struct dentry, d_children);
    return folder + bpf_core_field_offset(struct dentry___before_6_8, d_subdirs);
}

static __always_inline __u64 child_of_node(__u64 node)
{
    if (bpf_core_field_exists(struct dentry, d_children))
        return node - bpf_core_field_offset(struct dentry, d_sib);
    return node - bpf_core_field_offset(struct dentry___before_6_8, d_child);
}

static long child_step(__u32 index, struct child_search **context)
{
    struct child_search *search = *context;
    __u64 node = kernel_word((void *)search->cursor + search->link);

    search->cursor = node == children_head(search->folder) ? 0 : node;
    if (!search->cursor)
        return LOOP_BREAK;
    if (!child_matches(search, child_of_node(node)))
        return LOOP_CONTINUE;
    search->child = child_of_node(node);
    return LOOP_BREAK;
}

/* Goes on from that node for at most so many steps. Returns how many it took. */
static __always_inline __u64 children_search(struct child_search *search, __u64 node, __u64 link,
                                             __u64 steps)
{
    search->child = 0;
    search->cursor = node;
    search->link = link;
    return bpf_loop(steps, child_step, &search, 0);
}

/* Linux 6.1 takes a map's value from the stack, but not from an argument's memory. */
static __always_inline void found_put(__u64 key, __u64 address)
{
    bpf_map_update_elem(&found_children, &key, &address, BPF_ANY);
}

static __always_inline __u64 found_get(__u64 key)
{
    __u64 *address = bpf_map_lookup_elem(&found_children, &key);

    return address ? *address : 0;
}

/* Searches from the head of the list while the allowance lasts. Returns whether it went far. */
static __always_inline bool children_search_all(struct child_search *search, bool is_last)
{
    __u64 now = bpf_ktime_get_ns(), steps;

    if (now - search->earned_ns > (__u64)SAVED_STEPS * NS_PER_STEP)
        search->earned_ns = now - (__u64)SAVED_STEPS * NS_PER_STEP;
    steps = (now - search->earned_ns) / NS_PER_STEP;
    if (is_last && steps > LAST_NAME_STEPS)
        steps = LAST_NAME_STEPS;
    steps = children_search(search, children_head(search->folder), LINK_NEXT, FREE_STEPS + steps);
    if (steps > FREE_STEPS)
        search->earned_ns += (steps - FREE_STEPS) * NS_PER_STEP;
    return steps > FREE_STEPS;
}

/* Looks for `name` in the folder. Returns whether it found it, and leaves it in `child`. */
__noinline int child_find(struct child_search *search, __u64 folder, __u32 is_last)
{
    __u64 key = folder, bookmark;
    bool is_far = true;

    if (!search)
        return false;
    search->folder = folder;
    for (__u32 i = 0; i < NAME_WORDS && search->name[i]; i++)
        key = hash_add(key, search->name[i]);
    search->child = found_get(key);
    if (search->child && child_matches(search, search->child))
        return true;

    /* A build tends to come to a folder's files in the order in which they entered the cache. */
    bookmark = found_get(folder);
    children_search(search, bookmark, LINK_PREVIOUS, bookmark ? FREE_STEPS : 0);
    if (!search->child)
        is_far = children_search_all(search, is_last);
    if (!search->child)
        return false;
    found_put(key, search->child);
    if (is_far)
        found_put(folder, search->cursor);
    return true;
}

#endif
