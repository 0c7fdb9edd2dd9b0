/* No single fact tells which candidate is the leaf, and what one is worth depends on the others. So they are
 * weighed by a small neural network with one hidden layer, fitted to JVMs that record the truth. */
#pragma once

#include "hotspot/leaf_evidence.h"

/* Gives each candidate's probability of being the leaf. */
void leaf_model_weigh(const struct evidence *evidence, float probabilities[MAX_CANDIDATES]);
