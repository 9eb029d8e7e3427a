#include "load/embedded.h"

#include "bpf/records.h"

#include <stdlib.h>
#include <string.h>

static struct bpf_object *direct_open(int cast_id, const struct bpf_object_open_opts *options)
{
    const struct bpf_insn placeholder = {.code = BPF_JMP | BPF_CALL, .imm = CAST_PLACEHOLDER};
    const struct bpf_insn cast = {
        .code = BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_KFUNC_CALL, .imm = cast_id};
    char *bytes = malloc(direct_object_size);
    if (!bytes)
        return NULL;

    memcpy(bytes, direct_object, direct_object_size);
    for (size_t at = 0; at + sizeof cast <= direct_object_size; at += sizeof cast) {
        if (memcmp(bytes + at, &placeholder, sizeof cast) == 0)
            memcpy(bytes + at, &cast, sizeof cast);
    }
    struct bpf_object *object = bpf_object__open_mem(bytes, direct_object_size, options);
    free(bytes);
    return object;
}

struct bpf_object *embedded_open(bool has_touches, int cast_id,
                                 const struct bpf_object_open_opts *options)
{
    if (!has_touches)
        return bpf_object__open_mem(hooks_object, hooks_object_size, options);
    return cast_id ? direct_open(cast_id, options)
                   : bpf_object__open_mem(touches_object, touches_object_size, options);
}
