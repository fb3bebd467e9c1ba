# netforecast from R. One line defines both functions, whose manual is docs/r.md:
#
#   source(reticulate::import("netforecast.r")$PREDICT_GRAPH)
#
# forecast_network() is the default forecast. predict_graph() is netseer's, computed by netforecast.

forecast_network <- local({
  folder <- dirname(reticulate::import("netforecast.r")$PREDICT_GRAPH)
  for (file in c("graphs.R", "convert.R", "forecast_network.R")) {
    source(file.path(folder, file), local = TRUE)
  }
  forecast_network
})

# It takes a list of igraph graphs, oldest first, and returns graph_mean, graph_lower and
# graph_upper; the last two are NULL without conf_level1. Named vertices match by name. dense_opt
# chooses nothing here, and is accepted so that netseer's calls work unchanged.
predict_graph <- function(graphlist, h = 1, formulation = 2, conf_level1 = NULL, conf_level2 = 90,
                          dense_opt = 2, weights_opt = 8, weights_param = 0.001) {
  if (igraph::is_igraph(graphlist) || !is_graph_list(graphlist)) {
    fail("graphlist must be a list of igraph graphs, oldest first")
  }
  forecasts <- call_python(
    "predict_graph", unname(lapply(graphlist, describe_graph)), h,
    formulation = formulation, conf_level1 = conf_level1, conf_level2 = conf_level2,
    weights_opt = weights_opt, weights_param = weights_param
  )
  lapply(forecasts, function(forecast) if (!is.null(forecast)) build_graph(forecast))
}
environment(predict_graph) <- environment(forecast_network)
