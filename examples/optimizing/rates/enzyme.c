// Michaelis and Menten's law: the rate is half of the fastest at the concentration `half`.
void enzyme(int count, double fastest, double half, const double *concentration, const double *rate,
            double *misfit) {
  for (int i = 0; i < count; i++) {
    misfit[i] = fastest * concentration[i] / (half + concentration[i]) - rate[i];
  }
}
