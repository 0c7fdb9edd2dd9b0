/* Generated classes and unpacked libraries get a counter or a random part in their names, which differs in
 * the next run. The same code would then not merge, and would show in every diff. These functions take those
 * parts out, in place. A name that is stable already stays as it is. */
#pragma once

/* For any text with Java names in it, with slashes or dots: a class, a method, a signature or a whole frame.
 */
void stable_java_name(char *text);
/* For a library's file name or path, which an offset or a function may follow. */
void stable_library_name(char *text);
/* For a frame from a file, which may be either. */
void stable_frame_name(char *text);
