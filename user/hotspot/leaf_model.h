/* No single feature from leaf_evidence.h tells which inlined method is running at a pc, and what one is worth
 * depends on the others. So the candidates are scored by a small neural network with one hidden layer. Its
 * weights were fitted to JVMs that record the true answer. */
#pragma once

#include "hotspot/leaf_evidence.h"

/* Gives each candidate's probability of being the leaf. */
void leaf_model_weigh(const struct evidence *evidence, float probabilities[MAX_CANDIDATES]);
