/* Tokens and passwords, which come from files so that no command line or environment shows them. */
#pragma once

/* The file's one line, without the white space around it, for the caller to free. Reports what is wrong and
 * returns NULL. */
char *secret_read(const char *path);
/* Each gives text for the caller to free. What is no base64 decodes as "". */
char *secret_encode_base64(const char *text);
char *secret_decode_base64(const char *encoded);
