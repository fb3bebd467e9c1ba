# What netforecast.r runs, in a child process and after graphs.R. Each function hands its results
# to `keep(name, value)` as they come, so that those before a crash or a time-out are not lost.

read_graphs <- function(keep, path) {
  saved <- readRDS(path)
  if (!igraph::is_igraph(saved) && "graph_mean" %in% names(saved)) saved <- saved$graph_mean
  if (igraph::is_igraph(saved)) {
    keep("graph", describe_graph(saved))
  } else if (is_graph_list(saved)) {
    keep("graphs", unname(lapply(saved, describe_graph)))
  } else {
    stop("it holds a ", class(saved)[1], ", not an igraph graph or a list of them")
  }
}

run_netseer <- function(keep, graphs, arguments) {
  settings <- as.list(formals(netseer::predict_graph))
  settings[names(arguments)] <- arguments
  keep("version", as.character(utils::packageVersion("netseer")))
  keep("weights_opt", settings$weights_opt)
  if (settings$weights_opt == 8 && utils::packageVersion("netseer") < "0.1.2") {
    stop("weights_opt = 8 came with netseer 0.1.2; choose another, or upgrade netseer")
  }
  graphs <- lapply(graphs, build_graph)

  keeping <- 0
  watch <- function(stage, record) {
    seen <- FALSE
    # A stage runs again for the lower and the upper graph; the first run is the mean graph's.
    on_exit <- function(value) {
      if (seen || is.null(value)) return()
      seen <<- TRUE
      keeping <<- keeping + system.time(record(value), gcFirst = FALSE)
    }
    exit <- as.call(list(on_exit, quote(returnValue())))
    suppressMessages(trace(stage, exit = exit, where = asNamespace("netseer"), print = FALSE))
  }
  watch("predict_num_nodes", function(x) keep("new_nodes", x$new_nodes))
  watch("predict_new_nodes_degree", function(x) keep("new_degree", x))
  watch("construct_union_graph", function(x) keep("candidates", describe_graph(x)))
  watch("predict_old_nodes_degree", function(x) {
    keep("degree_bounds", x$degree_hi)
    keep("edge_bound", x$total_edges_upper)
  })

  predict <- function(...) asNamespace("netseer")$predict_graph(graphs, ...)
  spent <- system.time(forecast <- suppressWarnings(do.call(predict, arguments))) - keeping
  keep("seconds", spent[["elapsed"]])
  keep("cpu_seconds", spent[["user.self"]] + spent[["sys.self"]])
  for (name in names(Filter(Negate(is.null), forecast))) keep(name, describe_graph(forecast[[name]]))
}
