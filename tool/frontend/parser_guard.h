// Stops Clang's parser where the input would make it crash or hang.
#ifndef GADC_TOOL_FRONTEND_PARSER_GUARD_H
#define GADC_TOOL_FRONTEND_PARSER_GUARD_H

// Between these two, running out of stack or time ends the process with a message and status 1.
// Macros can nest code in ways that no look at the text foresees.
void guard_parser(void);
void unguard_parser(void);

#define PARSER_FAREWELL                                                                            \
  "the input is too large or too deep to parse; split up its largest statement or macro"
enum { PARSER_FAREWELL_CODE = 2003 };
// Replaces that message, which a signal handler can only copy, and where it goes.
void set_parser_farewell(int descriptor, const char *text);

#endif
