/* Fails if any thread did. */
static void gad_join(gad_context *context) {
  const gad_context *team = context->team;
  for (int thread = 0; thread < context->team_size; thread++) {
    if (team[thread].error) {
      gad_fail(context, team[thread].error, team[thread].message);
    }
  }
}
