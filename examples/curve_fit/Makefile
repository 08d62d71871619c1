# Needs GSL (libgsl-dev). Run `make`, then `./fit < spectrum.txt`. The spectrum is simulated.
GADC ?= gadc
CFLAGS ?= -O2 -march=native

fit: main.o model.o model_grad.o
	$(CC) $(LDFLAGS) $^ -lgsl -lgslcblas -lm -o $@

%_grad.c %_grad.h: %.c %.h
	"$(GADC)" $< --wrt p --of residuals --mode=jacobian,hessian -- $(CC) $(CPPFLAGS) $(CFLAGS)

main.o: model_grad.h
main.o model.o: model.h

.SECONDARY:
