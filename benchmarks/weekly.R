# The CPU seconds of R's calls on each of some files of events; run by weekly.py.
source(reticulate::import("netforecast.r")$PREDICT_GRAPH)

best <- function(call) {
  min(replicate(2, sum(system.time(call())[c("user.self", "sys.self")])))
}
for (path in commandArgs(TRUE)) {
  events <- read.csv(path)
  events$time <- as.POSIXct(events$time, tz = "UTC")
  graphs <- lapply(split(events[1:2], cut(events$time, "week")), function(week) {
    igraph::simplify(igraph::graph_from_data_frame(week, directed = FALSE))
  })
  matrices <- lapply(graphs, igraph::as_adjacency_matrix)
  forecast <- forecast_network(events, period = "W")
  cat(
    best(function() forecast_network(events, period = "W")),
    best(function() forecast_network(graphs)),
    best(function() forecast_network(matrices)),
    best(function() simulate(forecast, 20, seed = 0)),
    "\n"
  )
}
