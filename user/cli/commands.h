/* These are the entry points of hotwalk's subcommands. Each gets the arguments that follow its name, and
 * returns the exit status. */
#pragma once

typedef int command_main(int argc, char **argv);

command_main record_main, dump_main, top_main, report_main, diff_main, agent_main, doctor_main, list_main;
