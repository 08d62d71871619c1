GADC ?= gadc
CFLAGS ?= -O2 -march=native

fit: main.o objective.o objective_grad.o
	$(CC) $(LDFLAGS) $^ -lm -o $@

# One recipe makes all these, so that flags for objective.o alone reach gadc and its output too.
objective.o: objective.c
	"$(GADC)" $< --wrt w -MF objective.deps -MT $@ -MP -- $(CC) $(CPPFLAGS) $(CFLAGS)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c objective_grad.c
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $<
objective_grad.h objective_grad.o: objective.o ;

main.o: objective_grad.h
-include objective.deps
