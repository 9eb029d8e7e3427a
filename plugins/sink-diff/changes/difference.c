#include "changes/difference.h"

/* How far apart two arguments may lie that are equal though their normal forms are not. */
#define ALIKE_WINDOW 8

void difference_finish(struct difference *difference)
{
    TW_ARRAY_FINISH(&difference->words[FIRST]);
    TW_ARRAY_FINISH(&difference->words[SECOND]);
    tw_idmap_finish(&difference->counts);
}

void difference_begin(struct difference *difference, enum change_kind kind,
                      const uint32_t nodes[SIDES])
{
    difference->kind = kind;
    for (int side = 0; side < SIDES; side++) {
        difference->nodes[side] = nodes[side];
        difference->words[side].count = 0;
    }
}

void difference_add_word(struct difference *difference, enum side side, uint32_t word)
{
    difference->failed |= word && TW_ARRAY_ADD(&difference->words[side], word) < 0;
}

/* Removes the words that both sides have from the difference. */
static void cancel_words(struct difference *difference, struct normalizer *normalizer)
{
    uint32_t *first = difference->words[FIRST].items, *second = difference->words[SECOND].items;
    uint32_t first_count = 0, second_count = 0;

    for (uint32_t i = 0; i < difference->words[SECOND].count; i++) {
        uint32_t form = normalizer_form(normalizer, difference->nodes[SECOND], second[i]);

        difference->failed |= tw_idmap_put(&difference->counts, form,
                                           tw_idmap_get(&difference->counts, form) + 1) < 0;
    }
    for (uint32_t i = 0; i < difference->words[FIRST].count; i++) {
        uint32_t form = normalizer_form(normalizer, difference->nodes[FIRST], first[i]);
        uint64_t count = tw_idmap_get(&difference->counts, form);

        if (count)
            tw_idmap_put(&difference->counts, form, count - 1);
        else
            first[first_count++] = first[i];
    }
    for (uint32_t i = 0; i < difference->words[SECOND].count; i++) {
        uint32_t form = normalizer_form(normalizer, difference->nodes[SECOND], second[i]);
        uint64_t count = tw_idmap_get(&difference->counts, form);

        if (count) {
            tw_idmap_put(&difference->counts, form, count - 1);
            second[second_count++] = second[i];
        }
    }
    difference->words[FIRST].count = first_count;
    difference->words[SECOND].count = second_count;
}

/* The same for words that are equal only side by side, as unknown temporary names are. */
static void cancel_alike_words(struct difference *difference, struct normalizer *normalizer)
{
    uint32_t *first = difference->words[FIRST].items, *second = difference->words[SECOND].items;
    uint32_t second_count = difference->words[SECOND].count, from = 0;

    for (uint32_t i = 0; i < difference->words[FIRST].count; i++) {
        for (uint32_t k = from; first[i] && k < second_count && k < from + ALIKE_WINDOW; k++) {
            if (normalizer_are_equal(normalizer, difference->nodes, first[i], second[k])) {
                first[i] = second[k] = 0;
                from = k + 1;
            }
        }
    }
    for (int side = 0; side < SIDES; side++) {
        uint32_t *words = difference->words[side].items, kept = 0;

        for (uint32_t i = 0; i < difference->words[side].count; i++) {
            if (words[i])
                words[kept++] = words[i];
        }
        difference->words[side].count = kept;
    }
}

/* Puts the arguments in the difference, less those at both ends that are equal. False if all are.
 */
static bool load_arguments(struct difference *difference, struct normalizer *normalizer,
                           const struct tw_exec_list args[SIDES])
{
    uint32_t head = 0;

    for (int side = 0; side < SIDES; side++) {
        for (uint32_t i = 0; i < args[side].count; i++) {
            if (!normalizer_ignores_argument(normalizer, args[side].items[i]))
                difference_add_word(difference, side, args[side].items[i]);
        }
    }

    uint32_t *first = difference->words[FIRST].items,
             *first_count = &difference->words[FIRST].count;
    uint32_t *second = difference->words[SECOND].items,
             *second_count = &difference->words[SECOND].count;
    while (*first_count && *second_count &&
           normalizer_are_equal(normalizer, difference->nodes, first[*first_count - 1],
                                second[*second_count - 1])) {
        --*first_count;
        --*second_count;
    }
    while (head < *first_count && head < *second_count &&
           normalizer_are_equal(normalizer, difference->nodes, first[head], second[head]))
        head++;
    if (head > 0) {
        memmove(first, first + head, (*first_count -= head) * sizeof(*first));
        memmove(second, second + head, (*second_count -= head) * sizeof(*second));
    }
    return *first_count || *second_count;
}

bool difference_of_arguments(struct difference *difference, struct normalizer *normalizer,
                             const uint32_t nodes[SIDES], const struct tw_exec_list args[SIDES])
{
    difference_begin(difference, CHANGE_ARGUMENTS, nodes);
    if (!load_arguments(difference, normalizer, args))
        return false;
    cancel_words(difference, normalizer);
    cancel_alike_words(difference, normalizer);
    if (difference->words[FIRST].count || difference->words[SECOND].count)
        return true;
    difference_begin(difference, CHANGE_ORDER, nodes);
    return load_arguments(difference, normalizer, args);
}
