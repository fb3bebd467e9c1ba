# R's data to the plain lists that netforecast/r/convert.py reads, and back. reticulate's own
# conversions would lose NA in text, integers and logicals, and are slow for long text.

describe_column <- function(x) {
  if (inherits(x, "POSIXt")) {
    x <- as.POSIXct(x)
    zone <- c(attr(x, "tzone"), "")[1]
    if (!nzchar(zone)) zone <- suppressWarnings(Sys.timezone())
    list(kind = "time", values = as.array(as.numeric(x)), zone = if (is.na(zone)) "UTC" else zone)
  } else if (inherits(x, "Date")) {
    list(kind = "date", values = as.array(as.numeric(x)))
  } else if (is.list(x)) {
    cells <- describe_column(unlist(lapply(x, as.vector), use.names = FALSE))
    list(kind = "lists", values = as.array(as.numeric(lengths(x))), cells = cells)
  } else if (is.logical(x) || (is.numeric(x) && !inherits(x, "integer64"))) {
    list(kind = if (is.logical(x)) "logical" else "number", values = as.array(as.numeric(x)))
  } else {
    x <- enc2utf8(as.character(x))
    levels <- unique(x[!is.na(x)])
    list(kind = "text", values = as.array(as.numeric(match(x, levels))), levels = as.list(levels))
  }
}

describe_table <- function(x) {
  list(kind = "table", names = as.list(names(x)), columns = unname(lapply(x, describe_column)))
}

describe_options <- function(options) {
  if (length(options) && (is.null(names(options)) || !all(nzchar(names(options))))) {
    fail("Give every option by name, as in period = \"W\".")
  }
  describe <- function(x) {
    if (inherits(x, "difftime")) x <- sprintf("%.15gs", as.numeric(x, units = "secs"))
    if (is.data.frame(x)) describe_table(x) else describe_column(x)
  }
  lapply(Filter(Negate(is.null), options), describe)
}

describe_igraph <- function(graph) {
  description <- describe_graph(graph)
  graph <- igraph::upgrade_graph(graph)
  description$node_data <- describe_table(Filter(is.atomic, igraph::vertex_attr(graph)))
  description$edge_data <- describe_table(Filter(is.atomic, igraph::edge_attr(graph)))
  description
}

describe_matrix <- function(x) {
  if (inherits(x, "Matrix")) {
    cells <- Matrix::mat2triplet(methods::as(methods::as(x, "dMatrix"), "generalMatrix"))
  } else {
    at <- which(x != 0 | is.na(x), arr.ind = TRUE)
    cells <- list(i = at[, 1], j = at[, 2], x = x[at])
  }
  list(
    shape = dim(x), rows = as.list(rownames(x)), columns = as.list(colnames(x)),
    cells = lapply(cells, function(part) as.array(as.numeric(part)))
  )
}

describe_data <- function(data) {
  if (is.data.frame(data)) return(list(kind = "events", value = describe_table(data)))
  if (is.character(data) && length(data) == 1) return(list(kind = "file", value = data))
  if (is.array(data) && length(dim(data)) == 3) data <- asplit(data, 3)
  all_are <- function(test) {
    given <- if (is.list(data) && !igraph::is_igraph(data)) Filter(Negate(is.null), data)
    length(given) > 0 && all(vapply(given, test, logical(1)))
  }
  each <- function(describe) unname(lapply(data, function(x) if (!is.null(x)) describe(x)))
  is_cells <- function(x) inherits(x, "Matrix") || (is.matrix(x) && (is.numeric(x) || is.logical(x)))
  if (all_are(igraph::is_igraph)) return(list(kind = "graphs", value = each(describe_igraph)))
  if (all_are(is_cells)) return(list(kind = "matrices", value = each(describe_matrix)))
  fail(paste(
    "data must be a data frame of events, the path of a file, or a list of igraph graphs or of",
    "numeric matrices, oldest first, with NULL for a period that was not recorded."
  ))
}

build_column <- function(column) {
  values <- as.vector(column$values)
  values[is.nan(values)] <- NA
  switch(column$kind,
    number = values,
    logical = as.logical(values),
    text = as.character(unlist(column$levels))[values],
    date = as.Date(values, origin = "1970-01-01"),
    time = as.POSIXct(values, origin = "1970-01-01", tz = "UTC")
  )
}

build_table <- function(table) {
  list2DF(stats::setNames(lapply(table$columns, build_column), unlist(table$names)))
}

# `known` is the table of the nodes that the data had. Newcomers follow it.
build_igraph <- function(description, known) {
  rows <- as.vector(description$nodes)
  vertices <- lapply(known, `[`, rows)
  arrivals <- build_table(description$newcomers)
  vertices$new <- rows > nrow(known)
  for (name in names(arrivals)) {
    vertices[[name]][vertices$new] <- arrivals[[name]][rows[vertices$new] - nrow(known)]
  }
  graph <- igraph::make_empty_graph(length(rows), directed = description$directed)
  graph <- igraph::add_edges(graph, as.vector(description$ends))
  igraph::vertex_attr(graph) <- vertices
  igraph::edge_attr(graph) <- as.list(build_table(description$edge_data))
  graph
}

fail <- function(message) stop(errorCondition(message, class = "netforecast_error"))

# Run a function of netforecast/r/reticulate.py, and raise what it raised as R's own conditions.
call_python <- function(name, ...) {
  reply <- reticulate::import("netforecast.r.reticulate")$answer(name, ...)
  for (text in reply$warnings) warning(warningCondition(text, class = "netforecast_warning"))
  if (!is.null(reply$error)) fail(reply$error)
  reply$value
}
