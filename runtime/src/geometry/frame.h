// The rotations that move a matrix Y with orthonormal columns, shared by Stiefel and Grassmann.
//
// For a unit tangent D and P = I - YY'/2, the generator W = PDY' - YD'P factors as B J B', where
// B = [PD, Y] and J = [0, I; -I, 0]. Both retractions are then Q = I + B K B' for a 2n by 2n core
// K, so nothing N by N is ever formed.
#ifndef GAD_GEOMETRY_FRAME_H
#define GAD_GEOMETRY_FRAME_H

#include "geometry/geometry.h"

struct Frame {
  gad_retraction retraction;
  double speed; // The norm of the direction.
  double angle; // The length of the last move.
  Matrix basis;
  Matrix gram; // B'B
  Matrix symplectic;
  Matrix core;
  Matrix identity; // n by n
  Matrix square[2];
  Matrix coefficients[2]; // 2n by n
  Matrix small;           // n by n scratch, for any caller.
  Matrix tall;            // N by n scratch, likewise.
  void *divide_scratch;
};

Frame *gad_frame_create(Vectors *vectors, size_t rows, size_t columns, gad_retraction retraction);

static inline Matrix gad_block_matrix(const Block *block, const void *data) {
  return gad_matrix(data, block->length / block->columns, block->columns);
}

// vector += factor Y Y' vector
void gad_frame_add_span(Block *block, void *vector, double factor);
// vector += factor Y vector' Y
void gad_frame_add_mirror(Block *block, void *vector, double factor);
// Leaves Y'Y - I for the block's trial point in `small`, and its squared norm in device memory.
void gad_frame_defect(Block *block, Totals *totals);

// These four serve as Geometry's functions. `aim` requires a tangent direction.
double gad_frame_admit(Block *block);
double gad_frame_aim(Block *block, const void *gradient);
double gad_frame_move(Block *block, double alpha, const void *gradient);
double gad_frame_slope(Block *block, const void *gradient);

// The alpha at which the move reaches its cap of 2 pi.
double gad_frame_longest_step(const Block *block);
// Multiplies in place by the Q of the last move.
void gad_frame_transport(Block *block, void *vector);

#endif
