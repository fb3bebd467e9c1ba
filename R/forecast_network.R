# netforecast's default forecast, for any kind of network. predict_graph.R loads this file, and
# docs/r.md is its manual.

forecast_network <- function(data, h = 1, ..., level = 0.9, model = list()) {
  if (!is.list(model)) fail("model must be a list of options, such as list(season = 7).")
  request <- list(
    data = describe_data(data),
    reading = describe_options(list(...)),
    model = describe_options(c(list(level = level), model)),
    h = h
  )
  state <- list2env(list(request = request), parent = emptyenv())
  described <- call_python("describe_forecast", python_forecast(state))
  state$known <- build_table(described$known)
  forecast <- c(
    list(time = build_column(described$time), graph = build_igraph(described$graph, state$known)),
    lapply(described$tables, build_table)
  )
  structure(forecast, class = "network_forecast", summary = described$summary, state = state)
}

# A Python object does not survive saveRDS() and readRDS(), after which it is made again.
python_forecast <- function(state) {
  if (is.null(state$python) || reticulate::py_is_null_xptr(state$python)) {
    state$python <- do.call(call_python, c("forecast", state$request))
  }
  state$python
}

print.network_forecast <- function(x, ...) {
  cat(attr(x, "summary"), "\n", sep = "")
  invisible(x)
}

simulate.network_forecast <- function(object, nsim = 1, seed = NULL, paths = FALSE, ...) {
  check_unused(...)
  if (is.null(seed)) seed <- sample.int(.Machine$integer.max, 1) # so that set.seed() holds
  state <- attr(object, "state")
  drawn <- call_python("simulate", python_forecast(state), nsim, seed, paths)
  build <- function(descriptions) lapply(descriptions, build_igraph, state$known)
  if (paths) lapply(drawn, build) else build(drawn)
}

predict.network_forecast <- function(object, newdata, ...) {
  check_unused(...)
  if (missing(newdata) || length(dim(newdata)) != 2 || ncol(newdata) < 2) {
    fail("newdata must be a data frame or a matrix of pairs, with the columns source and target.")
  }
  newdata <- as.data.frame(newdata)
  given <- lapply(attr(object, "state")$request$reading[c("source", "target")], `[[`, "levels")
  spellings <- list(c("source", "target"), unlist(given), c("from", "to"))
  is_there <- function(ends) length(ends) == 2 && all(ends %in% names(newdata))
  ends <- Find(is_there, spellings, nomatch = 1:2)
  forecast <- python_forecast(attr(object, "state"))
  as.vector(call_python("probability", forecast, describe_table(newdata[ends])))
}

check_unused <- function(...) {
  if (...length()) fail(paste0("Unused argument: ", toString(...names()), "."))
}

for (generic in c("print", "simulate", "predict")) {
  method <- get(paste0(generic, ".network_forecast"))
  registerS3method(generic, "network_forecast", method, asNamespace("stats"))
}
