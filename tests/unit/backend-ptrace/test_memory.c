/* A process may read its own memory as it would a tracee's. */
#include "sys/memory.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static void strings_cross_pages_and_stop_at_a_hole(void **state)
{
    (void)state;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *across = pages + page - 3, *last = pages + 2 * page - 3, out[8];
    assert_int_equal(mprotect(pages + 2 * page, page, PROT_NONE), 0);
    memcpy(across, "crosses", 8);
    memset(last, 'x', 3);
    struct memory *memory = memory_create();
    memory_begin(memory, getpid(), -EBADF);

    assert_int_equal(memory_read_string(memory, (uintptr_t)across, out, 8), 0);
    assert_string_equal(out, "crosses");
    assert_int_equal(memory_read_string(memory, (uintptr_t)across, out, 7), -ENAMETOOLONG);
    assert_int_equal(memory_read_string(memory, (uintptr_t)last, out, 8), -EFAULT);
    assert_int_equal(memory_read(memory, (uintptr_t)last, out, 3), 0);
    assert_int_equal(memory_read(memory, (uintptr_t)last, out, 4), -EFAULT);

    const char *const list[] = {across, last, pages + 2 * page, NULL};
    struct tw_builder *builder = tw_builder_create();
    tw_build_begin(builder, TW_CLASS_EVENT, "exec");
    memory_build_strings(memory, builder, "argv", (uintptr_t)list, sizeof *list);
    struct tw_message *message = tw_build_finish(builder);
    const struct tw_value *item = tw_value_first(tw_message_get(message, "argv"));
    const char *text;
    assert_int_equal(tw_value_bytes(item, &text, NULL), TW_OK);
    assert_string_equal(text, "crosses");
    assert_int_equal(tw_value_bytes(item = tw_value_next(item), &text, NULL), TW_PARTIAL);
    assert_string_equal(text, "xxx");
    assert_string_equal(tw_value_reason(tw_value_next(item)), "EFAULT");

    tw_message_unref(message);
    tw_builder_destroy(builder);
    memory_end(memory);
    memory_destroy(memory);
    munmap(pages, 3 * page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(strings_cross_pages_and_stop_at_a_hole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
