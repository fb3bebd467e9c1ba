# Fit tergm to the snapshots in edges.txt, write its draws of the next, and print the seconds.
suppressMessages(library(tergm))
arguments <- commandArgs(trailingOnly = TRUE)
edges <- as.matrix(read.table("edges.txt"))
graphs <- lapply(sort(unique(edges[, 1])), function(t) {
  own <- edges[edges[, 1] == t, 2:3, drop = FALSE] + 1
  network.edgelist(own, network.initialize(as.integer(arguments[1]), directed = FALSE))
})
set.seed(0)
seconds <- system.time({
  fit <- suppressMessages(tergm(
    graphs ~ Form(~ edges + gwesp(0.5, fixed = TRUE) + gwdegree(0.5, fixed = TRUE)) +
      Persist(~ edges + gwesp(0.5, fixed = TRUE)),
    estimate = arguments[2]
  ))
  draws <- simulate(fit, nsim = as.integer(arguments[3]), nw.start = "last", time.slices = 1, output = "final")
})[["elapsed"]]
rows <- lapply(seq_along(draws), function(k) {
  own <- as.edgelist(draws[[k]])[, 1:2, drop = FALSE] - 1
  cbind(rep(k - 1, nrow(own)), own)
})
write.table(do.call(rbind, rows), "draws.txt", row.names = FALSE, col.names = FALSE)
cat(seconds, "\n")
