#pragma once

/* `hotwalk record`. Returns the exit status. */
int record_main(int argc, char **argv);
