project('fit', 'c')

gadc = find_program('gadc')
gradient = custom_target(
  'objective_grad',
  input: 'objective.c',
  output: ['objective_grad.c', 'objective_grad.h'],
  depfile: 'objective_grad.d',
  command: [
    gadc, '@INPUT@', '--wrt', 'w', '-p', meson.global_build_root(),
    '-o', '@OUTPUT0@', '-MF', '@DEPFILE@',
  ],
)

libm = meson.get_compiler('c').find_library('m')
executable('fit', 'main.c', 'objective.c', gradient, dependencies: libm)
