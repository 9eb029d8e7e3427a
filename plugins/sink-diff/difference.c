#include "difference.h"

/* How far apart two arguments may lie that are equal though their normal forms are not. */
#define ALIKE_WINDOW 8

void difference_finish(struct difference *difference)
{
    TW_ARRAY_FINISH(&difference->words[GOOD]);
    TW_ARRAY_FINISH(&difference->words[BAD]);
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
    uint32_t *good = difference->words[GOOD].items, *bad = difference->words[BAD].items;
    uint32_t goods = 0, bads = 0;

    for (uint32_t i = 0; i < difference->words[BAD].count; i++) {
        uint32_t form = normalizer_form(normalizer, difference->nodes[BAD], bad[i]);

        difference->failed |= tw_idmap_put(&difference->counts, form,
                                           tw_idmap_get(&difference->counts, form) + 1) < 0;
    }
    for (uint32_t i = 0; i < difference->words[GOOD].count; i++) {
        uint32_t form = normalizer_form(normalizer, difference->nodes[GOOD], good[i]);
        uint64_t count = tw_idmap_get(&difference->counts, form);

        if (count)
            tw_idmap_put(&difference->counts, form, count - 1);
        else
            good[goods++] = good[i];
    }
    for (uint32_t i = 0; i < difference->words[BAD].count; i++) {
        uint32_t form = normalizer_form(normalizer, difference->nodes[BAD], bad[i]);
        uint64_t count = tw_idmap_get(&difference->counts, form);

        if (count) {
            tw_idmap_put(&difference->counts, form, count - 1);
            bad[bads++] = bad[i];
        }
    }
    difference->words[GOOD].count = goods;
    difference->words[BAD].count = bads;
}

/* The same for words that are equal only side by side, as unknown temporary names are. */
static void cancel_alike_words(struct difference *difference, struct normalizer *normalizer)
{
    uint32_t *good = difference->words[GOOD].items, *bad = difference->words[BAD].items;
    uint32_t bads = difference->words[BAD].count, from = 0;

    for (uint32_t i = 0; i < difference->words[GOOD].count; i++) {
        for (uint32_t k = from; good[i] && k < bads && k < from + ALIKE_WINDOW; k++) {
            if (normalizer_are_equal(normalizer, difference->nodes, good[i], bad[k])) {
                good[i] = bad[k] = 0;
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

    uint32_t *good = difference->words[GOOD].items, *goods = &difference->words[GOOD].count;
    uint32_t *bad = difference->words[BAD].items, *bads = &difference->words[BAD].count;
    while (*goods && *bads &&
           normalizer_are_equal(normalizer, difference->nodes, good[*goods - 1], bad[*bads - 1])) {
        --*goods;
        --*bads;
    }
    while (head < *goods && head < *bads &&
           normalizer_are_equal(normalizer, difference->nodes, good[head], bad[head]))
        head++;
    if (head > 0) {
        memmove(good, good + head, (*goods -= head) * sizeof(*good));
        memmove(bad, bad + head, (*bads -= head) * sizeof(*bad));
    }
    return *goods || *bads;
}

bool difference_of_arguments(struct difference *difference, struct normalizer *normalizer,
                             const uint32_t nodes[SIDES], const struct tw_exec_list args[SIDES])
{
    difference_begin(difference, CHANGE_ARGUMENTS, nodes);
    if (!load_arguments(difference, normalizer, args))
        return false;
    cancel_words(difference, normalizer);
    cancel_alike_words(difference, normalizer);
    if (difference->words[GOOD].count || difference->words[BAD].count)
        return true;
    difference_begin(difference, CHANGE_ORDER, nodes);
    return load_arguments(difference, normalizer, args);
}
