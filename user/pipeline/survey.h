/* Completes the sample of a thread that a survey found off the CPU, by reading what BPF reads of a running
 * one. */
#pragma once

#include "capture/assembly.h"
#include "pipeline/subject.h"

void survey_complete_sample(struct subject *subject, struct sample *sample, struct assembly *pieces);
/* The same for its locks, if those are followed. Returns the owner of the one that it waits for. */
uint64_t survey_read_locks(struct subject *subject, struct sample *sample);
