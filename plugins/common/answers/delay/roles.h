/* What a kernel event means for timing, by its name. */
#ifndef DELAY_ROLES_H
#define DELAY_ROLES_H

enum delay_role {
    DELAY_NO_ROLE,
    DELAY_SWITCH,
    DELAY_MIGRATION,
    DELAY_STACK,
    DELAY_FUNCTION,
    DELAY_SAMPLE, /* of a tracer such as timerlat */

    /* From here on, an event shows that its task was on the CPU. */
    DELAY_WAKING,
    DELAY_WAKEUP,
    DELAY_WAKEUP_NEW,

    /* From here on, it also shows that its task passes any pid filter. */
    DELAY_OWN_EVENT,
    DELAY_CALL_ENTRY,
    DELAY_CALL_EXIT,
    DELAY_IO_QUEUED,
    DELAY_IO_ISSUED,
    DELAY_IO_DONE,
    DELAY_TIMER_FIRED,
    DELAY_ENTRY, /* of an interrupt, if its fields are an interrupt's */
    DELAY_EXIT,
};

enum delay_role delay_role_of(const char *name);

#endif
