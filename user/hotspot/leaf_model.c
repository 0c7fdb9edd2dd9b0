#include "hotspot/leaf_model.h"

#include <math.h>

/* As in tests/bench/leaf_weights.py */
enum { UNITS = 16, WEIGHT_SCALE = 64 };

static const int8_t weights[][UNITS] = {
#include "hotspot/leaf_weights.inc"
};

_Static_assert(ARRAY_LENGTH(weights) == sizeof(struct feature_space),
               "The features have changed: make leaf-weights");

struct units {
    int16_t sums[UNITS];
};

static struct units add_up(struct units units, const struct features *features)
{
    for (unsigned i = 0; i < features->count; i++)
        for (unsigned unit = 0; unit < UNITS; unit++)
            units.sums[unit] = (int16_t)(units.sums[unit] + weights[features->numbers[i]][unit]);
    return units;
}

/* Each hidden unit is a ReLU. The even ones add to the score and the odd ones subtract from it. */
static float score(struct units units)
{
    int total = 0;

    for (unsigned unit = 0; unit < UNITS; unit++)
        if (units.sums[unit] > 0)
            total += unit % 2 ? -units.sums[unit] : units.sums[unit];
    return (float)total / WEIGHT_SCALE;
}

void leaf_model_weigh(const struct evidence *evidence, float probabilities[MAX_CANDIDATES])
{
    struct units shared = add_up((struct units){0}, &evidence->shared);
    float highest = -INFINITY, sum = 0;

    for (unsigned i = 0; i < evidence->count; i++) {
        probabilities[i] = score(add_up(shared, &evidence->candidates[i].features));
        highest = probabilities[i] > highest ? probabilities[i] : highest;
    }
    for (unsigned i = 0; i < evidence->count; i++)
        sum += probabilities[i] = expf(probabilities[i] - highest);
    for (unsigned i = 0; i < evidence->count; i++)
        probabilities[i] /= sum;
}
