/* offer.h - what may come next on a command line, for the shells' scripts in
 * packaging/completion.
 *
 * It all comes from the table of commands. The help names what an option or an
 * argument takes: FILE, USER, KIND, KEY=VALUE, JOB or COMMAND, or lower-case
 * words with bars between them. */
#ifndef CLI_COMPLETE_OFFER_H
#define CLI_COMPLETE_OFFER_H

#define OFFER_OPTION "--complete"

/* argv has the words after "jobpulse", up to the one being typed, which may be
 * empty. Prints one of these, and returns the exit status:
 *
 *   words      then a line for each whole word that fits, a tab and its meaning
 *   files      the shell is to offer files, after any "--option="
 *   users      likewise, users
 *   command N  another program's command line begins at argv[N - 1] */
int offer_main(int argc, char **argv);

#endif
