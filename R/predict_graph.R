# netseer's predict_graph(), computed by netforecast. Add one line to a script that uses netseer:
#
#   source(reticulate::import("netforecast.r")$PREDICT_GRAPH)
#
# It takes a list of igraph graphs, oldest first, and returns graph_mean, graph_lower and
# graph_upper; the last two are NULL without conf_level1. Named vertices match by name. dense_opt
# chooses nothing here, and is accepted so that netseer's calls work unchanged.

predict_graph <- local({
  source(file.path(dirname(reticulate::import("netforecast.r")$PREDICT_GRAPH), "graphs.R"), local = TRUE)

  function(graphlist, h = 1, formulation = 2, conf_level1 = NULL, conf_level2 = 90, dense_opt = 2,
           weights_opt = 8, weights_param = 0.001) {
    if (igraph::is_igraph(graphlist) || !is_graph_list(graphlist)) {
      stop("graphlist must be a list of igraph graphs, oldest first")
    }
    forecasts <- reticulate::import("netforecast.r.reticulate")$predict_graph(
      unname(lapply(graphlist, describe_graph)), h,
      formulation = formulation, conf_level1 = conf_level1, conf_level2 = conf_level2,
      weights_opt = weights_opt, weights_param = weights_param
    )
    lapply(forecasts, function(forecast) if (!is.null(forecast)) build_graph(forecast))
  }
})
