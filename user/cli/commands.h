/* Each command gets the arguments that follow its name, and returns the exit status. */
#pragma once

int record_main(int argc, char **argv);
int dump_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
