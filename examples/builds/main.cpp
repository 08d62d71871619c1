// The generated header works from C++. The objective and its gradient are still compiled as C.
#include <iostream>
#include <vector>

#include "objective_grad.h"

int main() {
  const std::vector<double> t{0, 1, 2}, y{1, 3, 4}, w{1, 2};
  std::vector<double> d_w(w.size());
  double value = loss_grad(static_cast<int>(t.size()), w.data(), t.data(), y.data(), d_w.data());
  std::cout << "loss " << value << ", gradient " << d_w[0] << ' ' << d_w[1] << '\n';
}
