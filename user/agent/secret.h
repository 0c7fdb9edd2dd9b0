/* Other users may see a token or a password that is on a command line or in the environment. So secrets are
 * read from files. This module reads and checks such a file, and has the base64 coding that HTTP Basic
 * authentication needs. */
#pragma once

/* The file's one line, without the white space around it, for the caller to free. Reports what is wrong and
 * returns NULL. */
char *secret_read(const char *path);
/* Each returns text for the caller to free. Invalid base64 decodes as "". */
char *secret_encode_base64(const char *text);
char *secret_decode_base64(const char *encoded);
