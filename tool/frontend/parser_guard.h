// Stops Clang's parser where the input would make it crash or hang.
#ifndef GADC_TOOL_FRONTEND_PARSER_GUARD_H
#define GADC_TOOL_FRONTEND_PARSER_GUARD_H

// Between these two, running out of stack or time ends the process with a message and status 1.
// Macros can nest code in ways that no look at the text foresees.
void guard_parser(void);
void unguard_parser(void);

#endif
