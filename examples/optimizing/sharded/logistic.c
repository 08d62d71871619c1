// One shard's part of the mean loss of a logistic regression. Dividing by the size of the whole
// data set makes the parts add up to the mean, however unequal the shards are. Labels are 1 or -1.
#include <math.h>

double logistic(int count, int total, int features, const double *weight, const double *feature,
                const double *label) {
  double sum = 0;
  for (int sample = 0; sample < count; sample++) {
    double score = 0;
    for (int index = 0; index < features; index++) {
      score += weight[index] * feature[sample * features + index];
    }
    sum += log1p(exp(-label[sample] * score));
  }
  return sum / total;
}
