// LEMON's weighted matching behind a C interface, so that its solve can be timed alone.
#include <cstdint>

#include <lemon/matching.h>
#include <lemon/smart_graph.h>

using Graph = lemon::SmartGraph;
using Weights = Graph::EdgeMap<long long>;

struct Problem {
  Graph graph;
  Weights weights{graph};
};

template <typename Solver>
static void read_choice(const Problem &problem, const Solver &solver, bool *is_chosen) {
  for (Graph::EdgeIt edge(problem.graph); edge != lemon::INVALID; ++edge)
    is_chosen[Graph::id(edge)] = solver.matching(edge);
}

extern "C" {

Problem *build(int n_nodes, int n_edges, const int64_t *ends, const int64_t *weights) {
  auto *problem = new Problem;
  for (int node = 0; node < n_nodes; ++node) problem->graph.addNode();
  for (int edge = 0; edge < n_edges; ++edge) {
    auto left = Graph::nodeFromId(ends[2 * edge]), right = Graph::nodeFromId(ends[2 * edge + 1]);
    problem->weights[problem->graph.addEdge(left, right)] = weights[edge];
  }
  return problem;
}

// The heaviest perfect matching; false if there is none.
bool solve_perfect(const Problem *problem, bool *is_chosen) {
  lemon::MaxWeightedPerfectMatching<Graph, Weights> solver(problem->graph, problem->weights);
  if (!solver.run()) return false;
  read_choice(*problem, solver, is_chosen);
  return true;
}

// The heaviest matching of any size.
void solve_any(const Problem *problem, bool *is_chosen) {
  lemon::MaxWeightedMatching<Graph, Weights> solver(problem->graph, problem->weights);
  solver.run();
  read_choice(*problem, solver, is_chosen);
}

void release(Problem *problem) { delete problem; }
}
