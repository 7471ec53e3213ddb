/* Decides when Lanczos from fresh random vectors has shown that no value hides within a boundary. */
#ifndef RITZ_EIGEN_STRATEGIES_PROBE_H
#define RITZ_EIGEN_STRATEGIES_PROBE_H

#include "eigen/plan/plan.h"
#include "eigen/solvers/lanczos.h"

/* The Ritz pairs that came next in the round before. Their vectors wait after the found ones. Keeping away
 * from them too widens the gap that a probe must see across. */
typedef struct {
    int count;
    double thetas[MOST_GUARDS], residuals[MOST_GUARDS];
} guards;

typedef struct {
    double boundary; /* moved out for what the guards' residuals could hide */
    int guards;
    double hidden,
        hidden_before; /* bounds a missed vector's share of the start; and as of the last restart */
} probe;

/* Takes the Ritz pairs from rank `first` on, if a probe could use them. */
void probe_offer_guards(const lanczos *l, int first, guards *offered);

probe probe_start(const transform *t, double boundary, const guards *offered);

/* After each Rayleigh–Ritz step. */
ritz_status probe_test(probe *p, const lanczos *l, bool leader_converged, bool *clear);

#endif
