/* The stacks of the events that are about a class: Java frames, with the class as the leaf. Frames come leaf
 * first. */
#pragma once

#include "hotspot/jvm.h"
#include "intern/stacks.h"

/* Replaces the frames above the innermost Java frame, which are the JVM's way to the hook or to sleep. */
void class_stacks_end_in(const struct names *names, frame_list *frames, frame_id class);
/* Leaves the frames that the JVM would record in a Throwable of this class, which may be NULL if it is not
 * known. */
void class_stacks_keep_recorded(const struct jvm *jvm, frame_list *frames, const struct java_class *class);
